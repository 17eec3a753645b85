// The links, the readers' progress, the truth, and keeping or deleting the session.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { address } from "../link.js";
import { Actions, button, card, fileButton, hint, row } from "../parts.js";
import { TABLE_TYPES } from "../setup/picker.js";
import { ownReading, readingLink } from "./blind.js";
import { copyable } from "./copyable.js";
import { readersCard } from "./readers.js";

export function overviewSection(body, lead) {
  const own = ownReading(lead.session);
  replace(
    body,
    card(
      "Your link",
      hint(
        "Bookmark this page or keep this link: it is the way back to the session. It opens every answer, so give it to no reader.",
      ),
      copyable("The lead's link", address("lead", lead.key)),
      row(
        own && readingLink(own),
        el(
          "a",
          { className: `cf-button ${own ? "" : "primary"}`, href: lead.hash("cases") },
          "Check the cases for burned-in text",
        ),
      ),
    ),
    readersCard(lead),
    el("div", { className: "rv-columns" }, truthCard(lead), keepingCard(lead)),
  );
}

function list(summary, lines, open = false) {
  if (!lines.length) return null;
  const items = el(
    "ul",
    { tabIndex: 0 },
    lines.map((line) => el("li", {}, line)),
  );
  return el("details", { className: "rv-list", open }, el("summary", {}, summary), items);
}

function truthCard(lead) {
  const [actions, state] = [
    new Actions(),
    el("div", { className: "rv-stack", id: "review-truth-state" }),
  ];
  const draw = () => {
    const { cases, with_truth, without_truth, truth_notes, upload_notes } = lead.session;
    const known = `The truth is known for ${with_truth} of ${counted(cases.length, "case")}.`;
    replace(
      state,
      el(
        "p",
        {},
        with_truth
          ? known
          : "No truth is known. You will get agreement and times, but no accuracy.",
      ),
      list(`${counted(truth_notes.length, "note")} on the truth`, truth_notes, true),
      list(`${counted(without_truth.length, "case")} without truth`, without_truth),
      list(
        `Left out of the upload: ${upload_notes.length}`,
        upload_notes,
        upload_notes.length <= 5,
      ),
    );
  };
  const update = (files) =>
    actions.run(async () => {
      lead.session = await lead.routes.upload("truth", files);
      draw();
    });
  draw();
  const choose = fileButton("Add or correct the truth", update, {
    id: "review-new-truth",
    accept: TABLE_TYPES,
  });
  return card("Cases and truth", state, actions.element, row(choose));
}

function keepingCard(lead) {
  const actions = new Actions();
  const remove = () =>
    ask({
      title: `Delete “${lead.session.name}”?`,
      text: "Its images, reads and audit trail are erased, and every link stops working. This can't be undone.",
      confirm: "Delete the session",
      danger: true,
      act: async () => {
        await lead.routes.delete("session");
        location.replace("#review");
      },
    });
  return card(
    "Keep or delete",
    hint(
      "The archive is one file with the images, file names, truth, model results, reads and audit trail. Importing it makes new links.",
    ),
    actions.element,
    row(
      button("Save the archive", () => actions.run(() => lead.routes.download("archive"))),
      el("a", { className: "cf-button", href: "#review" }, "Make another session"),
      button("Delete the session", remove, { kind: "danger" }),
    ),
  );
}
