// The worklist's scan that is on show, from its first picture to its verdict.

import { replace } from "../dom.js";
import { middle, Stack } from "../viewer/stack.js";
import { Profile } from "./profile.js";
import { clearVerdict, showVerdict } from "./verdict.js";

export class OpenScan {
  #abort = new AbortController();
  #slices = [];
  #result = null;
  #hasMoved = false;
  #profile = null;

  /** `tab` has the worklist, viewer, panel, downloads and settings. `row` is the worklist's. */
  constructor(tab, row) {
    this.tab = tab;
    this.number = row.number;
    const { viewer, panel } = tab;
    const { count, oriented } = row;
    // Loading every slice would hold up the model, so it waits for the verdict or for a scroll.
    this.stack = new Stack({ count, oriented, sparing: true, pixels: this.#loader("pixels") });
    // With all three panes from the start, nothing moves when the maps come.
    this.stack.setMaps(this.#loader("maps"), 0);
    viewer.show(this.stack, middle(count));
    panel.showScan(row);
    const onSlice = () => {
      this.#hasMoved = true;
      this.stack.loadAll();
      this.#profile?.follow();
      this.#enableDownloads();
    };
    viewer.addEventListener("slice", onSlice, { signal: this.#abort.signal });
    this.#showDetails();
    this.#follow();
  }

  path(rest) {
    return `scans/${this.number}/${rest}`;
  }

  async scoreAgain() {
    await this.tab.worklist.request(this.path("scoring"), { method: "POST" });
    this.#follow();
    this.tab.worklist.refresh();
  }

  async cancel() {
    await this.tab.worklist.request(this.path("scoring"), { method: "DELETE" });
  }

  close() {
    this.#abort.abort();
    this.stack.close();
    clearVerdict(this.tab.verdict);
    replace(this.tab.panel.part("profile"));
  }

  #loader(kind) {
    return (index, signal) => this.tab.worklist.request(this.path(`${kind}/${index}`), { signal });
  }

  async #showDetails() {
    const { worklist, panel, downloads, viewer, settings } = this.tab;
    const { signal } = this.#abort;
    try {
      const details = await worklist.ask(this.path("opening"), { method: "POST", signal });
      if (signal.aborted) return;
      panel.showSkipped(details.skipped);
      downloads.warnOfLink(details.linkWarning);
      if (this.stack.count === 1) return;
      this.#profile = new Profile(panel.part("profile"), viewer, details.axis, settings.thresholds);
      this.#profile.show(this.#slices, this.#result);
    } catch (error) {
      if (!signal.aborted) panel.showError(error, () => this.#showDetails());
    }
  }

  async #follow() {
    const { worklist } = this.tab;
    const { signal } = this.#abort;
    let news = { state: "waiting", from: 0, slices: [] };
    try {
      while (!signal.aborted) {
        this.#update(news);
        if (news.state !== "waiting" && news.state !== "running") break;
        news = await worklist.ask(this.path(`scoring?seen=${this.#slices.length}`), { signal });
      }
    } catch (error) {
      const from = this.#slices.length;
      if (!signal.aborted)
        this.#update({ state: "failed", from, slices: [], failure: error.message });
    }
    if (!signal.aborted) worklist.refresh();
  }

  #update({ state, from, slices, result = null, failure = null }) {
    const { panel } = this.tab;
    const { stack } = this;
    const { count } = stack;
    this.#slices = [...this.#slices.slice(0, from), ...slices];
    this.#result = result;
    const scored = this.#slices.length;
    stack.setMaps(this.#loader("maps"), scored);
    if (result) stack.setOriented(result.hasKnownSides);
    else if (slices.some((slice) => slice.isTurned)) stack.setOriented(false);
    this.#profile?.show(this.#slices, result);
    this.#enableDownloads();
    if (result) {
      this.#finish(result);
    } else if (state === "cancelled" || state === "failed") {
      const stopped = state === "failed" ? "Stopped" : "Cancelled";
      panel.showStopped(`${stopped} after ${scored} of ${count} slices, so there is no verdict.`);
      if (failure) panel.showError(new Error(failure));
    } else if (scored) {
      panel.showScoring(`Scored ${scored} of ${count} slices`, scored / count);
    } else {
      panel.showScoring(count > 1 ? "Waiting for the model…" : "Scoring…");
    }
  }

  #finish(result) {
    const { panel, viewer, verdict, settings } = this.tab;
    panel.hideProgress();
    showVerdict(verdict, result, this.stack.count === 1 ? this.#slices[0].backbones : [], settings);
    // Never pull the slice from under someone who is already reading.
    if (!this.#hasMoved && result.keySlices.length) viewer.goTo(result.keySlices[0]);
    this.stack.loadAll();
  }

  #enableDownloads() {
    const overlays = (this.#slices[this.tab.viewer.index]?.pCovid ?? null) !== null;
    this.tab.downloads.enable({ overlays, reports: Boolean(this.#result) });
  }
}
