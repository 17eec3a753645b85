// The pixels of the case on show and of the next one.

import { middle } from "../../viewer/stack.js";

export class CaseImages {
  #routes;
  #viewer;
  /** By case number: `{ revision, stack }`. */
  #loaded = new Map();
  #shown = null;

  constructor(routes, viewer) {
    this.#routes = routes;
    this.#viewer = viewer;
  }

  get isOnShow() {
    const viewer = this.#viewer;
    const pixels = this.#shown?.stack.at(viewer.index).pixels.value;
    return viewer.stage.checkVisibility() && Boolean(pixels);
  }

  /** Shows `item` without maps, starts loading `next`, and lets go of all others. */
  open(item, next) {
    for (const [number, { stack }] of this.#loaded) {
      const isWanted = number === item.number || number === next?.number;
      const hasFailed = stack.at(middle(stack.count)).pixels.error;
      if (!isWanted || stack.hasMaps || hasFailed) this.#drop(number);
    }
    this.#shown = this.#load(item);
    if (next) this.#load(next);
    this.#viewer.show(this.#shown.stack, middle(item.slices));
  }

  /** Replaces the pixels on show if the lead has cropped or blanked them since they came. */
  refresh(item) {
    const old = this.#shown;
    if (item.revision <= old.revision) return;
    const { index, mark } = this.#viewer;
    this.#shown = this.#load(item);
    this.#viewer.show(this.#shown.stack, index);
    this.#viewer.mark = mark;
    if (old.stack.hasMaps) this.showMaps(item);
  }

  showMaps(item) {
    this.#routes.showMaps(this.#shown.stack, item.number);
  }

  close() {
    for (const number of this.#loaded.keys()) this.#drop(number);
  }

  #load(item) {
    const { number, revision } = item;
    if (this.#loaded.get(number)?.revision < revision) this.#drop(number);
    if (!this.#loaded.has(number)) {
      this.#loaded.set(number, { revision, stack: this.#routes.stack(item) });
    }
    return this.#loaded.get(number);
  }

  #drop(number) {
    this.#loaded.get(number).stack.close();
    this.#loaded.delete(number);
  }
}
