// Keeps a lead who also reads away from the answers, as the server does.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { ask } from "../dialog.js";
import { hashOf } from "../link.js";
import { Actions, button, card, row } from "../parts.js";

export const ownReading = ({ readers }) => readers.find((r) => r.is_lead && !r.has_ended);

export const readingLink = (own) =>
  el(
    "a",
    { className: "cf-button primary", href: hashOf("read", own.key) },
    own.done ? "Go on reading" : "Start reading",
  );

export const behindBlind =
  (section) =>
  (body, lead, ...rest) => {
    const own = ownReading(lead.session);
    if (!own) return section(body, lead, ...rest);
    const left = lead.session.cases.length - own.done;
    const actions = new Actions();
    const end = async () => {
      lead.session = await lead.routes.post("own-reading/end");
      await section(body, lead, ...rest);
    };
    const endEarly = () =>
      ask({
        title: "End your reading?",
        text: `You will not be able to read the ${counted(left, "case")} that you have left, or to correct a read.`,
        confirm: "End my reading",
        danger: true,
        act: end,
      });
    replace(
      body,
      card(
        left ? "You are still blinded" : "You have read every case",
        el(
          "p",
          {},
          "This page shows the truth, the model and the other readers' answers. Opening it ends your own reading, corrections included.",
        ),
        actions.element,
        left
          ? row(readingLink(own), button("End my reading", endEarly))
          : row(button("End my reading and open it", () => actions.run(end), { kind: "primary" })),
      ),
    );
  };
