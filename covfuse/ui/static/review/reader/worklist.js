// A reader's cases in their own order, and how far the reader has come.

import { el, replace } from "../../dom.js";

const SIGNS = { read: "✓", "half read": "½", skipped: "↷", "to read": "" };

function stateOf({ due, skipped, reads }) {
  if (!due) return "read";
  if (skipped) return "skipped";
  return reads.length ? "half read" : "to read";
}

export class Worklist {
  #items;
  #buttons;
  #current = null;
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

  /** Takes the server's latest word on the case that is on show. */
  update(item) {
    const [previous, index] = [this.#current, this.#indexOf(item)];
    this.#items[index] = item;
    this.#current = index;
    for (const changed of [previous ?? index, index]) this.#draw(changed);
    const list = this.element.lastChild;
    list.scrollTop = this.#buttons[index].offsetTop - list.clientHeight / 2;
    const [total, { left }] = [this.#items.length, this.counts()];
    Object.assign(this.#bar, { max: total, value: total - left });
    this.#count.textContent = `${total - left} of ${total} read`;
  }

  /** Of the case that is on show. */
  remove(item) {
    const index = this.#indexOf(item);
    this.#items.splice(index, 1);
    this.#buttons.splice(index, 1)[0].parentElement.remove();
    this.#current = null;
  }

  counts() {
    const due = this.#items.filter((item) => item.due);
    return { left: due.length, skipped: due.filter((item) => item.skipped).length };
  }

  /** The next other case that is neither read nor skipped, going round from `item`. */
  nextDue(item) {
    const at = item ? this.#indexOf(item) : -1;
    const others = [...this.#items.slice(at + 1), ...this.#items.slice(0, Math.max(at, 0))];
    return others.find(({ due, skipped }) => due && !skipped);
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
    const label = `${item.name}, ${state}${item.flag ? ", flagged" : ""}`;
    const isCurrent = index === this.#current;
    // One stop for the Tab key, however long the list. The arrows move within it.
    Object.assign(button, {
      title: label,
      ariaLabel: label,
      ariaCurrent: isCurrent,
      tabIndex: isCurrent ? 0 : -1,
    });
    button.dataset.state = state;
    replace(button, item.name.split(" ")[1], el("span", {}, SIGNS[state] + (item.flag ? "⚑" : "")));
  }

  #moveFocus(event) {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    this.#buttons[this.#buttons.indexOf(event.target) + by]?.focus();
  }
}
