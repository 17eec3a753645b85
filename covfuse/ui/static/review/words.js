// What the scales and modes are called. A choice is [value, label, hint].

export const MODES = [
  [
    "blinded",
    "Blinded, then assisted",
    "Readers lock their own read, then see the model and give a final read.",
  ],
  ["unassisted", "Unassisted", "Readers never see the model."],
  ["assisted", "Assisted from the start", "Readers see the model with each case."],
  ["teaching", "Teaching", "A locked read shows the truth, your lesson and the model."],
];

export const CORADS = [
  [0, "0", "Not interpretable"],
  [1, "1", "Very low: normal or not infectious"],
  [2, "2", "Low: typical of other infection"],
  [3, "3", "Equivocal"],
  [4, "4", "High: suspicious for COVID-19"],
  [5, "5", "Very high: typical of COVID-19"],
];

export const RSNA = [
  ["typical", "Typical"],
  ["indeterminate", "Indeterminate"],
  ["atypical", "Atypical"],
  ["negative", "Negative"],
];

export const USEFULNESS = [
  [1, "1", "Misleading"],
  [2, "2", "Of no use"],
  [3, "3", "Of some use"],
  [4, "4", "Useful"],
  [5, "5", "Very useful"],
];

export const LOBES = ["Right upper", "Right middle", "Right lower", "Left upper", "Left lower"];
export const LOBE_GRADES = ["none", "under 5%", "5–25%", "26–49%", "50–75%", "over 75%"];

export const modeName = (mode) => MODES.find(([value]) => value === mode)[1];

export function phaseName(mode, phase) {
  if (mode === "blinded") return phase === "before" ? "Blinded read" : "Final read";
  return phase === "after" ? "Assisted read" : "Read";
}

export const caseName = (number) => `Case ${String(number).padStart(3, "0")}`;

export const truthName = (truth) => (truth === null ? "not known" : truth ? "COVID" : "non-COVID");

export const countText = ({ right, total }) =>
  total ? `${right} of ${total} (${Math.round((100 * right) / total)}%)` : "–";

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export function answerText({ corads, score, rsna, lobes }) {
  return [
    `CO-RADS ${corads}`,
    score !== null && `likelihood ${score}`,
    rsna && `RSNA ${rsna}`,
    lobes && `severity ${sum(lobes)} of 25`,
  ]
    .filter(Boolean)
    .join(" · ");
}
