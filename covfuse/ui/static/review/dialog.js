// Asks before something that can't be undone, or for a line of text.

import { el } from "../dom.js";
import { Actions, button, row } from "./parts.js";

/** Stays open, with what was typed, until `act` succeeds or the user gives up. */
export function ask({ title, text, fields = null, confirm, danger = false, act }) {
  const actions = new Actions();
  const cancel = button("Cancel", () => dialog.close(), { autofocus: !fields });
  const onsubmit = (event) => {
    event.preventDefault();
    actions.run(async () => {
      await act();
      dialog.close();
    });
  };
  const dialog = el(
    "dialog",
    { className: "rv-dialog", ariaLabel: title, onclose: () => dialog.remove() },
    el(
      "form",
      { onsubmit },
      el("h3", {}, title),
      el("p", {}, text),
      fields,
      actions.element,
      row(cancel, button(confirm, null, { type: "submit", kind: danger ? "danger" : "primary" })),
    ),
  );
  document.querySelector(".rv").append(dialog);
  dialog.showModal();
}
