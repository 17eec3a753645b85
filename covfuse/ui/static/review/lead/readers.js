// Each reader's private link and progress.

import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { address } from "../link.js";
import { Actions, button, card, hint } from "../parts.js";
import { copyable } from "./copyable.js";

const REFRESH_MS = 15_000;
const LOCAL_HOST = /^(localhost|127\.|\[::1\])/;

export function readersCard(lead) {
  const [actions, list] = [new Actions(), el("ul", { className: "rv-readers" })];
  const show = (session) => {
    lead.session = session;
    replace(
      list,
      session.readers.map((reader) => line(reader, session.cases.length, () => renew(reader))),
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
