// Shows how far the upload and the scoring have come, and lets the lead cancel either.

import { el } from "../../dom.js";
import { hashOf, Routes } from "../link.js";
import { button } from "../parts.js";

const POLL_MS = 400;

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

  /** Resolves to the lead's key. The address holds the ticket, so a reopened tab goes on. */
  follow(ticket) {
    this.#leaving.throwIfAborted();
    const hash = hashOf("making", ticket);
    if (location.hash !== hash) history.pushState(null, "", hash);
    const routes = new Routes("sessions", ticket);
    return this.during("Finding the cases", async (cancelled, onProgress) => {
      for (;;) {
        const asked = cancelled.aborted ? routes.delete("progress") : null;
        const { done, total, key, error } = await Promise.resolve(asked)
          .then(() => routes.get("progress"))
          .catch(({ status, message }) => (status === 404 ? { error: message } : {}));
        this.#leaving.throwIfAborted();
        if (key) return key;
        if (error) {
          history.pushState(null, "", "#review");
          throw new Error(error);
        }
        if (total) {
          this.#text.textContent = `Scoring slice ${done.toLocaleString()} of ${total.toLocaleString()}`;
          onProgress(done / total);
        }
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    });
  }
}
