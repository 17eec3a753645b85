// Collects the cases, over as many drops as it takes, and the truth table.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { droppedFiles, pathOf } from "../../files.js";
import { button, fileButton, hint, row } from "../parts.js";
import { sum } from "../words.js";

export const TABLE_TYPES = ".csv,.tsv,.txt,.xlsx";
const TABLE_NAME = /^[^.~].*\.(csv|tsv|xlsx)$/i;

const isSame = (a, b) => a.size === b.size && a.lastModified === b.lastModified;
const under = (relativePath, file) => Object.assign(new File([file], file.name), { relativePath });

export class FilePicker {
  #cases = new Map();
  #table = null;
  #added = 0;
  #casesLine = el("div", { className: "cf-row", role: "status" });
  #tableLine = el("div", { className: "cf-row", role: "status" });

  constructor(onError, signal) {
    const add = (files) => this.#add(files);
    const choose = ([table]) => this.#setTable(table);
    const zone = el(
      "div",
      { className: "rv-drop" },
      el("strong", {}, "Drop slices, series, folders or ZIP files"),
      hint(
        "DICOM, NIfTI or pictures. Readers never see their names. Add every case now: none can join later.",
      ),
      row(
        fileButton("Choose a folder", add, { id: "review-folder", webkitdirectory: true }),
        fileButton("Choose files", add, { id: "review-files", multiple: true }),
      ),
      this.#casesLine,
    );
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

  /** None or one. */
  get tables() {
    return this.#table ? [under(this.#table.name, this.#table)] : [];
  }

  focus() {
    this.element.querySelector("button").focus();
  }

  #add(files) {
    const tables = files.filter((file) => TABLE_NAME.test(file.name));
    if (tables.length === 1 && !this.#table) this.#setTable(tables[0]);
    const scans = files.filter((file) => file !== this.#table);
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
      this.#showCases();
      this.focus();
    };
    replace(
      this.#casesLine,
      this.hasCases && [
        el("strong", {}, `${counted(this.#cases.size, "file")}, ${megabytes.toFixed(1)} MB`),
        button("Clear", clear, { kind: "small", ariaLabel: "Clear the cases" }),
      ],
    );
  }

  #setTable(table) {
    this.#table = table;
    const remove = button("Remove", () => this.#setTable(null), {
      kind: "small",
      ariaLabel: "Remove the truth table",
    });
    replace(this.#tableLine, table && [el("strong", {}, table.name), remove]);
  }
}
