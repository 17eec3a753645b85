// What is known of the truth, and a later table with all that it changes.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { Actions, card, fileButton, row } from "../parts.js";
import { TABLE_TYPES } from "../setup/picker.js";

export function noteList(summary, lines, open = false) {
  if (!lines.length) return null;
  const items = lines.map((line) => el("li", {}, line));
  return el(
    "details",
    { className: "rv-list", open },
    el("summary", {}, summary),
    el("ul", { tabIndex: 0 }, items),
  );
}

function changeList(changes, title) {
  const line = ({ source, field, old, new: now }) =>
    `${source}: ${field} from ${old || "unknown"} to ${now || "unknown"}`;
  return noteList(`${title} ${counted(changes.length, "value")}`, changes.map(line), true);
}

export function truthCard(lead) {
  const actions = new Actions();
  const state = el("div", { className: "rv-stack", id: "review-truth-state" });
  const draw = (changes = null) => {
    const { cases, with_truth, without_truth, truth_notes, upload_notes } = lead.session;
    const known = with_truth
      ? `The truth is known for ${with_truth} of ${counted(cases.length, "case")}.`
      : "No truth is known. You will get agreement and times, but no accuracy.";
    replace(
      state,
      el("p", {}, known),
      changes &&
        (changeList(changes, "The table changed") ?? el("p", {}, "The table changed nothing.")),
      noteList(`${counted(truth_notes.length, "note")} on the truth`, truth_notes, true),
      noteList(`${counted(without_truth.length, "case")} without truth`, without_truth),
      noteList(`Left out of the upload: ${upload_notes.length}`, upload_notes, true),
    );
  };
  const send = async (files, overwrite) => {
    const { truth_update, ...session } = await lead.routes.upload(
      `truth?overwrite=${overwrite}`,
      files,
    );
    lead.session = session;
    if (truth_update.is_applied) return draw(truth_update.changes);
    ask({
      title: "Change what is stored?",
      text: "This table alters or removes values that the session holds. The results will follow.",
      fields: changeList(truth_update.changes, "It would change"),
      confirm: "Apply the table",
      act: () => send(files, true),
    });
  };
  draw();
  const choose = fileButton(
    "Add or correct the truth",
    (files) => actions.run(() => send(files, false)),
    { id: "review-new-truth", accept: TABLE_TYPES },
  );
  return card("Cases and truth", state, actions.element, row(choose));
}
