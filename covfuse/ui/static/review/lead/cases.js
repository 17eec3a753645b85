// Shows the lead each case as readers will see it, to crop or blank burned-in text.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { middle } from "../../viewer/stack.js";
import { Viewer } from "../../viewer/viewer.js";
import { ask } from "../dialog.js";
import { button, card, checkbox, field, hint, row } from "../parts.js";
import { ContactSheet } from "./contact_sheet.js";

const SIDES = { left: "Left", top: "Top", right: "Right", bottom: "Bottom" };
const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };
const REDACTIONS = {
  crop: ["Crop to the box", "Everything outside the box"],
  blank: ["Blank the box", "Everything inside the box"],
};

export function casesSection(body, lead) {
  const stage = el("div", { className: "rv-stage" });
  const viewer = new Viewer(stage, { extraTool: "crop" });
  const sheet = new ContactSheet(lead, open);
  const title = el("div", { className: "rv-case" });
  const [toAll, toAllText] = [el("input", { type: "checkbox" }), el("span")];
  const sides = Object.fromEntries(
    Object.keys(SIDES).map((side) => [
      side,
      el("input", { type: "number", min: 0, max: 100, step: "any", oninput: typeBox }),
    ]),
  );
  const buttons = Object.entries(REDACTIONS).map(([how, [label]]) =>
    button(label, () => redact(how)),
  );
  let shown, stack;

  function open(item) {
    stack?.close();
    [shown, stack] = [item, lead.routes.stack(item)];
    viewer.show(stack, middle(item.slices));
    viewer.setTool("crop");
    sheet.setCurrent(item);
    const size = `${item.columns} × ${item.rows}`;
    replace(
      title,
      el("h3", {}, item.name),
      hint(`${size}, ${counted(item.slices, "slice")}`),
      button("Remove", remove, { kind: "small danger", ariaLabel: `Remove ${item.name}` }),
    );
    const alike = sameSize().length;
    toAllText.textContent = `Apply to all ${alike} cases of this size`;
    toAll.checked = false;
    toAll.parentElement.hidden = alike === 1;
    showBox();
  }

  const sameSize = () =>
    lead.session.cases.filter((c) => c.rows === shown.rows && c.columns === shown.columns);

  function showBox() {
    for (const [side, input] of Object.entries(sides)) {
      input.value = Math.round(1000 * (viewer.crop ?? WHOLE)[side]) / 10;
    }
    for (const control of buttons) control.disabled = !viewer.crop;
  }

  function typeBox() {
    const box = Object.fromEntries(
      Object.entries(sides).map(([side, input]) => [side, input.valueAsNumber / 100]),
    );
    const isBox =
      box.left >= 0 &&
      box.left < box.right &&
      box.right <= 1 &&
      box.top >= 0 &&
      box.top < box.bottom &&
      box.bottom <= 1;
    viewer.crop = isBox ? box : null;
    for (const control of buttons) control.disabled = !isBox;
  }

  function update(session) {
    lead.session = session;
    sheet.show(session.cases);
    open(session.cases.find(({ number }) => number >= shown?.number) ?? session.cases[0]);
  }

  function redact(how) {
    const [confirm, what] = REDACTIONS[how];
    const where = toAll.checked ? counted(sameSize().length, "case") : shown.name;
    const request = {
      how,
      box: viewer.crop,
      revision: shown.revision,
      all_of_this_size: toAll.checked,
    };
    ask({
      title: `${confirm}?`,
      text: `${what} is erased from every slice of ${where}. This can't be undone.`,
      confirm,
      danger: true,
      act: async () => update(await lead.routes.post(`cases/${shown.number}/redactions`, request)),
    });
  }

  const remove = () =>
    ask({
      title: `Remove ${shown.name}?`,
      text: "Its images are erased from the session. A case that has been read can't be removed.",
      confirm: "Remove the case",
      danger: true,
      act: async () => update(await lead.routes.delete(`cases/${shown.number}`)),
    });

  viewer.addEventListener("crop", showBox);
  lead.signal.addEventListener("abort", () => {
    stack.close();
    viewer.stopCine();
  });
  const tools = card(
    null,
    title,
    hint(
      "Readers see just this. If it shows a name or a hint of the answer, drag a box, or type its edges in percent. Do it before you send the links.",
    ),
    el(
      "div",
      { className: "rv-box" },
      Object.entries(SIDES).map(([side, label]) => field(label, sides[side])),
    ),
    checkbox(toAllText, toAll),
    row(buttons),
    sheet.element,
  );
  replace(body, el("div", { className: "rv-workspace wide-side" }, stage, tools));
  update(lead.session);
}
