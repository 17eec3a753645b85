// What a reader has typed but not yet locked, and the time spent on it. Both survive a reload.

import { remembered } from "../../remembered.js";

const TICK_MS = 100;
const LONGEST_TICK_MS = 5000;

export class Draft {
  #stored;
  #state;
  #isOnShow;
  #lastTick = performance.now();
  #timer = setInterval(() => this.#tick(), TICK_MS);
  #save = () => {
    this.#stored.value = this.#state;
  };

  /** Time counts only while `isOnShow()` and the browser tab is in view. */
  constructor(nameParts, isOnShow) {
    this.#stored = remembered(["review draft", ...nameParts].join(" "));
    this.#state = this.#stored.value ?? { ms: 0 };
    this.#isOnShow = isOnShow;
    addEventListener("pagehide", this.#save);
  }

  get values() {
    return this.#state.values;
  }

  get hasSeen() {
    return this.#state.ms > 0 || Boolean(this.#isOnShow());
  }

  get seconds() {
    this.#tick();
    return Math.round(this.#state.ms) / 1000;
  }

  keep(values) {
    this.#state.values = values;
    this.#save();
  }

  pause() {
    if (this.#timer === null) return;
    clearInterval(this.#timer);
    this.#timer = null;
    removeEventListener("pagehide", this.#save);
    this.#save();
  }

  discard() {
    this.pause();
    this.#stored.value = null;
  }

  #tick() {
    const now = performance.now();
    const elapsed = now - this.#lastTick;
    this.#lastTick = now;
    // A longer gap is a machine that slept.
    if (!document.hidden && this.#isOnShow() && elapsed < LONGEST_TICK_MS)
      this.#state.ms += elapsed;
  }
}
