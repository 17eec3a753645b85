// The download buttons, each enabled once there is something behind it.

export class Downloads {
  #buttons;
  #note;

  /** `save(path)` downloads from the open scan. */
  constructor(node, viewer, save) {
    this.#buttons = [...node.querySelectorAll("button")];
    this.#note = node.querySelector("#dicom-note");
    const withNames = node.querySelector("#scan-with-names");
    const asShown = () =>
      new URLSearchParams({
        ...viewer.window,
        opacity: viewer.shownOpacity,
        names: withNames.checked,
      });
    for (const button of this.#buttons) {
      const { overlay, report } = button.dataset;
      button.onclick = async () => {
        // Not `disabled`, which would drop the keyboard's focus.
        if (button.ariaBusy) return;
        button.ariaBusy = true;
        const file = report ? `reports/${report}` : `overlays/${viewer.index}/${overlay}`;
        await save(`${file}?${asShown()}`);
        button.ariaBusy = null;
      };
    }
  }

  enable({ overlays, reports }) {
    for (const button of this.#buttons)
      button.disabled = !(button.dataset.report ? reports : overlays);
  }

  warnOfLink(warning) {
    this.#note.textContent = warning ?? this.#note.dataset.usual;
  }
}
