// What a resident is told: the answer to a locked read, and their score beside the model's.

import { counted } from "../../counted.js";
import { el } from "../../dom.js";
import { markButton } from "../marks.js";
import { button, card, hint, row, table } from "../parts.js";
import { answerText, countText, truthName } from "../words.js";

const OUTCOMES = { right: "✓ Right", wrong: "✗ Wrong", unscored: "Not scored" };

/** `own` is the resident's locked answer. */
export function feedbackPanel(feedback, own, viewer) {
  const { truth, outcome, positive_from, lesson, replay, replay_outcome } = feedback;
  const latest = replay_outcome ?? outcome;
  return el(
    "section",
    { className: "rv-feedback", role: "status", ariaLabel: "The answer", dataset: { latest } },
    el(
      "p",
      {},
      el("strong", {}, OUTCOMES[latest] + (replay ? " on replay" : "")),
      el("span", {}, `Truth: ${truthName(truth)}`),
    ),
    Boolean(lesson.diagnosis) && el("p", {}, el("b", {}, "Diagnosis: "), lesson.diagnosis),
    Boolean(lesson.note) && el("p", { className: "rv-lesson-note" }, lesson.note),
    lesson.mark &&
      row(
        markButton("The teacher's mark", viewer, lesson.mark),
        markButton("Your mark", viewer, own.mark),
      ),
    replay && hint(`Replay: ${answerText(replay)}. Your score keeps the first read.`),
    hint(`CO-RADS ${positive_from} or more counts as COVID.`),
  );
}

export const runningScore = ({ resident: { overall } }) =>
  overall.total ? `${overall.right} of ${overall.total} right` : "";

export function finalScore({ resident, model, model_undecided, to_replay }, onReplay) {
  const line = (name, { sensitivity, specificity, overall }) => [
    name,
    ...[sensitivity, specificity, overall].map(countText),
  ];
  const columns = ["", "Sensitivity", "Specificity", "All cases"];
  const misses = to_replay.length === 1 ? "your miss" : `your ${to_replay.length} misses`;
  return card(
    "Your result",
    table("Your result", columns, [line("You", resident), line("The model", model)]),
    model_undecided > 0 &&
      hint(`The model gave no verdict on ${counted(model_undecided, "case")}, counted as wrong.`),
    onReplay &&
      to_replay.length > 0 &&
      row(button(`Replay ${misses}`, onReplay, { kind: "primary" })),
  );
}
