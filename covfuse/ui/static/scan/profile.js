// The probability along the body axis, the slice on show in words, and the key slices.

import { el, replace, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [1000, 100];
const y = (probability) => HEIGHT * (1 - probability);

function describe(slice) {
  if (!slice) return ["No score yet"];
  if (slice.pCovid === null) return [slice.headline, slice.remark].filter(Boolean);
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
  #axis;
  #ends = [el("span"), el("span")];
  #curve = svg("path", { class: "cf-profile-curve" });
  #area = svg("path", { class: "cf-profile-area" });
  #unscored = svg("path", { class: "cf-profile-unscored" });
  #cursor = svg("path", { class: "cf-profile-cursor" });
  #words = el("p", { id: "slice-result" });
  #keys = el("div", { id: "key-slices", className: "cf-row" });

  constructor(node, viewer, axis, [low, high]) {
    this.viewer = viewer;
    this.#axis = axis;
    this.#x = axis.places.map((place) => WIDTH * place);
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
    // So that the viewer's keys work on from a key slice's button.
    node.onkeydown = (event) => void viewer.handleKey(event);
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
          this.#ends[0],
          el("span", {}, [
            key("curve", "Probability of COVID"),
            key("band", "Uncertain"),
            key("unscored", "Not scored"),
          ]),
          this.#ends[1],
        ),
      ),
    );
    this.follow();
  }

  /** `result` is null until there is one. */
  show(slices, result) {
    this.#slices = slices;
    const keySlices = result?.keySlices ?? [];
    const { isHeadFirst, gapsAfter } = this.#axis;
    const names = isHeadFirst && result?.hasKnownSides ? ["Head", "Feet"] : ["First", "Last"];
    [this.#ends[0].textContent, this.#ends[1].textContent] = names;
    const hasScore = (index) => (slices[index]?.pCovid ?? null) !== null;
    const joinsNext = (index) =>
      hasScore(index) && hasScore(index + 1) && !gapsAfter.includes(index);
    const x = this.#x;
    let [curve, area, unscored] = ["", "", ""];
    slices.forEach(({ pCovid }, index) => {
      const [before, here, after] = [x[index - 1] ?? 0, x[index], x[index + 1] ?? WIDTH];
      if (pCovid === null) {
        unscored += `M${(before + here) / 2},0 H${(here + after) / 2} V${HEIGHT} H${(before + here) / 2}Z`;
        return;
      }
      const [starts, ends] = [!joinsNext(index - 1), !joinsNext(index)];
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
