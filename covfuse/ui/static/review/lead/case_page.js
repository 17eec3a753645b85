// One case with every reader's answer, beside a form: a consensus read, or the teacher's lesson.

import { el, replace } from "../../dom.js";
import { remembered } from "../../remembered.js";
import { middle } from "../../viewer/stack.js";
import { Viewer } from "../../viewer/viewer.js";
import { Choice } from "../choice.js";
import { Keyboard } from "../keyboard.js";
import { sessionOf } from "../link.js";
import { markButton, markControls } from "../marks.js";
import { modelPanel } from "../model_result.js";
import { Actions, button, card, field, hint, row, table } from "../parts.js";
import { answerText, CORADS, phaseName, truthName } from "../words.js";

/** The cases that the results last listed, in their order. */
export const caseQueue = (lead) => remembered(`review queue ${sessionOf(lead.key)}`);

/** What the lead has entered for a case and not saved. */
export const unsaved = (lead, number) =>
  remembered(`review unsaved ${sessionOf(lead.key)} ${number}`);

export async function caseSection(body, lead, wanted) {
  const isTeaching = lead.session.mode === "teaching";
  const path = `cases/${Number(wanted) || 0}`;
  const item = await lead.results.get(path);
  const stored = isTeaching ? await lead.results.get(`${path}/lesson`) : item.consensus;
  if (lead.signal.aborted) return;
  const stage = el("div", { className: "rv-stage" });
  const viewer = new Viewer(stage, isTeaching ? { extraTool: "mark" } : {});
  const stack = lead.routes.stack(item);
  lead.signal.addEventListener("abort", () => {
    stack.close();
    viewer.stopCine();
  });
  viewer.show(stack, middle(item.slices));

  const actions = new Actions();
  const revealed = el("div");
  const reveal = async () => {
    const { model, truth, source } = await lead.results.post(`${path}/reveal`);
    const more = [el("p", {}, `Truth: ${truthName(truth)}`), hint(`From ${source}`)];
    replace(revealed, modelPanel(model, viewer, more));
    if (model.has_maps) lead.results.showMaps(stack, item.number);
    viewer.focus({ focusVisible: false });
  };
  const draft = unsaved(lead, item.number);
  const status = el("p", { role: "status", className: "cf-muted" });
  const onChange = () => {
    draft.value = form.values();
    status.textContent = "Not saved yet. Next case and Back to the results save it too.";
  };
  const form = (isTeaching ? lessonForm : consensusForm)(draft.value ?? stored, viewer, onChange);
  const save = async () => {
    const values = form.values();
    if (values.corads === null) throw new Error("Choose a CO-RADS category.");
    await lead.results.post(`${path}/${form.route}`, values);
    // Whatever was changed meanwhile is still unsaved.
    if (JSON.stringify(values) !== JSON.stringify(form.values())) return;
    draft.value = null;
    status.textContent = form.savedText(values);
  };
  const run = async (action) => {
    const succeeded = await actions.run(action);
    keyboard?.resume(succeeded ? "same case" : "failed");
  };
  const submit = () => run(save);
  const commands = { n: () => form.note.focus() };
  const keyboard =
    form.keyed &&
    new Keyboard(body, { viewer, actions, submit, form: form.keyed }, commands, lead.signal);
  const link = (label, ...to) => {
    const href = lead.hash(...to);
    const onclick = (event) => {
      if (!draft.value) return;
      event.preventDefault();
      actions.run(() => save().then(() => location.assign(href)), "leave");
    };
    return el("a", { className: "cf-button", href, onclick }, label);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const queue = caseQueue(lead).value ?? [];
  const next = queue[queue.indexOf(item.number) + 1];
  replace(
    revealed,
    button("Show the model and the truth", () => run(reveal)),
    hint("The audit trail notes it."),
  );
  const side = card(
    item.name,
    el(
      "form",
      { className: "rv-read", onsubmit, oninput: onChange },
      form.fields,
      row(button(form.action, null, { type: "submit", kind: "primary" })),
    ),
    status,
    actions.element,
    row(link("Back to the results", "results"), next && link("Next case", "case", next)),
    revealed,
  );
  stage.append(answers(item, lead.session.mode, isTeaching ? null : viewer));
  replace(body, el("div", { className: "rv-workspace" }, stage, side), keyboard?.notice);
  if (draft.value) onChange();
  else if (item.consensus) status.textContent = form.savedText(stored);
  viewer.focus({ focusVisible: false });
  if (isTeaching) await actions.run(reveal, "reveal");
}

function consensusForm(values, _viewer, onChange) {
  const corads = new Choice("Consensus CO-RADS", CORADS, { value: values?.corads, key: "0–5" });
  const note = el("input", { type: "text", maxLength: 5000, value: values?.note ?? "" });
  const enter = (digit) => {
    if (!corads.pick(digit)) return "CO-RADS runs from 0 to 5.";
    onChange();
    return null;
  };
  return {
    route: "consensus",
    action: "Save the consensus",
    fields: [corads.element, field("Note", note)],
    note,
    keyed: { enter, advanceFrom: () => false },
    values: () => ({ corads: corads.value, note: note.value }),
    savedText: (saved) => `Saved: CO-RADS ${saved.corads}.`,
  };
}

function lessonForm(values, viewer, onChange) {
  const diagnosis = el("input", { type: "text", maxLength: 5000, value: values.diagnosis });
  const note = el("textarea", { rows: 4, maxLength: 5000, value: values.note });
  const markLine = el("div", { className: "cf-row" });
  const setMark = (mark) => {
    viewer.mark = mark;
    const remove = () => {
      setMark(null);
      onChange();
    };
    replace(markLine, markControls(viewer, mark, remove));
  };
  viewer.addEventListener("mark", () => {
    setMark(viewer.mark);
    onChange();
  });
  viewer.setTool("mark");
  if (values.mark) viewer.goTo(values.mark.slice);
  setMark(values.mark);
  return {
    route: "lesson",
    action: "Save the lesson",
    fields: [
      hint("Residents see this once they have locked their read."),
      field("Diagnosis", diagnosis),
      field("Teaching note", note),
      markLine,
    ],
    note,
    keyed: null,
    values: () => ({ diagnosis: diagnosis.value, note: note.value, mark: viewer.mark }),
    savedText: () => "Saved.",
  };
}

/** Without a viewer, marks are not offered: the teacher's own mark is the one on show. */
function answers({ reads, flags }, mode, viewer) {
  const columns = ["Reader", "Read", "Answer", "Note", viewer && "Mark"].filter(Boolean);
  const rows = reads.map(({ reader, phase, answer }) =>
    [
      reader,
      phaseName(mode, phase),
      answerText(answer),
      answer.note,
      markButton("Show", viewer, answer.mark, { ariaLabel: `Show the mark of ${reader}` }),
    ].slice(0, columns.length),
  );
  return card(
    "The readers' answers",
    rows.length ? table("The readers' answers", columns, rows) : hint("Nobody has read this case."),
    flags.map(({ reader, flag }) => el("p", {}, `Flagged by ${reader}: ${flag}`)),
  );
}
