// One case with every reader's answer, for a consensus read.

import { el, replace } from "../../dom.js";
import { middle } from "../../viewer/stack.js";
import { Viewer } from "../../viewer/viewer.js";
import { Choice } from "../choice.js";
import { modelPanel } from "../model_result.js";
import { Actions, button, card, field, hint, row, table } from "../parts.js";
import { answerText, CORADS, phaseName } from "../words.js";
import { nextToSettle } from "./results.js";

const TRUTH = { true: "COVID", false: "non-COVID", null: "not known" };

export async function consensusSection(body, lead, wanted) {
  const path = `cases/${Number(wanted) || 0}`;
  const item = await lead.results.get(path);
  if (lead.signal.aborted) return;
  const stage = el("div", { className: "rv-stage" });
  const [viewer, stack] = [new Viewer(stage), lead.routes.stack(item)];
  const actions = new Actions();
  lead.signal.addEventListener("abort", () => {
    stack.close();
    viewer.stopCine();
  });

  const revealed = el("div", { className: "rv-model-slot" });
  const reveal = async () => {
    const { model, truth, source } = await lead.results.post(`${path}/reveal`);
    replace(
      revealed,
      modelPanel(model, viewer, el("p", {}, `Truth: ${TRUTH[truth]}`), hint(`From ${source}`)),
    );
    if (model.has_maps) lead.results.showMaps(stack, item.number);
    viewer.focus({ focusVisible: false });
  };
  replace(
    revealed,
    row(
      button("Show the model and the truth", () => actions.run(reveal)),
      hint("The audit trail notes it."),
    ),
  );
  stage.append(revealed, answers(item, lead.session.mode, viewer));

  const corads = new Choice("Consensus CO-RADS", CORADS, {
    value: item.consensus?.corads,
    key: "0–5",
  });
  const note = el("input", { type: "text", maxLength: 5000, value: item.consensus?.note ?? "" });
  const saved = el("p", { role: "status", className: "cf-muted" });
  const showSaved = ({ consensus }) =>
    (saved.textContent = consensus ? `Saved: CO-RADS ${consensus.corads}.` : "");
  const onsubmit = (event) => {
    event.preventDefault();
    actions.run(async () => {
      if (corads.value === null) throw new Error("Choose a CO-RADS category.");
      showSaved(
        await lead.results.post(`${path}/consensus`, { corads: corads.value, note: note.value }),
      );
    });
  };
  const form = el(
    "form",
    { className: "rv-read", onsubmit },
    corads.element,
    field("Note", note),
    row(button("Save the consensus", null, { type: "submit", kind: "primary", key: "Enter" })),
  );
  viewer.stage.addEventListener("keydown", (event) => {
    corads.takeDigit(event);
    if (event.key === "Enter") form.requestSubmit();
  });
  const next = nextToSettle(lead, item.number);
  const link = (label, ...to) => el("a", { className: "cf-button", href: lead.hash(...to) }, label);
  const side = card(
    item.name,
    form,
    saved,
    actions.element,
    row(link("Back to the results", "results"), next && link("Next case", "consensus", next)),
  );
  replace(body, el("div", { className: "rv-workspace" }, stage, side));
  showSaved(item);
  viewer.show(stack, middle(item.slices));
  viewer.focus({ focusVisible: false });
}

function answers({ reads, flags }, mode, viewer) {
  const showMark = (mark) => () => {
    viewer.mark = mark;
    viewer.goTo(mark.slice);
  };
  const rows = reads.map(({ reader, phase, answer }) => [
    reader,
    phaseName(mode, phase),
    answerText(answer),
    answer.note,
    answer.mark &&
      button("Show", showMark(answer.mark), {
        kind: "small",
        ariaLabel: `Show the mark of ${reader}`,
      }),
  ]);
  return card(
    "The readers' answers",
    rows.length
      ? table("The readers' answers", ["Reader", "Read", "Answer", "Note", "Mark"], rows)
      : hint("Nobody has read this case."),
    flags.map(({ reader, flag }) => el("p", {}, `Flagged by ${reader}: ${flag}`)),
  );
}
