// The worklist as a table that sorts, selects and works by keyboard.

import { counted } from "../counted.js";
import { clamp, el, replace } from "../dom.js";
import { sign } from "./verdict.js";

const VERDICTS = {
  refused: "Not scored",
  "non-COVID": "non-COVID",
  uncertain: "Uncertain",
  COVID: "COVID",
};
const STATES = { waiting: "Waiting", cancelled: "Cancelled", failed: "Failed" };
const STEPS = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const rank = (verdict) => (verdict ? Object.keys(VERDICTS).indexOf(verdict) : null);

/** `first` is the direction of a first click. Rows without a value come last either way. */
const COLUMNS = [
  { title: "Scan", value: (row) => row.number, first: 1 },
  { title: "Verdict", value: (row) => rank(row.verdict), first: -1 },
  { title: "COVID", hint: "Probability of COVID", value: (row) => row.pCovid, first: -1 },
  {
    title: "Extent",
    hint: "Share of the lungs that looks opaque",
    value: (row) => row.share,
    first: -1,
  },
  { title: "File", value: (row) => row.path, first: 1, compare: byName },
];

const cell = (className, ...children) => el("div", { role: "gridcell", className }, children);

function outcome(row) {
  if (row.verdict) return [sign(row.verdict), VERDICTS[row.verdict]];
  return STATES[row.state] ?? (row.count > 1 ? `${row.scored} of ${row.count}` : "Scoring");
}

function cells(row) {
  const path = row.count > 1 ? `${row.path} · ${counted(row.count, "slice")}` : row.path;
  return [
    cell("cf-worklist-thumbnail", row.thumbnail && el("img", { src: row.thumbnail, alt: "" })),
    cell("cf-worklist-scan", el("strong", {}, row.label), row.patient && ` · ${row.patient}`),
    Object.assign(cell("cf-worklist-verdict", outcome(row)), {
      title: row.remarks?.join(" ") ?? "",
    }),
    cell("cf-worklist-figure", row.covid ?? ""),
    cell("cf-worklist-figure", row.extent ?? ""),
    cell("cf-worklist-file cf-muted", el("bdi", { title: row.path }, path)),
  ];
}

/** Dispatches "selection" when that changes. */
export class Table extends EventTarget {
  /** The scans' numbers, as they are sorted. */
  order = [];
  #selected = new Set();
  #current = null;
  #anchor = null;
  #sort = { column: COLUMNS[0], direction: 1 };
  /** By number: `{ node, box, row }`. */
  #drawn = new Map();
  #body = el("div", { role: "rowgroup", className: "cf-worklist-rows" });
  #all = el("input", { type: "checkbox", ariaLabel: "Select all scans" });
  #headers;
  #grid;
  #tally;
  #rows;
  #actions;

