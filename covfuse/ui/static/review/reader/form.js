// The form for one read, a correction of it or a replay.

import { el, replace } from "../../dom.js";
import { backbones } from "../../viewer/settings.js";
import { Choice } from "../choice.js";
import { markControls } from "../marks.js";
import { button, field, hint, row, shortcut } from "../parts.js";
import { CORADS, LOBE_GRADES, LOBES, RSNA, sum, USEFULNESS } from "../words.js";

const select = (options, value) => {
  const all = [["", "–"], ...options].map(([value, label]) => el("option", { value }, label));
  return Object.assign(el("select", {}, all), { value: value ?? "" });
};

const holds = (target) => (field) => (field.element ?? field).contains(target);

const keyed = (label, key) => [label, shortcut(key)];

export class ReadForm {
  #settings;
  #backbones;
  #mark = null;
  #markLine = el("div", { className: "cf-row" });
  #total = el("span", { className: "cf-muted" });

  /** `values` is an answer, or a draft as `onChange` was given it. */
  constructor(settings) {
    const { title, isCorrection, isBlinded, hasLobes, hasMaps, values = {}, viewer } = settings;
    this.#settings = settings;
    this.corads = new Choice("CO-RADS", CORADS, { value: values.corads, key: "0–5" });
    this.score = el("input", {
      type: "text",
      inputMode: "numeric",
      autocomplete: "off",
      className: "rv-score",
    });
    this.score.value = values.score ?? "";
    this.slider = el("input", { type: "range", min: 0, max: 100, tabIndex: -1, ariaHidden: true });
    this.slider.oninput = () => (this.score.value = this.slider.value);
    this.#backbones = Object.keys(hasMaps ? backbones : {});
    this.ratings = this.#backbones.map(
      (backbone, index) =>
        new Choice(`${backbones[backbone]} map`, USEFULNESS, {
          value: values.map_usefulness?.[backbone],
          key: index ? null : "V",
          prompt: "How useful is it?",
        }),
    );
    this.rsna = select(RSNA, values.rsna);
    this.lettered = this.rsna;
    this.number = this.score;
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
      this.ratings.map((choice) => choice.element),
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
    const unrated = this.ratings.find((choice) => choice.value === null);
    if (unrated) lacks(unrated, "Rate each map, from 1 (misleading) to 5 (very useful).");
    const hasLobes = lobes.some((grade) => grade !== null);
    if (hasLobes && lobes.includes(null))
      lacks(this.lobes[lobes.indexOf(null)], "Grade all five lobes, or none.");
    if (this.#settings.isCorrection && !correction.trim())
      lacks(this.reason, "Give the reason for the correction.");
    return { correction, answer: { ...answer, score: likelihood, lobes: hasLobes ? lobes : null } };
  }

  /** Takes a key typed in `target`. Outside every field, a digit is CO-RADS. */
  enter(key, target) {
    const rating = this.ratings.find(({ element }) => element.contains(target));
    if (target === this.rsna) {
      const category = RSNA.find(([value]) => value[0] === key.toLowerCase());
      const clears = key === "Backspace" || key === "Delete";
      if (!category && !clears) return "The RSNA category is T, I, A or N.";
      this.rsna.value = category?.[0] ?? "";
    } else if (this.lobes.includes(target)) {
      if (!LOBE_GRADES[key]) return "A lobe's grade runs from 0 to 5.";
      target.value = key;
    } else if (rating) {
      if (!rating.pick(key)) return "A map's rating runs from 1 to 5.";
    } else if (!this.corads.pick(key)) {
      return "CO-RADS runs from 0 to 5.";
    }
    this.#changed();
    return null;
  }

  /** Moves the focus to the field that follows `target` in its group, if there is one. */
  advanceFrom(target) {
    const group = [this.ratings, this.lobes].find((fields) => fields.some(holds(target)));
    let next = this.score.disabled || target === this.rsna ? null : this.score;
    if (group) next = group[group.findIndex(holds(target)) + 1];
    next?.focus();
    if (next === this.score) this.score.select();
    // Its letters are commands everywhere else.
    if (target === this.rsna) this.#settings.viewer.focus({ focusVisible: false });
    return Boolean(next);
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
        this.ratings.map(({ value }, index) => [this.#backbones[index], value]),
      ),
      correction: this.reason.value,
    };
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
    replace(this.#markLine, markControls(viewer, mark, remove));
  }
}

function parseLikelihood(text) {
  const number = Number(/^\s*(\d+(?:[.,]\d+)?)\s*%?\s*$/.exec(text)?.[1].replace(",", "."));
  return number <= 100 ? number : NaN;
}
