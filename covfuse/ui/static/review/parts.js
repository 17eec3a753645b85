// Small pieces that all the review pages use.

import { el } from "../dom.js";

export const card = (title, ...children) =>
  el("section", { className: "cf-card rv-card" }, title && el("h3", {}, title), children);

export const hint = (...children) => el("p", { className: "cf-muted rv-hint" }, children);

export const row = (...children) => el("div", { className: "cf-row" }, children);

export const shortcut = (key) => key && el("kbd", { ariaHidden: true }, key);

/** @type {(label: string, onclick: Function, props?: Record<string, any>) => HTMLButtonElement} */
export const button = (label, onclick, { kind = "", key, ...props } = {}) =>
  el(
    "button",
    { type: "button", className: `cf-button ${kind}`, onclick, ...props },
    label,
    shortcut(key),
  );

export const field = (label, control, ...more) =>
  el("label", { className: "rv-field" }, el("span", {}, label), control, more);

export const checkbox = (label, input) => el("label", { className: "rv-check" }, input, label);

export const heading = (title, ...facts) =>
  el("div", { className: "rv-title" }, el("h2", { tabIndex: -1 }, title), hint(facts.join(" · ")));

export const table = (label, columns, rows) =>
  el(
    "div",
    { className: "rv-scroll", tabIndex: 0, role: "group", ariaLabel: label },
    el(
      "table",
      { className: "cf-table" },
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          columns.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((cells) =>
          el(
            "tr",
            {},
            cells.map((cell) => el("td", {}, cell)),
          ),
        ),
      ),
    ),
  );

/** A button that opens the file chooser. `props` are the input's. */
export function fileButton(label, onFiles, props) {
  const input = el("input", { type: "file", hidden: true, ...props });
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) onFiles(files);
  };
  return el(
    "span",
    {},
    button(label, () => input.click()),
    input,
  );
}

/** Runs what a button asks for, once however often it is clicked, and shows why it failed. */
export class Actions {
  element = el("p", { className: "cf-error", role: "alert", hidden: true });
  #running = new Set();
  #area;

  /** `area` is marked as busy meanwhile. By default it is whatever holds `element`. */
  constructor(area) {
    this.#area = area;
  }

  get isBusy() {
    return this.#running.size > 0;
  }

  say(message) {
    this.element.hidden = !message;
    this.element.textContent = message ?? "";
    if (message) this.element.scrollIntoView({ block: "nearest" });
  }

  /** Actions of different names run side by side. Resolves to whether this one succeeded. */
  async run(action, name = "") {
    if (this.#running.has(name)) return false;
    const area = this.#area ?? this.element.parentElement;
    this.#running.add(name);
    area.ariaBusy = true;
    this.say(null);
    try {
      await action();
      return true;
    } catch (error) {
      if (error.name !== "AbortError") this.say(error.message);
      return false;
    } finally {
      this.#running.delete(name);
      area.ariaBusy = this.isBusy;
    }
  }
}
