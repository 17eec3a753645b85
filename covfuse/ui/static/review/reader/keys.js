// A whole read from the keyboard. What is not listed here goes to the viewer.

import { el } from "../../dom.js";
import { table } from "../parts.js";

const KEYS = {
  v: ({ form }) => form?.ratings[0]?.[1].focus(),
  a: ({ form }) => form?.rsna.focus(),
  t: ({ form }) => form?.lobes[0]?.focus(),
  n: ({ form }) => form?.note.focus(),
  s: (reading) => reading.skip(),
  f: (reading) => reading.flag(),
  c: (reading) => reading.correct(),
  "<": (reading) => reading.step(-1),
  ">": (reading) => reading.step(1),
  "?": () => document.querySelector(".rv-keys").toggleAttribute("open"),
};

const HELP = [
  ["0 to 5, then a number", "CO-RADS, then the likelihood"],
  ["V, then 1 to 5 twice", "Rate the two maps"],
  ["Enter", "Lock the read (Ctrl + Enter in the note)"],
  ["A, T, N", "RSNA category, lobar severity, note"],
  ["X", "Mark the centre of the view; zoom with + and pan with Alt + arrows"],
  ["Esc", "Back to the image"],
  ["S, F, C", "Skip, flag, correct"],
  ["<, >", "Previous case, next case"],
];

export const keysHelp = () =>
  el(
    "details",
    { className: "rv-keys" },
    el("summary", {}, "Keys for reading"),
    table("Keys", ["Key", "Does"], HELP),
  );

export function listenToKeys(page, reading, signal) {
  const onKey = (event) => {
    const isHere = event.target === document.body || page.contains(event.target);
    if (isHere && page.checkVisibility() && !event.defaultPrevented && !event.isComposing) {
      handle(event, reading);
    }
  };
  document.addEventListener("keydown", onKey, { signal });
}

function handle(event, reading) {
  const { key, target } = event;
  const { form, viewer } = reading;
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "Escape") return viewer.focus();
  if (key === "Enter") {
    if (!isCommand && target.matches("textarea, button, a, summary")) return;
    event.preventDefault();
    // A key held down must not lock the next read too.
    return event.repeat || reading.submit();
  }
  if (isCommand) return;
  const isScore = target === form?.score;
  if (!isScore && target.matches("textarea, select, input[type=text]")) return;
  const action = !event.altKey && KEYS[key.toLowerCase()];
  if (action) {
    event.preventDefault();
    if (!event.repeat) action(reading);
  } else if (!isScore) {
    form?.corads.takeDigit(event);
    viewer.handleKey(event);
  } else if (/^(\p{L}|[ +=[\]-]|Arrow(Up|Down)|Page.*)$/u.test(key)) {
    // These mean nothing in a number, and a reader expects to go on scrolling.
    viewer.stage.dispatchEvent(new KeyboardEvent("keydown", event));
    event.preventDefault();
  }
}
