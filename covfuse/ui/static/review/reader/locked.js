// A reader's own locked reads of one case, with their corrections.

import { el } from "../../dom.js";
import { button, hint } from "../parts.js";
import { answerText, phaseName } from "../words.js";

export function lockedReads(reads, mode, onCorrect) {
  const entry = ({ phase, answer, correction }) => {
    const name = phaseName(mode, phase);
    const correct = { kind: "small", ariaLabel: `Correct the ${name.toLowerCase()}` };
    return el(
      "li",
      {},
      el(
        "div",
        {},
        el("span", { className: "cf-muted" }, `${name}, ${correction ? "corrected" : "locked"}`),
        el("strong", {}, answerText(answer)),
        answer.note ? hint(answer.note) : null,
      ),
      onCorrect && !correction && button("Correct", () => onCorrect(phase), correct),
    );
  };
  return reads.length > 0 && el("ul", { className: "rv-locked" }, reads.map(entry));
}
