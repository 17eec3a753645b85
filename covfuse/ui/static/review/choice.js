// One answer out of a few, as radio buttons that also take their number as a key.

import { el } from "../dom.js";
import { shortcut } from "./parts.js";

let groups = 0;

export class Choice {
  #options;
  #inputs;
  #prompt;
  #said = el("span", { className: "cf-muted" });

  /** `layout` is "scale" or "cards". `onKey` runs after a choice made by its digit. */
  constructor(
    legend,
    options,
    { layout = "scale", key = null, value = null, onKey = null, prompt = "" } = {},
  ) {
    const name = `choice-${groups++}`;
    this.#options = options;
    this.#prompt = prompt;
    this.onKey = onKey;
    this.#inputs = options.map(([value]) => el("input", { type: "radio", name, value }));
    const labels = options.map(([, label, hint], index) =>
      el(
        "label",
        { title: hint },
        this.#inputs[index],
        el("b", {}, label),
        hint && el("span", {}, hint),
      ),
    );
    this.element = el(
      "fieldset",
      { className: `rv-choice ${layout}` },
      el("legend", {}, legend, shortcut(key), layout === "scale" && this.#said),
      el("div", {}, labels),
    );
    this.element.addEventListener("change", () => this.#describe());
    this.element.addEventListener("keydown", (event) => this.takeDigit(event));
    this.value = value;
  }

  get value() {
    return this.#chosen?.[0] ?? null;
  }

  set value(value) {
    for (const [index, input] of this.#inputs.entries()) {
      input.checked = this.#options[index][0] === value;
    }
    this.#describe();
  }

  focus() {
    (this.#inputs.find((input) => input.checked) ?? this.#inputs[0]).focus();
  }

  takeDigit(event) {
    const index = this.#options.findIndex(([, label]) => label === event.key);
    if (!/^\d$/.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.defaultPrevented) return;
    // Even a digit that is not on this scale must not go on to change another one.
    event.preventDefault();
    if (index < 0) return;
    this.#inputs[index].click();
    this.onKey?.();
  }

  get #chosen() {
    return this.#options[this.#inputs.findIndex((input) => input.checked)];
  }

  #describe() {
    this.#said.textContent = this.#chosen?.[2] ?? this.#prompt;
  }
}
