// Private links, and the requests made with their keys.

import { download, request, upload } from "../http.js";
import { remembered } from "../remembered.js";
import { Stack } from "../viewer/stack.js";

/** The key follows the #, so it reaches no log, and no other site as a referrer. */
export const address = (role, key, ...rest) =>
  new URL(`#${["review", role, key, ...rest].join("/")}`, location.origin + location.pathname).href;

export const hashOf = (...parts) => new URL(address(...parts)).hash;

/** The routes under `review/<area>/`, called with one key. */
export class Routes {
  #headers;
  #area;

  constructor(area, key) {
    this.#area = `review/${area}/`;
    this.#headers = { "X-Review-Key": encodeURIComponent(key) };
  }

  fetch(path, options) {
    return request(this.#area + path, { ...options, headers: this.#headers });
  }

  async get(path) {
    return (await this.fetch(path)).json();
  }

  async post(path, json = {}) {
    return (await this.fetch(path, { json })).json();
  }

  async delete(path) {
    return (await this.fetch(path, { method: "DELETE" })).json();
  }

  download(path) {
    return download(this.#area + path, { headers: this.#headers });
  }

  upload(path, files, options) {
    return upload(this.#area + path, files, {
      ...options,
      headers: { ...options?.headers, ...this.#headers },
    });
  }

  /** Starts loading a case's slices, from the middle: never from where the model would look. */
  stack({ number, slices, is_oriented }) {
    const pixels = (index, signal) => this.fetch(`cases/${number}/pixels/${index}`, { signal });
    return new Stack({ count: slices, pixels, oriented: is_oriented });
  }

  showMaps(stack, number) {
    stack.setMaps((index, signal) => this.fetch(`cases/${number}/maps/${index}`, { signal }));
  }
}

export const sessionOf = (key) => key.split("-")[0];

/** So that a lead who reads can find the way back. Any key of the session will do. */
export const leadKeyOf = (key) => remembered(`review lead ${sessionOf(key)}`);
