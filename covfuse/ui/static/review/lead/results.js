// The statistics, the cases to settle and the exports.

import { el, replace } from "../../dom.js";
import { Actions, button, card, field, hint, row, table } from "../parts.js";
import { caseName, phaseName } from "../words.js";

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
  const cutOff = el(
    "select",
    {},
    [2, 3, 4, 5].map((value) =>
      el("option", { value }, `CO-RADS ${value}${value < 5 ? " or more" : ""}`),
    ),
  );

  async function load() {
    const summary = await lead.results.get("summary");
    const plots = el("div", { className: "rv-plots" });
    cutOff.value = summary.positive_from;
    rememberQueue(lead, summary);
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
  }

  cutOff.onchange = async () => {
    cutOff.disabled = true;
    await actions.run(async () => {
      await lead.results.post("cut-off", { positive_from: Number(cutOff.value) });
      await load();
    });
    cutOff.disabled = false;
    cutOff.focus();
  };
  const toDisagreements = button("Go to the disagreements", () =>
    content.querySelector("#review-disagreements")?.focus(),
  );
  const saving = new Actions();
  const save = ([name, label]) =>
    button(label, () => saving.run(() => lead.results.download(`exports/${name}`)));
  replace(
    body,
    card(
      null,
      el(
        "div",
        { className: "rv-results-bar" },
        row(
          field("Positive is", cutOff),
          button("Refresh", () => actions.run(load)),
          toDisagreements,
        ),
        el(
          "div",
          { className: "cf-row", role: "group", ariaLabel: "Export" },
          Object.entries(EXPORTS).map(save),
        ),
      ),
      actions.element,
      saving.element,
    ),
    content,
  );
  await actions.run(load);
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

const opener = (lead, number) =>
  el("a", { href: lead.hash("consensus", number) }, caseName(number));

const settled = (corads) => (corads === null ? "None yet" : `CO-RADS ${corads}`);

function disagreements(lead, found) {
  const rows = found.map(({ number, phase, corads, against, consensus }) => [
    opener(lead, number),
    phaseName(lead.session.mode, phase),
    corads.map(([reader, grade]) => `${reader}: ${grade}`).join(" · "),
    against.map((party) => AGAINST[party]).join(" and "),
    settled(consensus),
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
    opener(lead, number),
    flags.join(" · "),
    settled(consensus),
  ]);
  return card("Flagged cases", table("Flagged cases", ["Case", "Flags", "Consensus"], rows));
}

const queueName = ({ key }) => `review disagreements ${key}`;

function rememberQueue(lead, summary) {
  const numbers = new Set(
    [...summary.disagreements, ...summary.flagged].map(({ number }) => number),
  );
  sessionStorage.setItem(queueName(lead), JSON.stringify([...numbers]));
}

/** The case after this one among those that the results last listed. */
export function nextToSettle(lead, number) {
  const queue = JSON.parse(sessionStorage.getItem(queueName(lead))) ?? [];
  return queue[queue.indexOf(number) + 1];
}
