// A reader's cases in their own order, and how far the reader has come.

import { el, replace } from "../../dom.js";

const SIGNS = { read: "✓", "half read": "½", skipped: "↷", "to read": "" };
const OUTCOME_SIGNS = { right: "✓", wrong: "✗", unscored: "–" };

function stateOf({ due, skipped, reads }) {
  if (!due) return "read";
  if (skipped) return "skipped";
  return reads.length ? "half read" : "to read";
}

export class Worklist {
  #items;
  #buttons;
  #current = null;
  #outcomes = {};
  #bar = el("progress", { ariaLabel: "Cases read" });
  #count = el("span");

  constructor(items, onOpen) {
    this.#items = items;
    this.#buttons = items.map((item) =>
      el("button", { type: "button", onclick: () => onOpen(this.#items[this.#indexOf(item)]) }),
    );
    this.progress = el(
      "div",
      { className: "rv-progress", id: "review-progress" },
      this.#count,
      this.#bar,
    );
    const list = el(
      "ol",
      {},
      this.#buttons.map((button) => el("li", {}, button)),
    );
    list.onkeydown = (event) => this.#moveFocus(event);
    this.element = el(
      "nav",
      { className: "rv-worklist", ariaLabel: "Worklist" },
      el("h4", {}, "Worklist"),
      list,
    );
    for (const index of items.keys()) this.#draw(index);
  }

  find(number) {
    return this.#items.find((item) => item.number === number);
  }

  /** Takes the server's latest word on a case. */
  update(item) {
    const index = this.#indexOf(item);
    this.#items[index] = item;
    this.#draw(index);
    const [total, { left }] = [this.#items.length, this.counts()];
    Object.assign(this.#bar, { max: total, value: total - left });
    this.#count.textContent = `${total - left} of ${total} read`;
  }

  /** The same, for the case that is now on show. */
  show(item) {
    const previous = this.#indexOf({ number: this.#current });
    this.#current = item.number;
    if (previous >= 0) this.#draw(previous);
    this.update(item);
    const list = this.element.lastChild;
    list.scrollTop = this.#buttons[this.#indexOf(item)].offsetTop - list.clientHeight / 2;
  }

  /** In a teaching session: "right", "wrong" or "unscored", by case number. */
  setOutcomes(outcomes) {
    const old = this.#outcomes;
    this.#outcomes = outcomes;
    for (const [index, { number }] of this.#items.entries()) {
      if (old[number] !== outcomes[number]) this.#draw(index);
    }
  }

  /** Returns the cases that it has removed. */
  keepOnly(items) {
    const kept = new Set(items.map(({ number }) => number));
    const removed = this.#items.filter(({ number }) => !kept.has(number));
    for (const item of removed) {
      const index = this.#indexOf(item);
      this.#items.splice(index, 1);
      this.#buttons.splice(index, 1)[0].parentElement.remove();
    }
    return removed;
  }

  counts() {
    const due = this.#items.filter((item) => item.due);
    return { left: due.length, skipped: due.filter((item) => item.skipped).length };
  }

  /** The other cases, going round from `item`. All of them if there is none. */
  after(item) {
    const at = item ? this.#indexOf(item) : -1;
    return [...this.#items.slice(at + 1), ...this.#items.slice(0, Math.max(at, 0))];
  }

  nextDue(item) {
    return this.after(item).find(({ due, skipped }) => due && !skipped);
  }

  firstToRead() {
    return this.nextDue() ?? this.#items.find((item) => item.due) ?? this.#items[0];
  }

  beside(item, by) {
    return this.#items.at((this.#indexOf(item) + by) % this.#items.length);
  }

  #indexOf({ number }) {
    return this.#items.findIndex((item) => item.number === number);
  }

  #draw(index) {
    const [item, button] = [this.#items[index], this.#buttons[index]];
    const state = stateOf(item);
    const outcome = this.#outcomes[item.number];
    const label = [item.name, state, outcome, item.flag && "flagged"].filter(Boolean).join(", ");
    const isCurrent = item.number === this.#current;
    // One stop for the Tab key, however long the list. The arrows move within it.
    Object.assign(button, {
      title: label,
      ariaLabel: label,
      ariaCurrent: isCurrent,
      tabIndex: isCurrent ? 0 : -1,
    });
    button.dataset.state = state;
    const signs = (OUTCOME_SIGNS[outcome] ?? SIGNS[state]) + (item.flag ? "⚑" : "");
    replace(button, String(item.number).padStart(3, "0"), el("span", {}, signs));
  }

  #moveFocus(event) {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    this.#buttons[this.#buttons.indexOf(event.target) + by]?.focus();
  }
}
