// Makes a session, or imports one.

import { el, replace } from "../../dom.js";
import { Choice } from "../choice.js";
import { hashOf } from "../link.js";
import {
  Actions,
  button,
  card,
  checkbox,
  field,
  fileButton,
  heading,
  hint,
  row,
} from "../parts.js";
import { MODES } from "../words.js";
import { FilePicker } from "./picker.js";
import { Progress } from "./progress.js";
import { sendArchive, sendSession } from "./send.js";

const PICTURES = [
  ["auto", "Are one scan if they look alike"],
  ["separate", "Are each a case"],
  ["series", "Are one scan"],
];

/**
 * `ticket` is that of a session whose cases are being scored already. With a `selection` from the
 * worklist, those scans are the cases.
 */
export function setupPage(page, { ownerKeyNeeded }, { ticket, selection }, signal) {
  const name = el("input", { type: "text", maxLength: 100, placeholder: defaultName() });
  const picker = new FilePicker((error) => actions.say(error.message), signal, selection);
  const split = el("input", { type: "checkbox" });
  const pictures = el(
    "select",
    {},
    PICTURES.map(([value, label]) => el("option", { value }, label)),
  );
  const mode = new Choice("Mode", MODES, { layout: "cards", value: "blinded" });
  const leadReads = el("input", { type: "checkbox", checked: !selection });
  const readers = el("textarea", { rows: 3, placeholder: "Leave empty to read alone" });
  const ownerKey = el("input", { type: "password", autocomplete: "off" });
  const [actions, progress] = [new Actions(), new Progress(signal)];

  // A teacher who reads could not write the lessons first.
  mode.element.addEventListener("change", () => {
    if (mode.value === "teaching") leadReads.checked = false;
  });

  const asOwner = () => ({ "X-Owner-Key": encodeURIComponent(ownerKey.value) });

  async function create() {
    if (!picker.hasCases && !selection) {
      picker.focus();
      throw new Error("Add the cases first: files, a folder or a ZIP.");
    }
    const plan = {
      name: name.value.trim() || name.placeholder,
      mode: mode.value,
      readers: readers.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
      lead_reads: leadReads.checked,
      split_series: split.checked,
      pictures: pictures.value,
    };
    const files = { cases: picker.cases, tables: picker.tables, selection };
    const begun = await progress.during("Uploading", (signal, onProgress) =>
      sendSession(plan, files, { headers: asOwner(), signal, onProgress }),
    );
    open(await progress.follow(begun));
  }

  const restore = (files) =>
    actions.run(async () => {
      const send = (signal, onProgress) =>
        sendArchive(files, { headers: asOwner(), signal, onProgress });
      open(await progress.during("Importing", send));
    });
  const onsubmit = (event) => {
    event.preventDefault();
    actions.run(create);
  };
  const intro = "Readers grade each case, with or without the model. You get the statistics.";
  replace(
    page,
    heading("New review session", intro),
    el(
      "form",
      { className: "rv-setup", onsubmit },
      card(
        "Cases",
        picker.element,
        !selection && field("Numbered pictures in one folder", pictures),
        checkbox("Make every slice a case of its own", split),
      ),
      card(
        "Session",
        field("Name", name),
        mode.element,
        field("Readers, one a line", readers),
        checkbox("I read the cases too", leadReads),
        ownerKeyNeeded &&
          field("Owner key", ownerKey, hint("Only this server's owner can make sessions.")),
      ),
      el(
        "div",
        { className: "rv-setup-go" },
        actions.element,
        progress.element,
        row(
          button("Make the session", null, { type: "submit", kind: "primary" }),
          fileButton("Import an archive", restore, { id: "review-archive" }),
          hint("To go on with a session, open its private link."),
        ),
      ),
    ),
  );
  if (ticket) actions.run(async () => open(await progress.follow(ticket)));
}

const open = (key) => location.replace(hashOf("lead", key));

const defaultName = () =>
  `Review of ${new Date().toLocaleDateString("en", { dateStyle: "medium" })}`;
