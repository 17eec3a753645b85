// The page's copy of the worklist that the server holds for it. Only its key leads there.

import { download, isPassing, request, retryPauseMs, upload } from "../http.js";
import { remembered } from "../remembered.js";

const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 15_000;
const [SIGNED_OUT, GONE] = [401, 410];

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Dispatches "change" when its rows do, "connection" when `isOffline` does, and "lost" when the
 * server no longer gives it, for the reason in `loss`.
 */
export class Worklist extends EventTarget {
  /** By the scan's number. A row that changes is a new object. */
  rows = new Map();
  isOffline = false;
  loss = null;
  #key = remembered("worklist");
  #version = 0;
  #opening = null;
  #poll = null;
  #downloads = new Set();

  constructor() {
    super();
    addEventListener("pagehide", () => {
      if (this.#key.value)
        this.request("worklist/leaving", { method: "POST", keepalive: true }).catch(() => {});
    });
    for (const type of ["focus", "pageshow"]) addEventListener(type, () => this.refresh());
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
  }

  get key() {
    return this.#key.value;
  }

  get headers() {
    return { "X-Worklist-Key": this.#key.value ?? "" };
  }

  /** Makes sure that the server has a worklist to upload to. */
  open() {
    this.#opening ??= this.#open().finally(() => (this.#opening = null));
    return this.#opening;
  }

  request(path, options) {
    return request(`reading/${path}`, { headers: this.headers, ...options });
  }

  /** The JSON answer, however long the connection is down. Only for what is safe to repeat. */
  async ask(path, options) {
    for (let failures = 1; ; failures++) {
      try {
        const answer = await (await this.request(path, options)).json();
        this.#setOffline(false);
        return answer;
      } catch (error) {
        options?.signal?.throwIfAborted();
        if (!isPassing(error)) throw error;
        this.#setOffline(true);
        await pause(retryPauseMs(failures));
      }
    }
  }

  upload(name, files, options) {
    return upload(`reading/uploads?name=${name}`, files, { headers: this.headers, ...options });
  }

  download(path, options) {
    const saving = download(`reading/${path}`, { headers: this.headers, ...options });
    this.#downloads.add(saving);
    return saving.finally(() => this.#downloads.delete(saving));
  }

  /** Posts a change to these scans. Downloads that were asked for before it are finished first. */
  async change(path, numbers) {
    await Promise.allSettled(this.#downloads);
    const answer = await (await this.request(`worklist/${path}`, { json: { numbers } })).json();
    await this.refresh();
    return answer;
  }

  /** Catches up with the server now, and keeps doing so. */
  async refresh() {
    const key = this.#key.value;
    if (!key) return;
    let pauseMs = retryPauseMs(3);
    try {
      const news = await (await this.request(`worklist?since=${this.#version}`)).json();
      if (key !== this.#key.value) return;
      this.#setOffline(false);
      this.#apply(news);
      pauseMs = news.isBusy ? BUSY_POLL_MS : IDLE_POLL_MS;
    } catch (error) {
      if (key !== this.#key.value) return;
      if (error.status === GONE || error.status === SIGNED_OUT) return this.#lose(error);
      this.#setOffline(true);
    }
    clearTimeout(this.#poll);
    this.#poll = setTimeout(() => this.refresh(), pauseMs);
  }

  async #open() {
    await this.refresh();
    if (this.#key.value) return;
    ({ key: this.#key.value } = await (
      await request("reading/worklists", { method: "POST" })
    ).json());
  }

  #apply({ version, rows, removed }) {
    // Answers can overtake each other.
    if (version < this.#version) return;
    this.#version = version;
    for (const row of rows) this.rows.set(row.number, row);
    for (const number of removed) this.rows.delete(number);
    if (rows.length || removed.length) this.dispatchEvent(new Event("change"));
  }

  #lose(error) {
    this.loss = this.rows.size ? error : null;
    this.#key.value = null;
    this.#version = 0;
    this.rows.clear();
    this.#setOffline(false);
    this.dispatchEvent(new Event("change"));
    if (this.loss) this.dispatchEvent(new Event("lost"));
  }

  #setOffline(isOffline) {
    if (isOffline === this.isOffline) return;
    this.isOffline = isOffline;
    this.dispatchEvent(new Event("connection"));
  }
}
