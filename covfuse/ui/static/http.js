// Talks to our own routes. Every failure is an Error whose message can be shown as it is.

import { el } from "./dom.js";
import { pathOf } from "./files.js";

const ROUTES = new URL("../", import.meta.url);
const LONGEST_PAUSE_MS = 5000;
const UNREACHABLE = "The server can't be reached. Check the connection and try again.";
const BY_STATUS = {
  401: "You are signed out. Reload the page and sign in again.",
  413: "The upload is larger than the proxy in front of this server allows.",
};

function failure(status, body) {
  let detail;
  try {
    ({ detail } = JSON.parse(body));
  } catch {
    // A proxy's error page is not JSON.
  }
  const fallback = BY_STATUS[status] ?? `The server could not do that (error ${status}).`;
  return Object.assign(new Error(typeof detail === "string" ? detail : fallback), { status });
}

/**
 * @param {string} path
 * @param {RequestInit & { json?: unknown }} [options] With `json`, the request is a POST of it.
 */
export async function request(path, { json, headers, ...options } = {}) {
  const sent = json === undefined ? {} : { method: "POST", body: JSON.stringify(json) };
  if (sent.body) headers = { "Content-Type": "application/json", ...headers };
  const response = await fetch(new URL(path, ROUTES), { ...sent, ...options, headers }).catch(
    (error) => Promise.reject(error.name === "AbortError" ? error : new Error(UNREACHABLE)),
  );
  if (!response.ok) throw failure(response.status, await response.text());
  return response;
}

/** Whether the same request may work a moment later: no answer came, or a proxy's in its place. */
export const isPassing = (error) =>
  error.name !== "AbortError" && [undefined, 502, 503, 504].includes(error.status);

/** Longer after each failure in a row. */
export const retryPauseMs = (failures) => Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS);

/** Saves a response under the name that the server gives it. */
export async function download(path, options) {
  const response = await request(path, options);
  const name = response.headers.get("Content-Disposition").split("UTF-8''")[1];
  const content = await response.blob().catch(() => Promise.reject(new Error(UNREACHABLE)));
  const href = URL.createObjectURL(content);
  el("a", { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Posts files with their folders' names, and resolves to the JSON answer.
 * @param {string} path
 * @param {Iterable<File>} files
 * @param {object} [options]
 * @param {Record<string, string>} [options.headers]
 * @param {Record<string, string>} [options.fields]
 * @param {(share: number) => void} [options.onProgress]
 * @param {AbortSignal} [options.signal]
 */
export function upload(path, files, { headers = {}, fields = {}, onProgress, signal } = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const file of files) form.append("files", file, pathOf(file));
  // fetch reports no upload progress.
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", new URL(path, ROUTES));
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    xhr.onload = () =>
      xhr.status < 300
        ? resolve(JSON.parse(xhr.responseText))
        : reject(failure(xhr.status, xhr.responseText));
    xhr.onerror = () => reject(new Error(UNREACHABLE));
    xhr.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => xhr.abort());
    if (signal?.aborted) reject(signal.reason);
    else xhr.send(form);
  });
}
