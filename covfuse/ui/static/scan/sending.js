// Uploads on their way into the worklist. They go one after another, under one progress bar.

import { showProgress } from "./panel.js";

const newName = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export class Sending {
  #node;
  #worklist;
  #maxBytes;
  #queue = Promise.resolve();
  #cancelling = new AbortController();

  constructor(node, worklist, maxBytes) {
    this.#node = node;
    this.#worklist = worklist;
    this.#maxBytes = maxBytes;
    node.querySelector("button").onclick = () => {
      this.#cancelling.abort();
      this.#cancelling = new AbortController();
    };
  }

  /**
   * These give a function that resolves to the new scans' numbers, or to none if cancelled.
   * Calling it again replaces whatever an earlier call got through.
   */
  files(files) {
    const onProgress = (share) =>
      share < 1
        ? showProgress(this.#node, "Uploading…", share)
        : showProgress(this.#node, "Reading…");
    return this.#attempt((name, signal) => {
      this.#check(files);
      return this.#worklist.upload(name, files, { signal, onProgress });
    });
  }

  example(number) {
    return this.#attempt(async (name, signal) => {
      const path = `examples/${number}?name=${name}`;
      return (await this.#worklist.request(path, { method: "POST", signal })).json();
    });
  }

  #check(files) {
    const refusal = (message) => Object.assign(new Error(message), { status: 400 });
    if (!files.length)
      throw refusal("There is no file in that. Choose a folder that holds a scan.");
    // The server would refuse it too, but browsers hide an answer that comes mid-upload.
    if (files.reduce((sum, file) => sum + file.size, 0) > this.#maxBytes) {
      throw refusal(`That is over the limit of ${this.#maxBytes / 2 ** 30} GB. Send it in parts.`);
    }
  }

  #attempt(send) {
    const name = newName();
    return () => {
      const { signal } = this.#cancelling;
      const turn = this.#queue.then(() => this.#run(send, name, signal));
      this.#queue = turn.catch(() => {});
      return turn;
    };
  }

  async #run(send, name, signal) {
    const worklist = this.#worklist;
    if (signal.aborted) return [];
    showProgress(this.#node, "Reading…");
    try {
      await worklist.open();
      const numbers = await send(name, signal);
      await worklist.refresh();
      signal.throwIfAborted();
      return numbers;
    } catch (error) {
      if (!signal.aborted) throw error;
      // The server may have it all by now, and would read on.
      worklist.ask(`uploads?name=${name}`, { method: "DELETE" }).then(
        () => worklist.refresh(),
        () => {},
      );
      return [];
    } finally {
      this.#node.hidden = true;
    }
  }
}