  /** `actions` has `open(number)`, `enter()` and `remove()`. */
  constructor(section, rows, actions) {
    super();
    this.#rows = rows;
    this.#actions = actions;
    this.#grid = section.querySelector("[role=grid]");
    this.#tally = section.querySelector("#worklist-tally");
    this.#headers = COLUMNS.map((column) => {
      const button = el(
        "button",
        { title: column.hint, onclick: () => this.#sortBy(column) },
        column.title,
      );
      return el("div", { role: "columnheader" }, button);
    });
    this.#all.onchange = () => this.#select(this.order, this.#all.checked);
    const head = el(
      "div",
      { role: "row", className: "cf-worklist-head" },
      cell("", this.#all),
      el("div", { role: "columnheader", ariaLabel: "Picture" }),
      this.#headers,
    );
    replace(this.#grid, head, this.#body);
    this.#grid.onkeydown = (event) => {
      if (event.target === this.#grid && this.#handleKey(event)) event.preventDefault();
    };
  }

  /** In the table's order. */
  get selection() {
    return this.order.filter((number) => this.#selected.has(number));
  }

  focus() {
    this.#grid.focus({ preventScroll: true });
  }

  /** Catches up with the rows. Only those that changed are drawn again. */
  update() {
    for (const [number, { node }] of this.#drawn) {
      if (this.#rows.has(number)) continue;
      node.remove();
      this.#drawn.delete(number);
      this.#selected.delete(number);
    }
    for (const row of this.#rows.values()) {
      const drawn = this.#drawn.get(row.number) ?? this.#newRow(row);
      if (drawn.row === row) continue;
      drawn.row = row;
      drawn.node.dataset.verdict = row.verdict ?? "";
      replace(drawn.node, cell("", drawn.box), cells(row));
    }
    this.#arrange();
    this.#count();
    this.#select([], false);
  }

  /** Marks the scan that is open. */
  setCurrent(number) {
    this.#drawn.get(this.#current)?.node.removeAttribute("aria-current");
    this.#current = number;
    const node = this.#drawn.get(number)?.node;
    if (!node) return this.#grid.removeAttribute("aria-activedescendant");
    node.ariaCurrent = "true";
    this.#grid.setAttribute("aria-activedescendant", node.id);
    // Not scrollIntoView, which would scroll the page too.
    const top = node.offsetTop;
    const body = this.#body;
    body.scrollTop = clamp(body.scrollTop, top + node.offsetHeight - body.clientHeight, top);
  }

  #newRow({ number, label }) {
    const box = el("input", { type: "checkbox", tabIndex: -1, ariaLabel: `Select ${label}` });
    const onclick = (event) => {
      this.focus();
      if (event.shiftKey) this.#select(this.#span(this.#anchor ?? this.#current, number), true);
      else if (event.target === box || event.ctrlKey || event.metaKey) this.#toggle(number);
      else this.#actions.open(number);
    };
    const node = el("div", {
      role: "row",
      id: `worklist-scan-${number}`,
      ariaSelected: "false",
      onclick,
    });
    const drawn = { node, box, row: null };
    this.#drawn.set(number, drawn);
    return drawn;
  }

  #sortBy(column) {
    const { column: before, direction } = this.#sort;
    this.#sort = { column, direction: column === before ? -direction : column.first };
    this.#arrange();
    this.#body.scrollTop = 0;
  }

  #arrange() {
    const { column, direction } = this.#sort;
    /** @type {(a: any, b: any) => number} */
    const compare = column.compare ?? ((a, b) => a - b);
    const rows = [...this.#rows.values()].sort((one, other) => {
      const [a, b] = [column.value(one) ?? null, column.value(other) ?? null];
      const byValue =
        a === null || b === null
          ? Number(a === null) - Number(b === null)
          : direction * compare(a, b);
      return byValue || one.number - other.number;
    });
    this.order = rows.map((row) => row.number);
    let next = this.#body.firstChild;
    for (const number of this.order) {
      const { node } = this.#drawn.get(number);
      if (node === next) next = node.nextSibling;
      else this.#body.insertBefore(node, next);
    }
    COLUMNS.forEach((each, index) => {
      this.#headers[index].ariaSort =
        each === column ? (direction > 0 ? "ascending" : "descending") : null;
    });
  }

  #count() {
    const rows = [...this.#rows.values()];
    const having = (test) => rows.filter(test).length;
    const parts = [
      [having((row) => row.verdict === "COVID"), "COVID"],
      [having((row) => row.verdict === "uncertain"), "uncertain"],
      [having((row) => row.state === "waiting" || row.state === "running"), "to go"],
    ].filter(([count]) => count);
    const counts = parts.map(([count, what]) => `${count.toLocaleString("en")} ${what}`);
    this.#tally.textContent = [counted(rows.length, "scan"), ...counts].join(" · ");
  }

  #span(from, to) {
    const ends = [from, to]
      .map((number) => this.order.indexOf(number))
      .filter((index) => index >= 0);
    return this.order.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  #toggle(number) {
    this.#anchor = number;
    this.#select([number], !this.#selected.has(number));
  }

  #select(numbers, isSelected) {
    for (const number of numbers) {
      const { node, box } = this.#drawn.get(number);
      this.#selected[isSelected ? "add" : "delete"](number);
      box.checked = isSelected;
      node.ariaSelected = String(isSelected);
    }
    const { size } = this.#selected;
    this.#all.checked = size > 0 && size === this.order.length;
    this.#all.indeterminate = size > 0 && size < this.order.length;
    this.dispatchEvent(new Event("selection"));
  }

  /** Returns whether the key was the table's. */
  #handleKey({ key, shiftKey, ctrlKey, metaKey }) {
    const current = this.#current;
    if (key in STEPS) {
      const to =
        this.order[clamp(this.order.indexOf(current) + STEPS[key], 0, this.order.length - 1)];
      if (shiftKey) this.#select(this.#span(current, to), true);
      this.#actions.open(to);
    } else if (key === " ") this.#toggle(current);
    else if (key === "a" && (ctrlKey || metaKey)) this.#select(this.order, true);
    else if (key === "Escape") this.#select(this.order, false);
    else if (key === "Enter") this.#actions.enter();
    else if (key === "Delete") this.#actions.remove();
    else return false;
    return true;
  }
}
