// A reader's page: the viewer, the form beside it and the worklist below.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { middle } from "../../viewer/stack.js";
import { Viewer } from "../../viewer/viewer.js";
import { ask } from "../dialog.js";
import { hashOf, Routes, recallLeadKey } from "../link.js";
import { modelPanel } from "../model_result.js";
import { Actions, button, card, field, heading, hint, row } from "../parts.js";
import { modeName, phaseName } from "../words.js";
import { Draft } from "./draft.js";
import { ReadForm } from "./form.js";
import { keysHelp, listenToKeys } from "./keys.js";
import { lockedReads } from "./locked.js";
import { Worklist } from "./worklist.js";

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

  #stacks = new Map();
  #draft = null;
  #finding = null;
  #findingSlot = el("div", { className: "rv-model-slot" });
  #flagSlot = el("span");
  #banner = el("div", { role: "status", className: "rv-banner" });

  constructor(page, key, routes, session, signal) {
    this.key = key;
    this.routes = routes;
    this.session = session;
    const stage = el("div", { className: "rv-stage" });
    this.viewer = new Viewer(stage, { extraTool: "mark" });
    this.viewer.addEventListener("mark", () => this.form?.setMark(this.viewer.mark));
    this.worklist = new Worklist(session.cases, (item) => this.#run(() => this.#open(item)));
    const leadKey = session.is_lead && recallLeadKey(key);
    this.leadLink = leadKey && ((...to) => hashOf("lead", leadKey, ...to));
    stage.append(this.#findingSlot, this.worklist.element, keysHelp());
    replace(
      page,
      el(
        "header",
        { className: "rv-header" },
        heading(session.session, session.reader, modeName(session.mode)),
        this.worklist.progress,
        leadKey && el("a", { className: "cf-button", href: this.leadLink() }, "Lead's page"),
      ),
      this.#banner,
      el("div", { className: "rv-workspace" }, stage, this.#side),
    );
    listenToKeys(page, this, signal);
    signal.addEventListener("abort", () => this.#close());
    this.#run(() => this.#open(this.worklist.firstToRead()));
  }

  step(by) {
    return this.#run(() => this.#open(this.worklist.beside(this.item, by)));
  }

  submit() {
    return this.#run(async () => {
      if (!this.form) return;
      const { phase, correction, answer } = this.form.checked();
      if (!this.#draft.hasSeen)
        throw new Error(
          "The case has not loaded yet. Choose it in the worklist to try again, or skip it.",
        );
      const read = { phase, correction, answer, seconds: this.#draft.seconds };
      const { number } = this.item;
      let item;
      try {
        item = await this.routes.post(`cases/${number}/reads`, read);
      } catch (error) {
        // Another tab or device has locked it. After any other failure the form stays as it is.
        if (error.status === 409) await this.#show(await this.routes.get(`cases/${number}`));
        throw error;
      }
      this.#draft.discard();
      await (item.due || correction ? this.#show(item) : this.#moveOn(item));
    });
  }

  skip() {
    if (!this.item.due || this.session.has_ended) return;
    this.#run(async () => this.#moveOn(await this.#setStatus({ skipped: true })));
  }

  flag() {
    if (this.session.has_ended) return;
    const reason = el("input", { type: "text", maxLength: 5000, value: this.item.flag });
    ask({
      title: `Flag ${this.item.name}`,
      text: "The study lead sees the flag. To remove one, clear its reason.",
      fields: field("Reason", reason),
      confirm: "Save the flag",
      act: async () => {
        const flag = reason.value.trim() || (this.item.flag ? "" : "No reason given");
        this.item = await this.#setStatus({ flag });
        this.worklist.update(this.item);
        replace(this.#flagSlot, this.#flagButton());
      },
    });
  }

  correct(phase = this.item.reads.at(-1)?.phase) {
    if (phase && !this.session.has_ended) this.actions.run(async () => this.#showForm(phase, true));
  }

  /** The lead may remove a case that is still on this page's worklist. */
  #run(action) {
    return this.actions.run(() =>
      action().catch(async (error) => {
        if (error.status !== 404) throw error;
        const { item } = this;
        const { cases } = await this.routes.get("worklist");
        if (cases.some(({ number }) => number === item.number)) throw error;
        this.#draft?.discard();
        this.worklist.remove(item);
        await this.#open(this.worklist.firstToRead());
        throw new Error(`The study lead has removed ${item.name}, so it needs no read.`);
      }),
    );
  }

  #setStatus(change) {
    return this.routes.post(`cases/${this.item.number}/status`, change);
  }

  #moveOn(item) {
    this.worklist.update(item);
    const next = this.worklist.nextDue(item);
    return next ? this.#open(next) : this.#show(item);
  }

  /** Keeps the pixels of this case and of the next, and lets go of all others. */
  #open(item) {
    const wanted = [item, this.worklist.nextDue(item)].filter(Boolean);
    for (const [number, stack] of this.#stacks) {
      if (wanted.some((kept) => kept.number === number)) continue;
      stack.close();
      this.#stacks.delete(number);
    }
    for (const kept of wanted) {
      if (!this.#stacks.has(kept.number)) this.#stacks.set(kept.number, this.routes.stack(kept));
    }
    this.#finding = null;
    replace(this.#findingSlot);
    this.viewer.show(this.#stacks.get(item.number), middle(item.slices));
    return this.#show(item);
  }

  async #show(item) {
    this.item = item;
    this.worklist.update(item);
    this.#showBanner();
    const { mode, has_ended } = this.session;
    const seesModel = mode === "assisted" || (mode === "blinded" && item.reads.length > 0);
    if (seesModel && !this.#finding) {
      this.#showForm(null);
      await this.#loadFinding(item);
    }
    this.#showForm(has_ended ? null : item.due);
  }

  async #loadFinding(item) {
    try {
      this.#finding = await this.routes.get(`cases/${item.number}/model`);
    } catch (error) {
      const retry = () => this.actions.run(() => this.#show(item));
      replace(this.#findingSlot, button("Load the model's result", retry));
      throw error;
    }
    replace(this.#findingSlot, modelPanel(this.#finding, this.viewer));
    if (this.#finding.has_maps) this.routes.showMaps(this.#stacks.get(item.number), item.number);
  }

  #showForm(phase, isCorrection = false) {
    const { item, viewer, session } = this;
    const latest = item.reads.findLast((read) => !isCorrection || read.phase === phase)?.answer;
    this.#draft?.pause();
    this.form = this.#draft = null;
    if (phase) {
      const stack = this.#stacks.get(item.number);
      const isOnShow = () => viewer.stage.checkVisibility() && stack.at(viewer.index).pixels.value;
      this.#draft = new Draft([this.key, item.number, phase, isCorrection], isOnShow);
      this.form = new ReadForm({
        phase,
        isCorrection,
        viewer,
        title: phaseName(session.mode, phase),
        isBlinded: session.mode === "blinded" && phase === "before",
        hasLobes: item.is_whole_series,
        hasMaps: phase === "after" && Boolean(this.#finding?.has_maps),
        values: this.#draft.values ?? latest,
        problem: this.actions.element,
        onChange: (values) => this.#draft.keep(values),
        onSubmit: () => this.submit(),
        onCancel: () => {
          this.#draft.discard();
          this.actions.run(() => this.#show(item));
        },
      });
    } else {
      viewer.mark = latest?.mark ?? null;
    }
    viewer.editable = Boolean(phase);
    const canWrite = !session.has_ended;
    replace(
      this.#side,
      el(
        "div",
        { className: "rv-case", dataset: { case: item.number, phase: phase ?? "" } },
        el("h3", {}, item.name),
        item.slices > 1 && hint(counted(item.slices, "slice")),
        canWrite && item.due && button("Skip", () => this.skip(), { kind: "small", key: "S" }),
        canWrite && replace(this.#flagSlot, this.#flagButton()),
      ),
      lockedReads(
        item,
        session.mode,
        canWrite && !isCorrection && ((phase) => this.correct(phase)),
      ),
      this.form?.element ?? this.actions.element,
    );
    viewer.focus({ focusVisible: false });
    viewer.element.scrollIntoView({ block: "nearest" });
  }

  #flagButton() {
    const label = this.item.flag ? "Flagged" : "Flag";
    return button(label, () => this.flag(), { kind: "small", key: "F" });
  }

  #showBanner() {
    const { left, skipped } = this.worklist.counts();
    let text = null;
    if (this.session.has_ended) text = "Your reading ended when you opened the results.";
    else if (!left) text = "You have read every case, and all your reads are saved.";
    else if (left === skipped)
      text = `All that is left is ${counted(skipped, "skipped case")}, in the worklist below.`;
    const results = this.leadLink && !left && this.leadLink("results");
    const link =
      results && el("a", { className: "cf-button primary", href: results }, "See the results");
    replace(
      this.#banner,
      text && el("div", { className: "cf-notice" }, row(el("span", {}, text), link || null)),
    );
  }

  #close() {
    this.#draft?.pause();
    this.viewer.stopCine();
    for (const stack of this.#stacks.values()) stack.close();
  }
}
