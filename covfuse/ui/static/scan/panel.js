// The parts of templates/scan.html that say what is open and how far it has got.

import { counted } from "../counted.js";
import { el, replace } from "../dom.js";

const title = ({ name, count }) => (count > 1 ? `${name} · ${counted(count, "slice")}` : name);

export class Panel {
  constructor(root) {
    this.root = root;
  }

  part(name) {
    return this.root.querySelector(`#scan-${name}`);
  }

  /** "empty", "sending", "slice" or "series". */
  setState(state) {
    this.root.dataset.state = state;
  }

  showError(error) {
    const node = this.part("error");
    node.hidden = !error;
    node.textContent = error?.message ?? "";
    if (error) node.scrollIntoView({ block: "nearest" });
  }

  /** `share` is left out while it is unknown. */
  showProgress(text, share) {
    this.#showStatus(text, true);
    const bar = this.part("progress-bar");
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  showStopped(text) {
    this.#showStatus(text, false);
  }

  hideProgress() {
    this.part("progress").hidden = true;
  }

  showContents({ series, skipped, skippedCount, failedCount }) {
    this.part("name").textContent =
      series.length === 1 ? title(series[0]) : `${series.length} separate scans:`;
    const options = series.map((each, value) => el("option", { value }, title(each)));
    replace(this.part("series"), options).hidden = series.length === 1;

    const details = Object.assign(this.part("skipped"), { hidden: !skippedCount, open: false });
    details.classList.toggle("has-failures", failedCount > 0);
    details.firstChild.textContent =
      `${counted(skippedCount, "item")} skipped` +
      (failedCount ? `, ${failedCount} unreadable` : "");
    const more = skippedCount - skipped.length;
    const lines = more ? [...skipped, `And ${more} more.`] : skipped;
    replace(
      details.lastChild,
      lines.map((line) => el("li", {}, line)),
    );
  }

  #showStatus(text, isWorking) {
    this.part("progress").hidden = false;
    this.part("progress").firstElementChild.textContent = text;
    this.part("progress-bar").hidden = this.part("cancel").hidden = !isWorking;
    this.part("again").hidden = isWorking;
  }
}
