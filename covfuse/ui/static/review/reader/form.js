// The form for one read, or for a correction of it.

import { el, replace } from "../../dom.js";
import { backbones } from "../../viewer/settings.js";
import { Choice } from "../choice.js";
import { button, field, hint, row, shortcut } from "../parts.js";
import { CORADS, LOBE_GRADES, LOBES, RSNA, sum, USEFULNESS } from "../words.js";

const select = (options, value) => {
  const all = [["", "–"], ...options].map(([value, label]) => el("option", { value }, label));
  return Object.assign(el("select", {}, all), { value: value ?? "" });
};

const keyed = (label, key) => [label, shortcut(key)];

export class ReadForm {
  #settings;
  #mark = null;
  #markLine = el("div", { className: "cf-row" });
  #total = el("span", { className: "cf-muted" });

  /** `values` is an answer, or a draft as `onChange` was given it. */
  constructor(settings) {
    const { title, isCorrection, isBlinded, hasLobes, hasMaps, values = {}, viewer } = settings;
    this.#settings = settings;
    this.corads = new Choice("CO-RADS", CORADS, {
      value: values.corads,
      key: "0–5",
      onKey: () => this.#toScore(),
    });
    this.score = el("input", {
      type: "text",
      inputMode: "numeric",
      autocomplete: "off",
      className: "rv-score",
    });
    this.score.value = values.score ?? "";
    this.slider = el("input", { type: "range", min: 0, max: 100, tabIndex: -1, ariaHidden: true });
    this.slider.oninput = () => (this.score.value = this.slider.value);
    /** @type {[string, Choice][]} */
    this.ratings = Object.entries(hasMaps ? backbones : {}).map(([backbone, name], index) => {
      const onKey = () => this.ratings[index + 1]?.[1].focus();
      const options = {
        value: values.map_usefulness?.[backbone],
        key: index ? null : "V",
        onKey,
        prompt: "How useful is it?",
      };
      return [backbone, new Choice(`${name} map`, USEFULNESS, options)];
    });
    this.rsna = select(RSNA, values.rsna);
    const grades = LOBE_GRADES.map((extent, grade) => [grade, `${grade}: ${extent}`]);
    this.lobes = (hasLobes ? LOBES : []).map((_, index) => select(grades, values.lobes?.[index]));
    this.note = el("textarea", { rows: 1, maxLength: 5000, value: values.note ?? "" });
    this.reason = el("input", { type: "text", maxLength: 5000, value: values.correction ?? "" });

    const onsubmit = (event) => {
      event.preventDefault();
      settings.onSubmit();
    };
    const action = isCorrection ? "Add the correction" : `Lock the ${title.toLowerCase()}`;
    this.element = el(
      "form",
      { className: "rv-read", ariaLabel: title, onsubmit, oninput: () => this.#changed() },
      isCorrection &&
        hint(
          `Correcting your ${title.toLowerCase()}. `,
          isBlinded
            ? "You have seen the model, so this goes in the audit trail and the statistics keep your first answer."
            : "The statistics use the correction, and the audit trail keeps both.",
        ),
      this.corads.element,
      el(
        "div",
        { className: "rv-likelihood" },
        field("Likelihood of COVID, 0 to 100", this.score),
        this.slider,
      ),
      this.ratings.map(([, choice]) => choice.element),
      isCorrection && field("Reason for the correction", this.reason),
      row(
        button(action, null, { type: "submit", kind: "primary", key: "Enter" }),
        isCorrection && button("Cancel", settings.onCancel),
      ),
      settings.problem,
      el("h4", {}, "Optional"),
      field(keyed("RSNA category", "A"), this.rsna),
      hasLobes &&
        el(
          "fieldset",
          { className: "rv-lobes" },
          el("legend", {}, keyed("Lobar severity", "T"), this.#total),
          el(
            "div",
            {},
            this.lobes.map((lobe, index) => field(LOBES[index], lobe)),
          ),
        ),
      field(keyed("Note", "N"), this.note),
      this.#markLine,
    );
    this.#mark = viewer.mark = values.mark ?? null;
    this.#refresh();
  }

  setMark(mark) {
    this.#mark = this.#settings.viewer.mark = mark;
    this.#changed();
  }

  /** The read to send. If something is missing, goes there and throws. */
  checked() {
    const { correction, score, lobes, ...answer } = this.#values();
    const lacks = (control, message) => {
      control.focus();
      throw new Error(message);
    };
    if (answer.corads === null) lacks(this.corads, "Choose a CO-RADS category.");
    const likelihood = answer.corads ? parseLikelihood(score) : null;
    if (Number.isNaN(likelihood)) lacks(this.score, "Give the likelihood of COVID, from 0 to 100.");
    const unrated = this.ratings.find(([, choice]) => choice.value === null);
    if (unrated) lacks(unrated[1], "Rate each map, from 1 (misleading) to 5 (very useful).");
    const hasLobes = lobes.some((grade) => grade !== null);
    if (hasLobes && lobes.includes(null))
      lacks(this.lobes[lobes.indexOf(null)], "Grade all five lobes, or none.");
    if (this.#settings.isCorrection && !correction.trim())
      lacks(this.reason, "Give the reason for the correction.");
    const { phase } = this.#settings;
    return {
      phase,
      correction,
      answer: { ...answer, score: likelihood, lobes: hasLobes ? lobes : null },
    };
  }

  #values() {
    return {
      corads: this.corads.value,
      score: this.score.value,
      rsna: this.rsna.value || null,
      lobes: this.lobes.map(({ value }) => (value ? Number(value) : null)),
      mark: this.#mark,
      note: this.note.value,
      map_usefulness: Object.fromEntries(
        this.ratings.map(([backbone, { value }]) => [backbone, value]),
      ),
      correction: this.reason.value,
    };
  }

  #toScore() {
    if (this.score.disabled) return this.#settings.viewer.focus({ focusVisible: false });
    this.score.focus();
    this.score.select();
  }

  #changed() {
    this.#settings.onChange(this.#values());
    this.#refresh();
  }

  #refresh() {
    const { viewer } = this.#settings;
    const { corads, score, lobes, mark } = this.#values();
    this.score.disabled = this.slider.disabled = corads === 0;
    const likelihood = parseLikelihood(score);
    this.slider.classList.toggle("unset", Number.isNaN(likelihood));
    this.slider.value = Number.isNaN(likelihood) ? 50 : likelihood;
    this.#total.textContent = lobes.includes(null) ? "" : `${sum(lobes)} of 25`;
    const remove = () => {
      this.setMark(null);
      viewer.focus();
    };
    replace(
      this.#markLine,
      mark
        ? [
            button(`Marked on slice ${mark.slice + 1}`, () => viewer.goTo(mark.slice), {
              kind: "small",
            }),
            button("Remove the mark", remove, { kind: "small" }),
          ]
        : hint("To mark a finding, choose the viewer's Mark tool and click on the image."),
    );
  }
}

function parseLikelihood(text) {
  const number = Number(/^\s*(\d+(?:[.,]\d+)?)\s*%?\s*$/.exec(text)?.[1].replace(",", "."));
  return number <= 100 ? number : NaN;
}
