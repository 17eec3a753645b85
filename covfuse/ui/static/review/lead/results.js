// The statistics, the cases to settle and the exports.

import { el, replace } from "../../dom.js";
import { Actions, button, card, field, hint, row, table } from "../parts.js";
import { caseName, phaseName } from "../words.js";
import { caseQueue, unsaved } from "./case_page.js";

const EXPORTS = {
  "report.pdf": "PDF report",
  "reads.csv": "Reads (CSV)",
  "reads.imrmc": "iMRMC input",
  "labels.zip": "Labels for training",
  "cases.csv": "Case key (CSV)",
};
const AGAINST = { readers: "each other", truth: "the truth", model: "the model" };

export async function resultsSection(body, lead) {
  const actions = new Actions();
  const content = el(
    "div",
    { className: "rv-section", id: "review-results" },
    hint("Working out the statistics…"),
  );
  async function load() {
    const summary = await lead.results.get("summary");
    const plots = el("div", { className: "rv-plots" });
    const listed = [...summary.disagreements, ...summary.flagged].map(({ number }) => number);
    caseQueue(lead).value = [...new Set(listed)];
    replace(
      content,
      el("div", { className: "rv-tables" }, summary.tables.map(statistics)),
      plots,
      disagreements(lead, summary.disagreements),
      summary.flagged.length > 0 && flagged(lead, summary.flagged),
    );
    // The tables can be read, and the page used, while the plots are drawn.
    lead.results.get("plots").then(
      (drawn) => replace(plots, drawn.map(plot)),
      (error) => actions.say(error.message),
    );
    return summary.positive_from;
  }

  const toDisagreements = button("Go to the disagreements", () =>
    content.querySelector("#review-disagreements")?.focus(),
  );
  const bar = resultsBar(lead, actions, load, EXPORTS, toDisagreements);
  replace(body, bar.element, content);
  await bar.refresh();
}

/** The cut-off and the exports. `load` draws the results, and resolves to the stored cut-off. */
export function resultsBar(lead, actions, load, exports, ...more) {
  const option = (value) =>
    el("option", { value }, `CO-RADS ${value}${value < 5 ? " or more" : ""}`);
  const cutOff = el("select", {}, [2, 3, 4, 5].map(option));
  let stored = "";
  const refresh = (first = async () => {}) =>
    actions.run(async () => {
      const hadFocus = document.activeElement === cutOff;
      cutOff.disabled = true;
      try {
        await first();
        stored = await load();
      } finally {
        Object.assign(cutOff, { value: stored, disabled: false });
        if (hadFocus) cutOff.focus();
      }
    });
  cutOff.onchange = () =>
    refresh(() => lead.results.post("cut-off", { positive_from: Number(cutOff.value) }));
  const save = ([name, label]) =>
    button(label, () => actions.run(() => lead.results.download(`exports/${name}`), name));
  const element = card(
    null,
    el(
      "div",
      { className: "rv-results-bar" },
      row(
        field("Positive is", cutOff),
        button("Refresh", () => refresh()),
        more,
      ),
      el(
        "div",
        { className: "cf-row", role: "group", ariaLabel: "Export" },
        Object.entries(exports).map(save),
      ),
    ),
    actions.element,
  );
  return { element, refresh };
}

/** Keeps an interval, and a CO-RADS category, on one line. */
const unbroken = (cells) =>
  cells.map((cell) =>
    cell.replace(" to ", "\u00a0to\u00a0").replace("CO-RADS ", "CO-\u2060RADS\u00a0"),
  );

const statistics = ({ title, columns, rows, note }) =>
  card(
    title,
    rows.length > 0 && table(title, unbroken(columns), rows.map(unbroken)),
    note ? hint(note) : null,
  );

const plot = ({ title, description, src }) =>
  card(title, el("img", { src, alt: description }), hint(description));

export const caseLink = (lead, number) =>
  el("a", { href: lead.hash("case", number) }, caseName(number));

function settled(lead, number, corads) {
  const stored = corads === null ? "None yet" : `CO-RADS ${corads}`;
  return unsaved(lead, number).value ? `${stored}; your change is not saved` : stored;
}

function disagreements(lead, found) {
  const rows = found.map(({ number, phase, corads, against, consensus }) => [
    caseLink(lead, number),
    phaseName(lead.session.mode, phase),
    corads.map(([reader, grade]) => `${reader}: ${grade}`).join(" · "),
    against.map((party) => AGAINST[party]).join(" and "),
    settled(lead, number, consensus),
  ]);
  return card(
    null,
    el("h3", { id: "review-disagreements", tabIndex: -1 }, "Disagreements"),
    rows.length > 0 &&
      table("Disagreements", ["Case", "Read", "CO-RADS", "Readers differ from", "Consensus"], rows),
    hint(
      rows.length
        ? "The widest come first. Open a case to give it a consensus read."
        : "There are none.",
    ),
  );
}

function flagged(lead, found) {
  const rows = found.map(({ number, flags, consensus }) => [
    caseLink(lead, number),
    flags.join(" · "),
    settled(lead, number, consensus),
  ]);
  return card("Flagged cases", table("Flagged cases", ["Case", "Flags", "Consensus"], rows));
}
