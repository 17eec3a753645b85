// The verdict, its probabilities and the figures beside them.

import { el, replace, svg } from "../dom.js";

// A shape for each verdict, so that colour is never the only signal.
const SIGNS = {
  COVID: "M12 3.5L2.5 20h19zM12 10v4.5M12 17.2v.1",
  "non-COVID": "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18zM8 12h8",
  uncertain: "M12 2L2 12l10 10l10-10zM9.8 10a2.2 2.2 0 1 1 2.2 2.4v.8M12 16v.1",
  refused: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18zM5.7 5.7l12.6 12.6",
};

const share = (value) => `${100 * value}%`;

const figure = (label, value, id) => el("div", {}, el("dt", {}, label), el("dd", { id }, value));

export const sign = (verdict) =>
  svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: SIGNS[verdict] }));

function probabilities(result) {
  const [low, high] = result.thresholds;
  const [covid, nonCovid] = result.percents;
  const zone = (name, width) =>
    el("span", { dataset: { verdict: name }, title: name, style: { width: share(width) } });
  return el(
    "div",
    { className: "cf-probabilities" },
    el("h3", {}, "Probability"),
    el("dl", {}, [figure("non-COVID", nonCovid, "p-non-covid"), figure("COVID", covid, "p-covid")]),
    el(
      "div",
      { className: "cf-meter", ariaHidden: true },
      [zone("non-COVID", low), zone("uncertain", high - low), zone("COVID", 1 - high)],
      el("i", { style: { left: share(result.pCovid) } }),
    ),
  );
}

function figures(title, rows, explanation) {
  if (!rows.length) return null;
  return el(
    "div",
    { title: explanation },
    el("h3", {}, title),
    el(
      "dl",
      {},
      rows.map(([label, value]) => figure(label, value)),
    ),
  );
}

/** `backbones` is what each says alone, which only a single slice has. */
export function showVerdict(node, result, backbones, { affectedShare }) {
  const { verdict, headline, meaning, remarks } = result;
  node.dataset.verdict = verdict;
  replace(
    node,
    el(
      "div",
      { className: "cf-headline" },
      sign(verdict),
      el("h2", {}, headline),
      el("p", { className: "cf-muted" }, meaning),
    ),
    result.pCovid !== null && probabilities(result),
    figures("COVID, each backbone", backbones),
    figures("Lung that looks opaque", result.affected, affectedShare),
    remarks.length > 0 &&
      el(
        "ul",
        { className: "cf-notice" },
        remarks.map((remark) => el("li", {}, remark)),
      ),
  );
}

export function clearVerdict(node) {
  delete node.dataset.verdict;
  replace(node);
}
