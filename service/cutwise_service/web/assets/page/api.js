// The public HTTP API. Addresses are relative, so the page also works under a proxy's prefix.

import { Problem } from "./errors.js";
import { currentKey, replaceKey } from "./key.js";

export const graphPath = (id) => `graphs/${encodeURIComponent(id)}`;
export const sessionPath = (id) => `sessions/${encodeURIComponent(id)}`;

export async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const suffix = given.length ? `?${new URLSearchParams(given)}` : "";
  return (await send(path + suffix, {})).json();
}

/** With `keepalive`, the request outlives the page. */
export async function post(path, body, { keepalive = false } = {}) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(body), keepalive };
  return (await send(path, request)).json();
}

export async function upload(path, file, options) {
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) body.append(name, value);
  body.append("file", file);
  return (await send(path, { method: "POST", body })).json();
}

export const remove = (path) => send(path, { method: "DELETE" });

/** For `catch`: a 409 becomes null, and any other failure goes on. */
export function unlessConflict(error) {
  if (error.status !== 409) throw error;
  return null;
}

/** Save a reply as a file. A plain link could not carry the key. */
export async function download(path, filename) {
  const href = URL.createObjectURL(await (await send(path, {})).blob());
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function send(path, request) {
  for (;;) {
    const key = currentKey();
    const headers = { ...request.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(`v1/${path}`, { ...request, headers }).catch(() => {
      throw new Problem("The server did not answer. Check that it is running, then try again.");
    });
    if (response.ok) return response;
    if (response.status !== 401) throw await problemOf(response);
    await replaceKey(key);
  }
}

async function problemOf(response) {
  const { detail, options } = await response.json().catch(() => ({}));
  const fallback = `The server could not do that (status ${response.status}). Try again.`;
  return new Problem(typeof detail === "string" ? detail : fallback, response.status, options);
}
