// A reader's page: the viewer, the form beside it and the worklist below.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { remembered } from "../../remembered.js";
import { Viewer } from "../../viewer/viewer.js";
import { ask } from "../dialog.js";
import { Keyboard } from "../keyboard.js";
import { hashOf, leadKeyOf, Routes, sessionOf } from "../link.js";
import { showMark } from "../marks.js";
import { modelPanel } from "../model_result.js";
import { Actions, button, card, field, heading, hint, row } from "../parts.js";
import { caseName, modeName, phaseName } from "../words.js";
import { Draft } from "./draft.js";
import { ReadForm } from "./form.js";
import { CaseImages } from "./images.js";
import { readingCommands, showKeys } from "./keys.js";
import { lockedReads } from "./locked.js";
import { feedbackPanel, finalScore, runningScore } from "./teaching.js";
import { Worklist } from "./worklist.js";

const CHECK_PIXELS_MS = 5000;

/** @typedef {{ kind: "read" | "correction" | "replay", phase: string }} Entry What a form asks. */

/** @type {Entry} */
const REPLAY = { kind: "replay", phase: "teaching" };

export async function readerPage(page, key, _, signal) {
  const routes = new Routes("reader", key);
  const session = await routes.get("worklist");
  if (!signal.aborted) new Reading(page, key, routes, session, signal);
}

