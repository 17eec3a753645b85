// The links, the readers' progress, the truth, and keeping or deleting the session.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { address } from "../link.js";
import { Actions, button, card, hint, row } from "../parts.js";
import { ownReading, readingLink } from "./blind.js";
import { copyable } from "./copyable.js";
import { readersCard, replaceOwnLinks } from "./readers.js";
import { noteList, truthCard } from "./truth.js";

export function overviewSection(body, lead) {
  const own = ownReading(lead.session);
  const { mode, grouping_notes } = lead.session;
  const link = (label, to, kind = "") =>
    el("a", { className: `cf-button ${kind}`, href: lead.hash(to) }, label);
  replace(
    body,
    grouping_notes.length > 0 && groupingNotice(grouping_notes),
    card(
      "Your link",
      hint(
        "Bookmark this page or keep this link: it is the way back to the session. It opens every answer, so give it to no reader.",
      ),
      el(
        "div",
        { className: "rv-own-link" },
        copyable("The lead's link", address("lead", lead.key)),
        button("Replace", () => replaceOwnLinks(lead), {
          kind: "small",
          ariaLabel: "Replace the lead's link",
        }),
      ),
      row(
        own && readingLink(own),
        link("Check the cases for burned-in text", "cases", own ? "" : "primary"),
        mode === "teaching" && !own && link("Write the lessons", "results"),
      ),
    ),
    readersCard(lead),
    el("div", { className: "rv-columns" }, truthCard(lead), keepingCard(lead)),
  );
}

const groupingNotice = (notes) =>
  el(
    "div",
    { className: "cf-notice", id: "review-grouping" },
    noteList(`Pictures were joined into ${counted(notes.length, "case")}`, notes, true),
    el(
      "p",
      {},
      "If they are separate cases, make the session again and say so under Numbered pictures.",
    ),
  );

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
