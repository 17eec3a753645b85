// An upload that the server holds for this page. Only its key leads to it.

import { download, request } from "../http.js";

const RETRY_PAUSE_MS = 2000;
const RETRIES = 5;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class HeldUpload {
  constructor({ key, ...contents }) {
    this.key = key;
    this.contents = contents;
    this.headers = { "X-Upload-Key": key };
  }

  request(number, path, options) {
    return request(`reading/series/${number}/${path}`, { headers: this.headers, ...options });
  }

  download(number, path) {
    return download(`reading/series/${number}/${path}`, { headers: this.headers });
  }

  /** Yields the scoring's progress until it has ended. Rides out a brief loss of connection. */
  async *progress(number, signal) {
    for (let seen = 0, failures = 0; ; ) {
      let news;
      try {
        news = await (await this.request(number, `scoring?seen=${seen}`, { signal })).json();
        failures = 0;
      } catch (error) {
        if (signal.aborted || error.status < 500 || ++failures > RETRIES) throw error;
        await pause(RETRY_PAUSE_MS);
        continue;
      }
      yield news;
      if (news.state !== "waiting" && news.state !== "running") return;
      seen += news.slices.length;
    }
  }

  /** If this does not get through, the upload still expires. */
  delete() {
    const options = { method: "DELETE", headers: this.headers, keepalive: true };
    return request("reading/upload", options).catch(() => {});
  }
}
