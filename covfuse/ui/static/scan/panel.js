// The parts of templates/scan.html that say what is open and how far it has got.

import { counted } from "../counted.js";
import { el, replace } from "../dom.js";

/** In a node with a label and a bar. `share` is left out while it is unknown. */
export function showProgress(node, text, share) {
  node.hidden = false;
  node.querySelector("label").textContent = text;
  const bar = node.querySelector("progress");
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

export class Panel {
  constructor(root) {
    this.root = root;
  }

  part(name) {
    return this.root.querySelector(`#scan-${name}`);
  }

  /** "empty", "slice" or "series". */
  setState(state) {
    this.root.dataset.state = state;
  }

  /** With `retry`, it offers to try again. */
  showError(error, retry) {
    const node = this.part("error");
    node.hidden = !error;
    node.querySelector("span").textContent = error?.message ?? "";
    Object.assign(node.querySelector("button"), { hidden: !retry, onclick: retry });
    if (error) node.scrollIntoView({ block: "nearest" });
  }

  showScoring(text, share) {
    showProgress(this.part("progress"), text, share);
    this.#setWorking(true);
  }

  showStopped(text) {
    showProgress(this.part("progress"), text);
    this.#setWorking(false);
  }

  hideProgress() {
    this.part("progress").hidden = true;
  }

  showScan({ label, patient, path, count, isPictures }) {
    this.setState(count > 1 ? "series" : "slice");
    this.part("label").textContent = patient ? `${label} · ${patient}` : label;
    this.part("name").textContent = count > 1 ? `${path} · ${counted(count, "slice")}` : path;
    this.part("part").hidden = !isPictures || count === 1;
    this.part("skipped").hidden = true;
  }

  /** Of the upload that the open scan came in. */
  showSkipped({ files, failed, reasons, unlisted }) {
    const details = Object.assign(this.part("skipped"), { hidden: !files, open: false });
    details.classList.toggle("has-failures", failed > 0);
    const unreadable = failed ? `, ${failed} unreadable` : "";
    details.firstChild.textContent = `${counted(files, "file")} skipped${unreadable}`;
    const lines = unlisted ? [...reasons, `And ${unlisted} more.`] : reasons;
    replace(
      details.lastChild,
      lines.map((line) => el("li", {}, line)),
    );
  }

  #setWorking(isWorking) {
    this.part("progress-bar").hidden = this.part("cancel").hidden = !isWorking;
    this.part("again").hidden = isWorking;
  }
}
