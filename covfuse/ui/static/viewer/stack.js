// Holds a scan's slices and maps in the browser, loading outwards from the one on show.

import { isPassing, retryPauseMs } from "../http.js";
import { decodeMaps, decodePixels } from "./messages.js";

const BUDGET_BYTES = 512 * 2 ** 20;
const MAPS_BYTES = 2 * 320 ** 2;
// Leaves connections free, and the server too, for what the user is waiting on.
const BACKGROUND_LOADS = 2;
const URGENT_LOADS = 4;
const NEIGHBOURS = 3;

/** Where a scan opens. */
export const middle = (count) => count >> 1;

/** One kind of data by slice index. `entries` hold `{ value }`, `{ error }`, or `{}` while loading. */
const layer = (decode, load, available) => ({ decode, load, available, entries: new Map() });

/** Dispatches "change" whenever something arrives for the slice in focus. */
export class Stack extends EventTarget {
  #pixels;
  #maps = layer(decodeMaps, null, 0);
  #focus;
  #reach;
  #isSparing;
  #loading = 0;
  #failedRounds = 0;
  #retry = null;
  #abort = new AbortController();

  /**
   * `pixels(index, signal)` resolves to a Response. `oriented`: right and left are known.
   * `sparing`: load only the slices next to the one on show, until `loadAll`.
   */
  constructor({ count, pixels, oriented = false, sparing = false }) {
    super();
    this.#focus = middle(count);
    this.#isSparing = sparing;
    this.count = this.#reach = count;
    this.oriented = oriented;
    this.#pixels = layer(decodePixels, pixels, count);
    this.#loadMore();
  }

  get hasMaps() {
    return this.#maps.load !== null;
  }

  /** Only the first `available` slices have maps so far. Call again as more do. */
  setMaps(load, available = this.count) {
    if (!this.hasMaps) this.dispatchEvent(new Event("change"));
    Object.assign(this.#maps, { load, available });
    this.#loadMore();
  }

  /** For when the anatomy turns out not to lie as the file says. */
  setOriented(oriented) {
    this.oriented = oriented;
    this.dispatchEvent(new Event("change"));
  }

  loadAll() {
    this.#isSparing = false;
    this.#loadMore();
  }

  /** What is here of a slice: `{ pixels, maps }`, each `{ value }`, `{ error }` or `{}`. */
  at(index) {
    const [pixels, maps] = this.#layers.map(({ entries }) => entries.get(index) ?? {});
    return { pixels, maps };
  }

  focusOn(index) {
    this.#focus = index;
    for (const { entries } of this.#layers) {
      // Coming back to a slice that failed tries it again.
      if (entries.get(index)?.error) entries.delete(index);
      for (const held of entries.keys()) {
        if (Math.abs(held - index) > this.#reach) entries.delete(held);
      }
    }
    this.#loadMore();
  }

  close() {
    this.#abort.abort();
    clearTimeout(this.#retry);
    for (const { entries } of this.#layers) entries.clear();
  }

  get #layers() {
    return [this.#pixels, this.#maps];
  }

  #loadMore() {
    if (this.#abort.signal.aborted) return;
    const isHeldBack = this.#isSparing || this.#retry !== null;
    const reach = isHeldBack ? Math.min(NEIGHBOURS, this.#reach) : this.#reach;
    for (let distance = 0; distance <= reach; distance++) {
      for (const index of [this.#focus + distance, this.#focus - distance]) {
        for (const wanted of this.#layers) {
          if (this.#loading >= (distance ? BACKGROUND_LOADS : URGENT_LOADS)) return;
          if (index >= 0 && index < wanted.available && !wanted.entries.has(index)) {
            this.#load(wanted, index);
          }
        }
      }
    }
  }

  async #load({ decode, load, entries }, index) {
    const entry = {};
    entries.set(index, entry);
    this.#loading++;
    try {
      entry.value = await decode(await load(index, this.#abort.signal));
      if (this.#retry === null) this.#failedRounds = 0;
      if (entries === this.#pixels.entries) this.#fitBudget(entry.value.values.byteLength);
    } catch (error) {
      entry.error = error;
      if (isPassing(error) || error.status === 500) this.#retryLater();
    }
    this.#loading--;
    if (index === this.#focus) this.dispatchEvent(new Event("change"));
    this.#loadMore();
  }

  #retryLater() {
    this.#retry ??= setTimeout(
      () => {
        this.#retry = null;
        for (const { entries } of this.#layers) {
          for (const [index, { error }] of entries) if (error) entries.delete(index);
        }
        this.#loadMore();
      },
      retryPauseMs(++this.#failedRounds),
    );
  }

  #fitBudget(sliceBytes) {
    const fitting = Math.floor(BUDGET_BYTES / (sliceBytes + MAPS_BYTES));
    this.#reach = fitting >= this.count ? this.count : fitting >> 1;
  }
}
