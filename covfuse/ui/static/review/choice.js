// One answer out of a few, as radio buttons.

import { el } from "../dom.js";
import { shortcut } from "./parts.js";

let groups = 0;

export class Choice {
  #options;
  #inputs;
  #prompt;
  #said = el("span", { className: "cf-muted" });

  /** `layout` is "scale" or "cards". */
  constructor(legend, options, { layout = "scale", key = null, value = null, prompt = "" } = {}) {
    const name = `choice-${groups++}`;
    this.#options = options;
    this.#prompt = prompt;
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

  /** Chooses the answer with this label. Returns whether there is one. */
  pick(label) {
    const option = this.#options.find((each) => each[1] === label);
    if (!option) return false;
    this.value = option[0];
    if (this.element.contains(document.activeElement)) this.focus();
    return true;
  }

  get #chosen() {
    return this.#options[this.#inputs.findIndex((input) => input.checked)];
  }

  #describe() {
    this.#said.textContent = this.#chosen?.[2] ?? this.#prompt;
  }
}
