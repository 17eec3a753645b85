// What the model said about a case.

import { el } from "../dom.js";
import { button, hint, row } from "./parts.js";

export function modelPanel(result, viewer, ...more) {
  const { verdict, headline, percent, meaning, warnings, key_slices, slice_p_covid } = result;
  const keySlice = (index) =>
    button(String(index + 1), () => viewer.goTo(index), {
      kind: "small",
      ariaLabel: `Go to slice ${index + 1}`,
      title: `Probability of COVID ${slice_p_covid[index]?.toFixed(2)}`,
    });
  return el(
    "section",
    { className: "rv-model", role: "status", ariaLabel: "The model", dataset: { verdict } },
    el(
      "p",
      {},
      el("span", { className: "cf-muted" }, "The model"),
      el("strong", {}, headline),
      percent && el("span", {}, `Probability of COVID ${percent}`),
    ),
    hint([...new Set([meaning, ...warnings])].join(" ")),
    slice_p_covid.length > 1 &&
      key_slices.length > 0 &&
      row(hint("Key slices"), key_slices.map(keySlice)),
    more,
  );
}
