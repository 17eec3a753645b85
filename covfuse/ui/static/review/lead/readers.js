// Each reader's private link and progress.

import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { address, hashOf, Routes, sessionOf } from "../link.js";
import { Actions, button, card, checkbox, hint } from "../parts.js";
import { copyable } from "./copyable.js";

const REFRESH_MS = 15_000;
const LOCAL_HOST = /^(localhost|127\.|\[::1\])/;

/** The lead's link and the lead's reading link go together, since the second can lead to the first. */
export function replaceOwnLinks(lead) {
  // Chosen here, so that the page knows the new link even if the server's answer is lost.
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const secret = [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const key = `${sessionOf(lead.key)}-${secret}`;
  const readersToo = el("input", { type: "checkbox" });
  const { readers } = lead.session;
  const ownReading = readers.some((reader) => reader.is_lead)
    ? ", and so does your reading link"
    : "";
  ask({
    title: "Replace your link?",
    text: `The link that opens this page and every answer stops working${ownReading}. All reads stay. Bookmark the page that opens next.`,
    fields:
      readers.some((reader) => !reader.is_lead) &&
      checkbox("Replace the readers' links too, which the old link showed", readersToo),
    confirm: "Replace the link",
    act: async () => {
      await lead.routes
        .post("link", { secret, readers_too: readersToo.checked })
        .catch((error) =>
          new Routes("lead", key).get("session").catch(() => Promise.reject(error)),
        );
      location.replace(hashOf("lead", key));
    },
  });
}

export function readersCard(lead) {
  const [actions, list] = [new Actions(), el("ul", { className: "rv-readers" })];
  const show = (session) => {
    lead.session = session;
    replace(
      list,
      session.readers.map((reader) =>
        line(reader, session.cases.length, () =>
          reader.is_lead ? replaceOwnLinks(lead) : renew(reader),
        ),
      ),
    );
  };
  const renew = ({ number, name }) =>
    ask({
      title: `Replace the link of ${name}?`,
      text: "The old link stops working. Their reads stay, and the new link goes on from them.",
      confirm: "Replace the link",
      act: async () => show(await lead.routes.post(`readers/${number}/link`)),
    });
  const name = el("input", {
    type: "text",
    maxLength: 100,
    required: true,
    ariaLabel: "New reader's name",
    placeholder: "Name",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    actions.run(async () => {
      show(await lead.routes.post("readers", { name: name.value }));
      name.value = "";
    });
  };
  const refresh = async () => {
    if (document.hidden || list.contains(document.activeElement)) return;
    // While the server is away, the last progress stays on show.
    await lead.routes.get("session").then(show, () => {});
  };
  const timer = setInterval(refresh, REFRESH_MS);
  lead.signal.addEventListener("abort", () => clearInterval(timer));
  show(lead.session);
  return card(
    "Readers",
    hint(
      "Send each reader their own link. Whoever has it reads as them, on any device.",
      LOCAL_HOST.test(location.hostname) &&
        " These links work on this computer only. For other computers, start covfuse with --host and open this page by the computer's name.",
    ),
    list,
    actions.element,
    el(
      "form",
      { className: "rv-add", onsubmit },
      name,
      button("Add a reader", null, { type: "submit" }),
    ),
  );
}

function line({ name, key, done, skipped, is_lead, has_ended }, total, onRenew) {
  const state = [
    `${done} of ${total} read`,
    skipped && `${skipped} skipped`,
    has_ended && done < total && "ended",
  ];
  return el(
    "li",
    {},
    el("strong", {}, is_lead ? "You (Lead)" : name),
    el(
      "div",
      { className: "rv-progress" },
      el("progress", { max: total, value: done, ariaLabel: `Progress of ${name}` }),
      el("span", {}, state.filter(Boolean).join(", ")),
    ),
    copyable(`Reading link of ${name}`, address("read", key)),
    button("Replace", onRenew, { kind: "small", ariaLabel: `Replace the link of ${name}` }),
  );
}