class Reading {
  #side = card(null);
  actions = new Actions(this.#side);
  /** The case on show, and the form for its read if one is due. */
  item = null;
  form = null;

  #routes;
  #session;
  #signal;
  #images;
  #keyboard;
  #worklist;
  #leadKey;
  /** Whose drafts these are, whichever link they came by. */
  #owner;
  #place;
  /** @type {Entry | null} */
  #entry = null;
  #draft = null;
  /** What the lock has opened of the case on show: `{ model, feedback }`. */
  #revealed = null;
  #score = null;
  #isReplaying = false;
  #flagSlot = el("span");
  #modelSlot = el("div", { className: "rv-model-slot" });
  #scoreSlot = el("strong", { id: "review-score" });
  #banner = el("div", { role: "status", className: "rv-banner" });

  constructor(page, key, routes, session, signal) {
    this.#routes = routes;
    this.#session = session;
    this.#signal = signal;
    this.#owner = `${sessionOf(key)} ${session.reader}`;
    this.#place = remembered(`review place ${this.#owner}`);
    this.#leadKey = session.is_lead ? leadKeyOf(key).value : null;
    const stage = el("div", { className: "rv-stage" });
    this.viewer = new Viewer(stage, { extraTool: "mark" });
    this.viewer.addEventListener("mark", () => this.form?.setMark(this.viewer.mark));
    this.#images = new CaseImages(routes, this.viewer);
    this.#keyboard = new Keyboard(page, this, readingCommands(this), signal);
    this.#worklist = new Worklist(session.cases, (item) => this.#run(() => this.#open(item)));
    stage.append(this.#modelSlot, this.#worklist.element);
    replace(
      page,
      el(
        "header",
        { className: "rv-header" },
        heading(session.session, session.reader, modeName(session.mode)),
        this.#isTeaching && this.#scoreSlot,
        this.#worklist.progress,
        button("Keys", showKeys, { kind: "rv-keys", key: "?" }),
        this.#leadKey && this.#leadLink("Lead's page", ""),
      ),
      this.#banner,
      el("div", { className: "rv-workspace" }, stage, replace(this.#side, this.actions.element)),
      this.#keyboard.notice,
    );
    const timer = setInterval(() => this.#checkPixels(), CHECK_PIXELS_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      this.#draft?.pause();
      this.viewer.stopCine();
      this.#images.close();
    });
    const place = this.#place.value;
    const last = this.#worklist.find(place?.number);
    this.#run(() => this.#open(last ?? this.#worklist.firstToRead(), last && place.entry));
  }

  step(by) {
    if (this.item) this.#run(() => this.#open(this.#worklist.beside(this.item, by)));
  }

  /** Locks the read. Where a resident has just been shown the answer, goes on instead. */
  submit() {
    if (!this.form) {
      if (this.#isTeaching && this.#next()) this.#run(() => this.#moveOn());
      return;
    }
    let entered;
    try {
      entered = this.form.checked();
    } catch (error) {
      return this.actions.say(error.message);
    }
    if (this.#draft.hasSeen) this.#run(() => this.#lock(entered));
    else this.actions.say("The case has not loaded. Choose it in the worklist again, or skip it.");
  }

  /** This and the next two return whether they could be done. */
  skip() {
    if (!this.item?.due || this.#session.has_ended) return false;
    this.#run(async () => {
      this.#worklist.update(await this.#setStatus({ skipped: true }));
      await this.#moveOn();
    });
    return true;
  }

  flag() {
    if (!this.item || this.#session.has_ended) return false;
    const reason = el("input", { type: "text", maxLength: 5000, value: this.item.flag });
    ask({
      title: `Flag ${this.item.name}`,
      text: "The study lead sees the flag. To remove one, clear its reason.",
      fields: field("Reason", reason),
      confirm: "Save the flag",
      act: async () => {
        const flag = reason.value.trim() || (this.item.flag ? "" : "No reason given");
        this.item = await this.#setStatus({ flag });
        this.#worklist.update(this.item);
        replace(this.#flagSlot, this.#flagButton());
      },
    });
    return true;
  }

  correct(phase = this.item?.reads.at(-1)?.phase) {
    if (!phase || !this.#canCorrect || this.actions.isBusy) return false;
    this.actions.say(null);
    this.#draw({ kind: "correction", phase });
    return true;
  }

  get #isTeaching() {
    return this.#session.mode === "teaching";
  }

  get #canCorrect() {
    return !this.#session.has_ended && !this.#isTeaching;
  }

  /** Every step that waits for the server goes through here, so that no key goes astray. */
  async #run(step) {
    if (this.actions.isBusy) return;
    const [number, form] = [this.item?.number, this.form];
    const succeeded = await this.actions.run(() => step().catch((error) => this.#recover(error)));
    const outcome = this.item?.number === number ? "same case" : "another case";
    const keyboard = this.#keyboard;
    keyboard.resume(succeeded ? outcome : "failed");
    // What is typed next may be meant for the form that did not come.
    if (!succeeded && form && form === this.form) {
      keyboard.ignoreDigits("Nothing has moved on: press Enter to try again, or Esc to edit.");
    }
  }

  /** The lead may remove a case that is still on this page's worklist. */
  async #recover(error) {
    if (error.status !== 404) throw error;
    const removed = this.#worklist.keepOnly((await this.#routes.get("worklist")).cases);
    if (!removed.length) throw error;
    const current = this.#worklist.find(this.item?.number);
    await this.#open(current?.due ? current : this.#worklist.firstToRead());
    const names = removed.map(({ number }) => caseName(number)).join(", ");
    throw new Error(`The study lead has removed ${names}, so no read is needed there.`);
  }

  async #lock({ answer, correction }) {
    const { kind, phase } = this.#entry;
    const path = `cases/${this.item.number}`;
    const read = { phase, correction, answer, seconds: this.#draft.seconds };
    let item;
    try {
      item = await (kind === "replay"
        ? this.#routes.post(`${path}/replays`, answer)
        : this.#routes.post(`${path}/reads`, read));
    } catch (error) {
      // Another tab or device has locked it. After any other failure the form stays as it is.
      if (error.status === 409) await this.#show(await this.#routes.get(path));
      throw error;
    }
    this.#draft.discard();
    this.#worklist.update(item);
    await (item.due || correction || this.#isTeaching ? this.#show(item) : this.#moveOn());
  }

  #setStatus(change) {
    return this.#routes.post(`cases/${this.item.number}/status`, change);
  }

  /** The case to go on to, if any. */
  #next() {
    if (!this.#isReplaying) return this.#worklist.nextDue(this.item);
    return this.#worklist.after(this.item).find(({ number }) => this.#isMissed(number));
  }

  #isMissed(number) {
    return this.#score?.to_replay.includes(number);
  }

  #moveOn() {
    const next = this.#next();
    if (next) return this.#open(next, this.#isReplaying ? REPLAY : null);
    return this.#show(this.#worklist.find(this.item.number));
  }

  /** Asks for the case afresh: the lead may have blanked pixels that were loaded ahead. */
  async #open({ number }, entry = null) {
    const item = await this.#routes.get(`cases/${number}`);
    this.#signal.throwIfAborted();
    this.#revealed = null;
    this.#isReplaying = entry?.kind === "replay";
    this.#images.open(item, this.#worklist.nextDue(item));
    await this.#show(item, entry?.kind === "read" ? null : entry);
  }

  async #checkPixels() {
    if (!this.item || document.hidden || this.actions.isBusy) return;
    // While the server is away, the next request that matters will say so.
    const item = await this.#routes.get(`cases/${this.item.number}`).catch(() => null);
    if (item?.number === this.item.number && !this.#signal.aborted) this.#images.refresh(item);
  }

  /** Shows the form for `entry`, or else for the read that is due. */
  async #show(item, entry = null) {
    const { mode, has_ended } = this.#session;
    this.item = item;
    this.#images.refresh(item);
    this.#worklist.show(item);
    const isOpened = mode === "assisted" || (mode !== "unassisted" && item.reads.length > 0);
    const reveals = isOpened && !this.#revealed && entry?.kind !== "replay";
    // The last form goes at once, so that it is never beside this case's result.
    this.#draw(null);
    try {
      await Promise.all([reveals && this.#reveal(item), this.#updateProgress(reveals)]);
    } catch (error) {
      this.#side.append(button("Try again", () => this.#run(() => this.#show(item, entry))));
      throw error;
    }
    this.#signal.throwIfAborted();
    this.#draw(has_ended ? null : (entry ?? (item.due && { kind: "read", phase: item.due })));
    this.#drawBanner();
  }

  async #reveal(item) {
    const get = (what) => this.#routes.get(`cases/${item.number}/${what}`);
    const [model, feedback] = await Promise.all([
      get("model"),
      this.#isTeaching && get("feedback"),
    ]);
    this.#revealed = { model, feedback };
    if (model.has_maps) this.#images.showMaps(item);
  }

  async #updateProgress(hasScoreChanged) {
    if (this.#isTeaching && (hasScoreChanged || !this.#score)) {
      this.#score = await this.#routes.get("score");
      this.#scoreSlot.textContent = runningScore(this.#score);
      this.#worklist.setOutcomes(this.#score.outcomes);
    }
    const { is_alone, has_ended } = this.#session;
    if (is_alone && !this.#leadKey && (has_ended || !this.#worklist.counts().left)) {
      // It is refused if a reader has joined since.
      this.#leadKey = (await this.#routes.get("lead-key").catch(() => null))?.key;
    }
  }

  /** @param {Entry | null} entry */
  #draw(entry) {
    const { item, viewer } = this;
    const { mode, has_ended } = this.#session;
    const { model, feedback } = this.#revealed ?? {};
    const kind = entry?.kind;
    const reads = kind === "replay" ? [] : item.reads;
    const latest = reads.findLast((read) => kind !== "correction" || read.phase === entry.phase);
    this.#entry = entry;
    this.#place.value = { number: item.number, entry };
    this.#draft?.pause();
    this.form = this.#draft = null;
    if (entry) this.#makeForm(entry, latest?.answer);
    else if (feedback?.lesson?.mark) showMark(viewer, feedback.lesson.mark);
    else viewer.mark = latest?.answer.mark ?? null;
    viewer.editable = Boolean(entry);
    // Three pictures in a row leave room under them. A single one fills the window's height.
    const panel = model && modelPanel(model, viewer);
    replace(this.#modelSlot, model?.has_maps && panel);
    const goOn = feedback && this.#next() && (this.#isReplaying ? "Next miss" : "Next case");
    replace(
      this.#side,
      el(
        "div",
        { className: "rv-case", dataset: { case: item.number, phase: entry?.phase ?? "" } },
        el("h3", {}, item.name),
        item.slices > 1 && hint(counted(item.slices, "slice")),
        !has_ended && item.due && button("Skip", () => this.skip(), { kind: "small", key: "S" }),
        !has_ended && replace(this.#flagSlot, this.#flagButton()),
      ),
      feedback && feedbackPanel(feedback, latest.answer, viewer),
      !model?.has_maps && panel,
      lockedReads(
        reads,
        mode,
        this.#canCorrect && kind !== "correction" && ((p) => this.correct(p)),
      ),
      goOn && button(goOn, () => this.submit(), { kind: "primary rv-go-on", key: "Enter" }),
      this.form?.element ?? this.actions.element,
    );
    viewer.focus({ focusVisible: false });
    viewer.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {Entry} entry */
  #makeForm({ kind, phase }, earlier) {
    const { item } = this;
    const { mode } = this.#session;
    this.#draft = new Draft([this.#owner, item.number, phase, kind], () => this.#images.isOnShow);
    this.form = new ReadForm({
      viewer: this.viewer,
      isCorrection: kind === "correction",
      title: kind === "replay" ? "Replay" : phaseName(mode, phase),
      isBlinded: mode === "blinded" && phase === "before",
      hasLobes: item.is_whole_series,
      hasMaps: phase === "after" && this.#revealed.model.has_maps,
      values: this.#draft.values ?? earlier,
      problem: this.actions.element,
      onChange: (values) => this.#draft.keep(values),
      onSubmit: () => this.submit(),
      onCancel: () => {
        this.#draft.discard();
        this.#run(() => this.#show(item));
      },
    });
  }

  #flagButton() {
    const label = this.item.flag ? "Flagged" : "Flag";
    return button(label, () => this.flag(), { kind: "small", key: "F" });
  }

  #leadLink(label, kind, ...to) {
    const href = hashOf("lead", this.#leadKey, ...to);
    return el("a", { className: `cf-button ${kind}`, href }, label);
  }

  #drawBanner() {
    const { left, skipped } = this.#worklist.counts();
    const { has_ended, is_lead } = this.#session;
    const isOver = has_ended || !left;
    let text = null;
    if (has_ended) text = "Your reading ended when you opened the results.";
    else if (!left) text = "You have read every case, and all your reads are saved.";
    else if (left === skipped) {
      text = `All that is left is ${counted(skipped, "skipped case")}, in the worklist below.`;
    }
    if (isOver && is_lead && !this.#leadKey) text += " The lead's link opens the results.";
    const results =
      isOver && this.#leadKey && this.#leadLink("See the results", "primary", "results");
    const replay = () => {
      const first = this.#worklist.after().find(({ number }) => this.#isMissed(number));
      this.#run(() => this.#open(first, REPLAY));
    };
    const isFinal = this.#isTeaching && !this.form && !this.#next();
    const notice =
      !this.#isReplaying &&
      el("div", { className: "cf-notice" }, row(el("span", {}, text), results));
    const summary = isFinal && finalScore(this.#score, !has_ended && replay);
    replace(this.#banner, text && [notice, summary]);
    if (text && summary) summary.scrollIntoView({ block: "nearest" });
  }
}
