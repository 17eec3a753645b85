// Every case as a thumbnail, loaded as it scrolls into view.

import { el, replace } from "../../dom.js";
import { middle } from "../../viewer/stack.js";

const idOf = ({ number, revision }) => `${number} ${revision}`;

export class ContactSheet {
  element = el("div", { className: "rv-sheet", role: "group", ariaLabel: "Cases" });
  #tiles = new Map();
  #loads = new WeakMap();
  #lead;
  #onOpen;
  #inView = new IntersectionObserver(
    (entries) => {
      for (const { isIntersecting, target } of entries) if (isIntersecting) this.#load(target);
    },
    { root: this.element, rootMargin: "200px" },
  );

  constructor(lead, onOpen) {
    this.#lead = lead;
    this.#onOpen = onOpen;
    this.element.onkeydown = (event) => this.#move(event);
    lead.signal.addEventListener("abort", () => this.#inView.disconnect());
  }

  show(cases) {
    const tileOf = (item) => this.#tiles.get(idOf(item)) ?? this.#tile(item);
    this.#tiles = new Map(cases.map((item) => [idOf(item), tileOf(item)]));
    replace(this.element, [...this.#tiles.values()]);
  }

  setCurrent(item) {
    for (const [shown, tile] of this.#tiles) {
      Object.assign(tile, {
        ariaCurrent: shown === idOf(item),
        tabIndex: shown === idOf(item) ? 0 : -1,
      });
    }
  }

  #tile(item) {
    const image = el("img", { alt: "" });
    this.#loads.set(image, `cases/${item.number}/thumbnail/${middle(item.slices)}`);
    this.#inView.observe(image);
    return el(
      "button",
      { type: "button", onclick: () => this.#onOpen(item) },
      image,
      el("span", {}, item.name),
    );
  }

  async #load(image) {
    try {
      const response = await this.#lead.routes.fetch(this.#loads.get(image), {
        signal: this.#lead.signal,
      });
      image.onload = () => URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(await response.blob());
      this.#inView.unobserve(image);
    } catch {
      image.alt = "Did not load";
    }
  }

  #move(event) {
    const { previousElementSibling: before, nextElementSibling: after } = event.target;
    const tile = { ArrowLeft: before, ArrowUp: before, ArrowRight: after, ArrowDown: after }[
      event.key
    ];
    if (!tile) return;
    event.preventDefault();
    tile.focus();
    tile.click();
  }
}
