// Shows how far the upload and the scoring have come, and lets the lead cancel either.

import { el } from "../../dom.js";
import { Routes } from "../link.js";
import { button } from "../parts.js";

const POLL_MS = 400;
const TICKET = "review ticket";

export class Progress {
  #bar = el("progress", { max: 1, ariaLabel: "Progress" });
  #text = el("span");
  #cancelling = null;
  #leaving;

  constructor(leaving) {
    this.#leaving = leaving;
    const cancel = button("Cancel", () => this.#cancelling.abort(), { kind: "small" });
    this.element = el(
      "div",
      { className: "rv-progress", hidden: true },
      this.#text,
      this.#bar,
      cancel,
    );
  }

  /** Of a session that was being made when this tab was reloaded. */
  get ticket() {
    return sessionStorage.getItem(TICKET);
  }

  async during(text, work) {
    this.#cancelling = new AbortController();
    this.#text.textContent = text;
    this.#bar.removeAttribute("value");
    this.element.hidden = false;
    try {
      return await work(this.#cancelling.signal, (share) => (this.#bar.value = share));
    } finally {
      this.element.hidden = true;
    }
  }

  /** Resolves to the lead's key. */
  follow(ticket) {
    sessionStorage.setItem(TICKET, ticket);
    const routes = new Routes("sessions", ticket);
    return this.during("Finding the cases", async (cancelled, onProgress) => {
      for (;;) {
        const asked = cancelled.aborted ? routes.delete("progress") : null;
        const { done, total, key, error } = await Promise.resolve(asked)
          .then(() => routes.get("progress"))
          .catch(({ status, message }) => (status === 404 ? { error: message } : {}));
        this.#leaving.throwIfAborted();
        if (key || error) sessionStorage.removeItem(TICKET);
        if (key) return key;
        if (error) throw new Error(error);
        if (total) {
          this.#text.textContent = `Scoring slice ${done.toLocaleString()} of ${total.toLocaleString()}`;
          onProgress(done / total);
        }
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    });
  }
}
