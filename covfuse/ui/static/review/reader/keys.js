// The commands of a reader's page, and the help that lists them.

import { tell } from "../dialog.js";
import { table } from "../parts.js";

const HELP = [
  ["0 to 5, then a number", "CO-RADS, then the likelihood"],
  ["V, then 1 to 5 twice", "Rate the two maps"],
  ["Enter", "Lock the read (Ctrl + Enter in the note)"],
  ["A, then T, I, A or N", "RSNA category: typical, indeterminate, atypical, negative"],
  ["T, then five digits", "Lobar severity"],
  ["N", "Note"],
  ["X", "Mark the centre of the view; zoom with + and pan with Alt + arrows"],
  ["Esc", "Back to the image, where a digit is CO-RADS"],
  ["S, F, C", "Skip, flag, correct"],
  ["<, >", "Previous case, next case"],
];

export const showKeys = () => tell("Keys for reading", table("Keys", ["Key", "Does"], HELP));

/** A command that can't be done also stops the keys that were meant to follow it. */
export function readingCommands(reading) {
  const digitsFor = (findField, why) => (keyboard) => {
    const field = reading.form && findField(reading.form);
    if (field) field.focus();
    else keyboard.ignoreDigits(why);
  };
  const orHalt = (command, why) => (keyboard) => command() || keyboard.halt(why);
  const textFor = (findField) =>
    orHalt(() => {
      if (reading.form) findField(reading.form).focus();
      return reading.form;
    }, "No read is due on this case.");
  return {
    v: digitsFor((form) => form.ratings[0], "This read has no maps to rate."),
    t: digitsFor((form) => form.lobes[0], "Lobar severity needs a whole series."),
    a: textFor((form) => form.rsna),
    n: textFor((form) => form.note),
    s: orHalt(() => reading.skip(), "There is no read to skip."),
    f: orHalt(() => reading.flag(), "Your reading has ended."),
    c: orHalt(() => reading.correct(), "This case has no read that can be corrected."),
    "<": () => reading.step(-1),
    ">": () => reading.step(1),
    "?": showKeys,
  };
}
