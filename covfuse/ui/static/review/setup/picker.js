// Collects the cases, over as many drops as it takes, and the truth table.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { droppedFiles, pathOf } from "../../files.js";
import { button, fileButton, hint, row } from "../parts.js";
import { sum } from "../words.js";

export const TABLE_TYPES = ".csv,.tsv,.txt,.xlsx";
const TABLE_NAME = /^[^.~].*\.(csv|tsv|xlsx)$/i;

const isTable = (file) => TABLE_NAME.test(file.name);
const isSame = (a, b) => a.size === b.size && a.lastModified === b.lastModified;
const under = (relativePath, file) => Object.assign(new File([file], file.name), { relativePath });

const selectionNotice = ({ numbers }) => [
  el("strong", {}, `${counted(numbers.length, "scan")} from the worklist`),
  hint("You have seen the model's verdicts on them, so your own reads would not be blinded."),
  row(el("a", { href: "#review" }, "Upload other cases instead")),
];

export class FilePicker {
  #cases = new Map();
  /** By path: the tables that were added, or found among the cases. */
  #tables = new Map();
  /** A path, "" for no table, or null while there are several and the lead has not said. */
  #chosen = "";
  #added = 0;
  #casesLine = el("div", { className: "cf-row", role: "status" });
  #tableLine = el("div", { className: "cf-row", role: "status" });

  /** With a `selection` from the worklist, only a truth table can be added. */
  constructor(onError, signal, selection) {
    const add = (files) => {
      if (selection && !files.every(isTable))
        onError(new Error("Only a truth table can be added here."));
      else this.#add(files);
    };
    const choose = ([table]) => this.#choose(this.#addTable(table));
    const zone = el(
      "div",
      { className: "rv-drop" },
      el("strong", {}, "Drop slices, series, folders or ZIP files"),
      hint(
        "DICOM, volumes or pictures. Readers never see their names. Add every case now: none can join later.",
      ),
      row(
        fileButton("Choose a folder", add, { id: "review-folder", webkitdirectory: true }),
        fileButton("Choose files", add, { id: "review-files", multiple: true }),
      ),
      this.#casesLine,
    );
    if (selection) replace(zone, selectionNotice(selection));
    this.element = el(
      "div",
      { className: "rv-picker" },
      zone,
      row(
        fileButton("Add a truth table", choose, { id: "review-truth", accept: TABLE_TYPES }),
        this.#tableLine,
      ),
      hint(
        "Optional: CSV or XLSX with a column that names each file, folder or DICOM patient ID, ",
        "and a truth column. Folders named COVID and non-COVID need no table.",
      ),
    );
    // Anywhere on the page will do: a near miss would make the browser open the file instead.
    const onDrag = (event) => {
      if (!zone.checkVisibility() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", event.type === "dragover");
      if (event.type === "drop") droppedFiles(event.dataTransfer).then(add, onError);
    };
    for (const type of ["dragover", "dragleave", "drop"])
      document.addEventListener(type, onDrag, { signal });
  }

  get hasCases() {
    return this.#cases.size > 0;
  }

  get cases() {
    return [...this.#cases].map(([path, file]) => under(path, file));
  }

  /** None or one. Throws if there are several to choose from. */
  get tables() {
    if (this.#chosen === null) {
      this.#tableLine.querySelector("select").focus();
      throw new Error("Several tables were added. Choose the one that holds the truth.");
    }
    const table = this.#tables.get(this.#chosen);
    return table ? [under(table.name, table)] : [];
  }

  focus() {
    this.element.querySelector("button").focus();
  }

  #add(files) {
    const known = this.#tables.size;
    const scans = files.filter((file) => !isTable(file));
    const tables = files.filter(isTable);
    const paths = tables.map((table) => this.#addTable(table));
    if (this.#tables.size > known) this.#choose(this.#tables.size === 1 ? paths[0] : null);
    // Two folders may both hold a 1.png, and neither may replace the other.
    const clashes = scans.some((file) => !isSame(file, this.#cases.get(pathOf(file)) ?? file));
    this.#added++;
    for (const file of scans)
      this.#cases.set((clashes ? `added ${this.#added}/` : "") + pathOf(file), file);
    this.#showCases();
  }

  #showCases() {
    const megabytes = sum([...this.#cases.values()].map((file) => file.size)) / 1e6;
    const clear = () => {
      this.#cases.clear();
      this.#tables.clear();
      this.#choose("");
      this.#showCases();
      this.focus();
    };
    replace(
      this.#casesLine,
      this.hasCases && [
        el("strong", {}, `${counted(this.#cases.size, "file")}, ${megabytes.toFixed(1)} MB`),
        button("Clear", clear, { kind: "small", ariaLabel: "Clear the cases and the table" }),
      ],
    );
  }

  /** Returns the path that it goes by. */
  #addTable(table) {
    const isTaken = !isSame(table, this.#tables.get(pathOf(table)) ?? table);
    const path = pathOf(table) + (isTaken ? ` (${this.#tables.size + 1})` : "");
    this.#tables.set(path, table);
    return path;
  }

  #choose(path) {
    this.#chosen = path;
    const remove = () => {
      this.#tables.clear();
      this.#choose("");
    };
    const option = (value, label = value) => el("option", { value }, label);
    const paths = [...this.#tables.keys()];
    const select = el("select", { ariaLabel: "The truth table" }, [
      path === null && el("option", { hidden: true }, "Choose the truth table"),
      paths.map((each) => option(each)),
      option("", "None of these"),
    ]);
    if (path !== null) select.value = path;
    select.onchange = () => {
      this.#chosen = select.value;
    };
    replace(
      this.#tableLine,
      paths.length > 1 && select,
      paths.length === 1 && [
        el("strong", {}, path),
        button("Remove", remove, { kind: "small", ariaLabel: "Remove the truth table" }),
      ],
    );
  }
}
