// Dialogs: to ask before something that can't be undone or for a line of text, and to show help.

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
  const submit = button(confirm, null, { type: "submit", kind: danger ? "danger" : "primary" });
  const dialog = open(
    title,
    onsubmit,
    el("p", {}, text),
    fields,
    actions.element,
    row(cancel, submit),
  );
}

export function tell(title, content) {
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
  };
  const close = button("Close", null, { type: "submit", autofocus: true });
  const dialog = open(title, onsubmit, content, row(close));
}

function open(title, onsubmit, ...content) {
  const dialog = el(
    "dialog",
    { className: "rv-dialog", ariaLabel: title, onclose: () => dialog.remove() },
    el("form", { onsubmit }, el("h3", {}, title), content),
  );
  document.querySelector(".rv").append(dialog);
  dialog.showModal();
  return dialog;
}
