// The public HTTP API. Addresses are relative, so the page also works under a proxy's prefix.

import { persevere } from "./connection.js";
import { Problem } from "./errors.js";
import { currentKey, replaceKey } from "./key.js";

const GATEWAY_FAILURES = [502, 503, 504];
// The server's own 503 may be for work that would fail every time.
const REPEATS_WHEN_REFUSED = 3;
// What a program could do next is of no use to a person.
const ROUTE_ADVICE = /[.;] (GET|POST|DELETE) \/v1\/[^.]*\.$/;
const REPEATED = { repeatable: true };

export const graphPath = (id) => `graphs/${encodeURIComponent(id)}`;
export const sessionPath = (id) => `sessions/${encodeURIComponent(id)}`;

const asJson = (response) => response.json();
const silence = () => new Problem("The server did not answer.", { repeats: Infinity });
const keyed = (key) => key && { "Idempotency-Key": key };
const posting = (body, key) => ({
  method: "POST",
  headers: { "Content-Type": "application/json", ...keyed(key) },
  body: JSON.stringify(body),
});

export function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return send(path + (given.length ? `?${new URLSearchParams(given)}` : ""), {}, asJson, REPEATED);
}

/** For what is safe to repeat, if need be by its `key`: it is sent until the server answers. */
export const post = (path, body, key) => send(path, posting(body, key), asJson, REPEATED);

/** Sent once. With `keepalive`, the request outlives the page. */
export const postOnce = (path, body, { keepalive = false } = {}) =>
  send(path, { ...posting(body), keepalive }, asJson);

/** An option that is a list becomes a field for each item. A `signal` can stop the request. */
export async function upload(path, file, options, { key, signal, patient } = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...options, file })) {
    if (value instanceof File) await checkReadable(value);
    for (const each of [value].flat()) body.append(name, each);
  }
  return send(path, { method: "POST", headers: keyed(key), body, signal }, asJson, { patient });
}

/** For `catch`: a refusal with one of these statuses becomes null, and any other goes on. */
export const unless = (...statuses) => (error) => {
  if (!statuses.includes(error.status)) throw error;
  return null;
};

/** What is gone already counts as deleted. */
export const remove = (path) =>
  send(path, { method: "DELETE" }, async () => null, REPEATED).catch(unless(404));

/** Save a reply as a file, and tell `onBytes` how far it is. A link could not carry the key. */
export async function download(path, filename, onBytes) {
  const reader = await send(path, {}, async (response) => response.body.getReader());
  const pieces = [];
  for (let bytes = 0; ; ) {
    const { done, value } = await reader.read().catch(() => {
      throw new Problem("The file broke off, so nothing was saved. Try again.");
    });
    if (done) break;
    pieces.push(value);
    onBytes((bytes += value.length));
  }
  saveFile(pieces, "text/csv", filename);
}

export function saveFile(pieces, type, filename) {
  const href = URL.createObjectURL(new Blob(pieces, { type }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A browser will not send a file that changed after it was chosen, and blames the network. */
async function checkReadable(file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem(`${file.name} has been changed or moved meanwhile. Choose it again.`);
  });
}

async function send(path, request, read, manner = {}) {
  const lost = () => Promise.reject(silence());
  for (;;) {
    const key = currentKey();
    const headers = { ...request.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const attempt = async (cutShort) => {
      const signal = request.signal ?? cutShort;
      const response = await fetch(`v1/${path}`, { ...request, headers, signal }).catch(lost);
      if (!response.ok) throw await problemOf(response);
      return read(response).catch(lost);
    };
    try {
      return await persevere(attempt, manner);
    } catch (error) {
      if (error.status !== 401) throw error;
    }
    await replaceKey(key);
  }
}

async function problemOf(response) {
  const { status } = response;
  const { detail, ...members } = await response.json().catch(() => ({}));
  if (typeof detail !== "string") {
    const repeats = GATEWAY_FAILURES.includes(status) ? Infinity : 0;
    return new Problem(`The server could not do that (status ${status}).`, { status, repeats });
  }
  const repeats = status === 503 ? REPEATS_WHEN_REFUSED : 0;
  return new Problem(detail.replace(ROUTE_ADVICE, "."), { ...members, status, repeats });
}
