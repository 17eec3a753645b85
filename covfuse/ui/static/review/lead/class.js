// A teaching session's results: the cases that the class gets wrong, and each resident's score.

import { el, replace } from "../../dom.js";
import { Actions, card, hint, table } from "../parts.js";
import { countText, truthName } from "../words.js";
import { caseQueue, unsaved } from "./case_page.js";
import { caseLink, resultsBar } from "./results.js";

const EXPORTS = { "reads.csv": "Reads (CSV)", "cases.csv": "Case key (CSV)" };

export async function classSection(body, lead) {
  const actions = new Actions();
  const content = el("div", { className: "rv-section", id: "review-results" });
  const load = async () => {
    const { positive_from, cases, residents } = await lead.results.get("class");
    caseQueue(lead).value = cases.map(({ number }) => number);
    replace(content, casesCard(lead, cases), residentsCard(residents));
    return positive_from;
  };
  const bar = resultsBar(lead, actions, load, EXPORTS);
  replace(body, bar.element, content);
  await bar.refresh();
}

function casesCard(lead, cases) {
  const rows = cases.map(({ number, truth, verdict, lesson, count, flags }) => [
    caseLink(lead, number),
    countText({ right: count.total - count.right, total: count.total }),
    truthName(truth),
    lesson.diagnosis,
    verdict,
    unsaved(lead, number).value
      ? "Not saved yet"
      : [lesson.note && "Note", lesson.mark && "Mark"].filter(Boolean).join(", ") || "None yet",
    flags.join(" · "),
  ]);
  const columns = ["Case", "Wrong", "Truth", "Diagnosis", "The model", "Lesson", "Flags"];
  return card(
    "Cases, the most missed first",
    hint("Open a case to write its lesson and to see the residents' answers."),
    table("Cases", columns, rows),
  );
}

function residentsCard(residents) {
  const rows = residents.map(({ name, tally, to_replay }) => [
    name,
    ...[tally.overall, tally.sensitivity, tally.specificity].map(countText),
    String(to_replay),
  ]);
  const columns = ["Resident", "Right", "Sensitivity", "Specificity", "Misses left to replay"];
  return card(
    "Residents",
    rows.length ? table("Residents", columns, rows) : hint("Nothing is read yet."),
    hint("Residents are shown the truth as they go, so these are no measure of blinded accuracy."),
  );
}
