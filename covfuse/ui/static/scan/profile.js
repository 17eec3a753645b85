// The probability along the body axis, the slice on show in words, and the key slices.

import { el, replace, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [1000, 100];
const y = (probability) => HEIGHT * (1 - probability);

/** Each slice's place across the plot, by position where that is known, so that gaps show. */
function places({ count, positionsMm }) {
  const known = positionsMm && positionsMm[0] !== positionsMm.at(-1);
  const along = known ? positionsMm : Array.from({ length: count }, (_, index) => index);
  return along.map((value) => (WIDTH * (value - along[0])) / (along.at(-1) - along[0]));
}

function describe(slice) {
  if (!slice) return ["No score yet"];
  if (slice.pCovid === null) return [slice.headline, slice.remark];
  return [
    slice.headline,
    `COVID ${slice.covid}`,
    ...slice.backbones.map(([title, value]) => `${title} alone ${value}`),
    slice.affected && `${slice.affected} of the lung opaque`,
    slice.remark,
  ].filter(Boolean);
}

export class Profile {
  #slices = [];
  #x;
  #curve = svg("path", { class: "cf-profile-curve" });
  #area = svg("path", { class: "cf-profile-area" });
  #unscored = svg("path", { class: "cf-profile-unscored" });
  #cursor = svg("path", { class: "cf-profile-cursor" });
  #words = el("p", { id: "slice-result" });
  #keys = el("div", { id: "key-slices", className: "cf-row" });

  constructor(node, viewer, series, { low, high }) {
    this.viewer = viewer;
    this.#x = places(series);
    const plot = svg(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": "Probability of COVID for each slice. Click to go to a slice.",
      },
      svg("rect", { class: "cf-profile-band", y: y(high), width: WIDTH, height: y(low) - y(high) }),
      [this.#unscored, this.#area, this.#curve, this.#cursor],
    );
    plot.onpointerdown = plot.onpointermove = (event) => event.buttons && this.#jump(plot, event);
    plot.onclick = () => viewer.focus({ focusVisible: false });
    const key = (name, text) => el("span", { className: `cf-profile-key ${name}` }, text);
    const ends = series.positionsMm ? ["Head", "Feet"] : ["First", "Last"];
    replace(
      node,
      el("div", { className: "cf-profile-top" }, this.#words, this.#keys),
      el(
        "div",
        { className: "cf-profile-plot cf-muted" },
        el("div", { className: "cf-profile-axis" }, el("span", {}, "100%"), el("span", {}, "0%")),
        plot,
        el(
          "div",
          { className: "cf-profile-ends" },
          el("span", {}, ends[0]),
          el("span", {}, [
            key("curve", "Probability of COVID"),
            key("band", "Uncertain"),
            key("unscored", "Not scored"),
          ]),
          el("span", {}, ends[1]),
        ),
      ),
    );
    this.follow();
  }

  show(slices, keySlices = []) {
    this.#slices = slices;
    const x = this.#x;
    let [curve, area, unscored] = ["", "", ""];
    slices.forEach(({ pCovid }, index) => {
      const [before, here, after] = [x[index - 1] ?? 0, x[index], x[index + 1] ?? WIDTH];
      if (pCovid === null) {
        unscored += `M${(before + here) / 2},0 H${(here + after) / 2} V${HEIGHT} H${(before + here) / 2}Z`;
        return;
      }
      const [starts, ends] = [-1, 1].map((step) => (slices[index + step]?.pCovid ?? null) === null);
      const point = `${here},${y(pCovid)}`;
      curve += starts ? `M${point} h0` : `L${point}`;
      area += `${starts ? `M${here},${HEIGHT}` : ""}L${point}${ends ? `V${HEIGHT}Z` : ""}`;
    });
    this.#curve.setAttribute("d", curve);
    this.#area.setAttribute("d", area);
    this.#unscored.setAttribute("d", unscored);
    const button = (index) =>
      el(
        "button",
        { className: "cf-button", value: index, onclick: () => this.viewer.goTo(index) },
        String(index + 1),
      );
    replace(this.#keys, keySlices.length > 0 && "Key slices", keySlices.map(button));
    this.follow();
  }

  /** Catches up with the slice that the viewer shows. */
  follow() {
    const { index } = this.viewer;
    this.#cursor.setAttribute("d", `M${this.#x[index]},0 V${HEIGHT}`);
    const slice = this.#slices[index];
    const [headline, ...details] = describe(slice);
    replace(
      this.#words,
      el(
        "strong",
        { dataset: { verdict: slice?.verdict ?? "" } },
        `Slice ${index + 1}: ${headline}`,
      ),
      el("span", { className: "cf-muted" }, details.join(" · ")),
    );
    for (const button of this.#keys.children) button.ariaCurrent = Number(button.value) === index;
  }

  #jump(plot, { clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    const distances = this.#x.map((x) => Math.abs(x - (WIDTH * (clientX - left)) / width));
    this.viewer.goTo(distances.indexOf(Math.min(...distances)));
  }
}
