// The "Read a scan" tab: one upload at a time.

import { request, upload } from "../http.js";
import { Viewer } from "../viewer/viewer.js";
import { Downloads } from "./downloads.js";
import { HeldUpload } from "./held.js";
import { listenForScans } from "./intake.js";
import { Panel } from "./panel.js";
import { OpenSeries } from "./series.js";

class ReadingTab {
  #sending = null;
  #held = null;
  #series = null;

  constructor(root, settings, trigger) {
    const panel = new Panel(root);
    const onError = (error) => panel.showError(error);
    this.panel = panel;
    this.settings = settings;
    this.trigger = trigger;
    this.verdict = root.querySelector("#verdict");
    this.viewer = new Viewer(panel.part("viewer"));
    this.downloads = new Downloads(panel.part("downloads"), this.viewer, (path) =>
      this.#series.download(path).then(() => onError(null), onError),
    );
    panel.part("series").onchange = ({ target }) => this.#show(Number(target.value));
    panel.part("again").onclick = () => this.#series.score();
    panel.part("cancel").onclick = () =>
      this.#series ? this.#series.cancel().catch(onError) : this.#close();
    panel.part("close").onclick = () => {
      this.#close();
      root.querySelector("[data-picks]").focus();
    };
    addEventListener("pagehide", () => this.#close());
    listenForScans(root, {
      onFiles: (files) => this.#open((signal) => this.#send(files, signal)),
      onExample: (number) =>
        this.#open(async () =>
          (await request(`reading/examples/${number}`, { method: "POST" })).json(),
        ),
      onError,
    });
    root.dataset.ready = "";
  }

  async #send(files, signal) {
    const { maxUploadBytes } = this.settings;
    if (!files.length)
      throw new Error("There is no file in that. Choose a folder that holds a scan.");
    // The server would refuse it too, but browsers hide an answer that comes mid-upload.
    if (files.reduce((sum, file) => sum + file.size, 0) > maxUploadBytes) {
      throw new Error(
        `That is over the limit of ${maxUploadBytes / 2 ** 30} GB. Send one study at a time.`,
      );
    }
    const onProgress = (share) =>
      share < 1
        ? this.panel.showProgress("Uploading…", share)
        : this.panel.showProgress("Reading…");
    return upload("reading/uploads", files, { signal, onProgress });
  }

  async #open(send) {
    // The last scan goes first, so that its verdict can't be taken for the new one's.
    this.#close();
    this.#sending = new AbortController();
    const { signal } = this.#sending;
    this.panel.setState("sending");
    this.panel.showProgress("Reading…");
    try {
      const held = new HeldUpload(await send(signal));
      if (signal.aborted) return held.delete();
      this.#held = held;
    } catch (error) {
      if (signal.aborted) return;
      this.#close();
      return this.panel.showError(error);
    }
    this.panel.showContents(this.#held.contents);
    this.#show(0);
    this.viewer.focus({ focusVisible: false });
  }

  #show(number) {
    this.#series?.close();
    this.#series = new OpenSeries(this, this.#held, number);
    this.#series.score();
  }

  #close() {
    this.#sending?.abort();
    this.#series?.close();
    this.#held?.delete();
    this.#sending = this.#series = this.#held = null;
    this.panel.setState("empty");
    this.panel.showError(null);
  }
}

export function mount(element, settings, trigger) {
  new ReadingTab(element.querySelector(".cf-reading"), settings, trigger);
}
