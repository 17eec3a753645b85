// Everything that was done in the session, the latest first.

import { el, replace } from "../../dom.js";
import { Actions, button, card, hint, row, table } from "../parts.js";
import { caseName } from "../words.js";

const COLUMNS = ["Time", "Who", "Did", "Case", "Detail"];

export async function auditSection(body, lead) {
  const { total, latest } = await lead.results.get("audit");
  const actions = new Actions();
  const rows = latest.map((event) => [
    new Date(event.at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }),
    event.who,
    event.action,
    event.case && caseName(event.case),
    event.detail,
  ]);
  const save = () => actions.run(() => lead.results.download("exports/audit.csv"));
  const shown =
    total > latest.length
      ? `The latest ${latest.length} of ${total.toLocaleString()} entries. `
      : "";
  replace(
    body,
    card(
      null,
      row(button("Save as CSV", save), hint(`${shown}No entry can be changed or removed.`)),
      actions.element,
      el("div", { className: "rv-audit" }, table("Audit trail", COLUMNS, rows)),
    ),
  );
}
