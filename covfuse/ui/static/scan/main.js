// The "Read a scan" tab: a worklist, and one of its scans on show.

import { counted } from "../counted.js";
import { isPassing } from "../http.js";
import { remembered } from "../remembered.js";
import { offerSelection } from "../selection.js";
import { Viewer } from "../viewer/viewer.js";
import { Downloads } from "./downloads.js";
import { listenForScans } from "./intake.js";
import { OpenScan } from "./open_scan.js";
import { Panel } from "./panel.js";
import { Sending } from "./sending.js";
import { Table } from "./table.js";
import { Worklist } from "./worklist.js";

const lastOpen = remembered("open scan");

class ReadingTab {
  worklist = new Worklist();
  #open = null;
  #section;
  #table;

  constructor(root, settings, trigger) {
    const { worklist } = this;
    const panel = new Panel(root);
    this.panel = panel;
    this.settings = settings;
    this.verdict = root.querySelector("#verdict");
    this.viewer = new Viewer(panel.part("viewer"));
    this.downloads = new Downloads(panel.part("downloads"), this.viewer, (rest) => {
      const path = this.#open.path(rest);
      return this.#try(() => worklist.download(path));
    });
    this.#setUpTable(root.querySelector("#worklist"));

    const onClick = (name, action) => (panel.part(name).onclick = () => action(this.#open));
    onClick("again", (scan) => this.#try(() => scan.scoreAgain()));
    onClick("cancel", (scan) => this.#try(() => scan.cancel()));
    onClick("part", (scan) => this.#regroup([scan.number], false));
    onClick("close", (scan) => this.#remove([scan.number]));

    worklist.addEventListener("change", () => this.#update());
    worklist.addEventListener("lost", () => panel.showError(worklist.loss));
    worklist.addEventListener(
      "connection",
      () => (panel.part("offline").hidden = !worklist.isOffline),
    );
    worklist.refresh();

    const sending = new Sending(panel.part("sending"), worklist, settings.maxUploadBytes);
    const receive = (send) =>
      this.#try(async () => {
        if (settings.claimsGpu)
          await worklist.open().then(() => trigger("claim_gpu", { key: worklist.key }));
        this.#showNew(await send());
      });
    listenForScans(root, {
      onFiles: (files) => receive(sending.files(files)),
      onExample: (number) => receive(sending.example(number)),
      onError: (error) => panel.showError(error),
    });
    root.dataset.ready = "";
  }

  #setUpTable(section) {
    const { worklist } = this;
    const actions = {
      open: (number) => this.#show(number),
      enter: () => this.viewer.focus(),
      table: () =>
        this.#try(() => worklist.download("worklist/table", { json: { numbers: table.order } })),
      review: () => offerSelection({ numbers: table.selection, headers: worklist.headers }),
      join: () => this.#regroup(table.selection, true),
      remove: () => {
        const numbers = table.selection;
        const question = `Delete ${counted(numbers.length, "scan")} from the worklist and the server?`;
        if (numbers.length && confirm(question)) this.#remove(numbers);
      },
    };
    const table = new Table(section, worklist.rows, actions);
    const button = (name) => section.querySelector(`[data-action=${name}]`);
    for (const name of ["table", "review", "join", "remove"]) button(name).onclick = actions[name];
    table.addEventListener("selection", () => {
      const rows = table.selection.map((number) => worklist.rows.get(number));
      button("review").disabled = button("remove").disabled = !rows.length;
      button("join").hidden = rows.length < 2 || !rows.every((row) => row.isPictures);
    });
    this.#section = section;
    this.#table = table;
  }

  /** Shows what goes wrong, and offers to try again where that may help. */
  async #try(action) {
    this.panel.showError(null);
    try {
      await action();
    } catch (error) {
      const mayHelp = isPassing(error) || error.status >= 429;
      this.panel.showError(error, mayHelp && (() => this.#try(action)));
      this.worklist.refresh();
    }
  }

  #remove(numbers) {
    return this.#try(async () => {
      await this.worklist.change("removal", numbers);
      if (this.worklist.rows.size > 1) this.#table.focus();
      else if (this.#open) this.viewer.focus({ focusVisible: false });
      else this.panel.root.querySelector("[data-picks]").focus();
    });
  }

  #regroup(numbers, asOne) {
    return this.#try(async () =>
      this.#showNew(await this.worklist.change(`regrouping?as_one=${asOne}`, numbers)),
    );
  }

  #showNew(numbers) {
    if (!this.worklist.rows.has(numbers[0])) return;
    this.#show(numbers[0]);
    if (numbers.length > 1) this.#table.focus();
    else this.viewer.focus({ focusVisible: false });
  }

  #update() {
    const { rows } = this.worklist;
    const wanted = lastOpen.value;
    const place = Math.max(this.#table.order.indexOf(wanted), 0);
    this.#section.hidden = rows.size < 2;
    this.#table.update();
    // A scan that has gone gives way to the one that took its place.
    const { order } = this.#table;
    this.#show(rows.has(wanted) ? wanted : (order[place] ?? order.at(-1)));
  }

  #show(number) {
    if (number === this.#open?.number) return;
    this.#open?.close();
    const row = this.worklist.rows.get(number);
    this.#open = row ? new OpenScan(this, row) : null;
    this.#table.setCurrent(number);
    lastOpen.value = number;
    if (!row) this.panel.setState("empty");
  }
}

export function mount(element, settings, trigger) {
  new ReadingTab(element.querySelector(".cf-reading"), settings, trigger);
}
