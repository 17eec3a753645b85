// One series of the open upload, from its first picture to its verdict.

import { middle, Stack } from "../viewer/stack.js";
import { Profile } from "./profile.js";
import { clearVerdict, showVerdict } from "./verdict.js";

export class OpenSeries {
  #abort = new AbortController();
  #slices = [];
  #result = null;
  #hasMoved = false;
  #profile = null;

  /** `tab` has the viewer, panel, downloads, settings and Gradio's `trigger`. */
  constructor(tab, held, number) {
    this.tab = tab;
    this.held = held;
    this.number = number;
    const { viewer, panel, settings } = tab;
    const series = held.contents.series[number];
    // Loading every slice would hold up the model, so it waits for the verdict or for a scroll.
    this.stack = new Stack({ ...series, sparing: true, pixels: this.#loader("pixels") });
    // With all three panes from the start, nothing moves when the maps come.
    this.stack.setMaps(this.#loader("maps"), 0);
    viewer.show(this.stack, middle(series.count));
    panel.setState(series.count > 1 ? "series" : "slice");
    if (series.count > 1) {
      this.#profile = new Profile(panel.part("profile"), viewer, series, settings.thresholds);
    }
    const onSlice = () => {
      this.#hasMoved = true;
      this.stack.loadAll();
      this.#profile?.follow();
      this.#enableDownloads();
    };
    viewer.addEventListener("slice", onSlice, { signal: this.#abort.signal });
  }

  async score() {
    const { panel, downloads, trigger } = this.tab;
    const { held, number } = this;
    const { signal } = this.#abort;
    this.#slices = [];
    this.#update({ state: "waiting", slices: [] });
    panel.showError(null);
    try {
      const queued = await (
        await held.request(number, "scoring", { method: "POST", signal })
      ).json();
      if (queued.state === "waiting") trigger("score", { key: held.key, series: number });
      downloads.warnOfLink(queued.linkWarning);
      for await (const news of held.progress(number, signal)) this.#update(news);
    } catch (error) {
      if (!signal.aborted) this.#update({ state: "failed", slices: [], failure: error.message });
    }
  }

  cancel() {
    return this.held.request(this.number, "scoring", { method: "DELETE" });
  }

  download(path) {
    return this.held.download(this.number, path);
  }

  close() {
    this.#abort.abort();
    this.stack.close();
    clearVerdict(this.tab.verdict);
  }

  #loader(kind) {
    return (index, signal) => this.held.request(this.number, `${kind}/${index}`, { signal });
  }

  #update({ state, slices, result = null, failure = null }) {
    const { panel } = this.tab;
    const { count } = this.stack;
    const scored = this.#slices.push(...slices);
    this.#result = result;
    this.stack.setMaps(this.#loader("maps"), scored);
    this.#profile?.show(this.#slices, result?.keySlices);
    this.#enableDownloads();
    if (result) {
      this.#finish(result);
    } else if (state === "cancelled" || state === "failed") {
      const stopped = state === "failed" ? "Stopped" : "Cancelled";
      panel.showStopped(`${stopped} after ${scored} of ${count} slices, so there is no verdict.`);
      if (failure) panel.showError(new Error(failure));
    } else if (scored) {
      panel.showProgress(`Scored ${scored} of ${count} slices`, scored / count);
    } else {
      panel.showProgress(count > 1 ? "Waiting for the model…" : "Scoring…");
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
