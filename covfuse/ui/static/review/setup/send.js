// Uploads a session's files in batches, so that no request meets a limit that the whole would.

import { request, upload } from "../../http.js";
import { Routes } from "../link.js";
import { sum } from "../words.js";

const BATCH_BYTES = 64e6;
const BATCH_FILES = 1000;

const sizeOf = (files) => sum(files.map((file) => file.size));

function* batches(files) {
  let [batch, bytes] = [[], 0];
  for (const file of files) {
    if (batch.length && (bytes + file.size > BATCH_BYTES || batch.length === BATCH_FILES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length) yield batch;
}

/** Resolves to the ticket, once the server has all that it needs. */
export async function sendSession(
  plan,
  { cases, tables, selection },
  { headers, signal, onProgress },
) {
  const { ticket } = await (await request("review/sessions", { method: "POST", headers })).json();
  const routes = new Routes("sessions", ticket);
  const abandon = () =>
    routes.fetch("progress", { method: "DELETE", keepalive: true }).catch(() => {});
  addEventListener("pagehide", abandon);
  try {
    const total = sizeOf(cases) || 1;
    let sent = 0;
    for (const batch of batches(cases)) {
      const size = sizeOf(batch);
      signal.throwIfAborted();
      await routes.upload("scans", batch, {
        signal,
        onProgress: (share) => onProgress((sent + share * size) / total),
      });
      sent += size;
    }
    const fields = { plan: JSON.stringify({ ...plan, worklist_scans: selection?.numbers }) };
    await routes.upload("plan", tables, { signal, fields, headers: selection?.headers });
    return ticket;
  } catch (error) {
    abandon();
    throw error;
  } finally {
    removeEventListener("pagehide", abandon);
  }
}

/** Resolves to the lead's key. */
export async function sendArchive(files, options) {
  await request("review/imports", { headers: options.headers });
  return (await upload("review/imports", files, options)).key;
}
