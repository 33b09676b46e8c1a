// A session's script: the label rows it is to play, and how far it has come. The server never
// stores labels that are still to be revealed, so the browser keeps them across reloads.

import { Problem } from "./errors.js";

const STORE = "scripts";
const AUTOPLAY = "cutwise.autoplay";
let database;

function open() {
  const request = indexedDB.open("cutwise");
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = reject;
  });
}

async function transact(mode, work) {
  try {
    const transaction = (await (database ??= open())).transaction(STORE, mode);
    const requests = work(transaction.objectStore(STORE));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = reject;
    });
    return requests.map((request) => request.result);
  } catch {
    throw new Problem(
      "The browser would not keep the label file. Let this site store data, " +
        "or load the labels as history.",
    );
  }
}

export async function loadScript(id) {
  const [rows, played] = await transact("readonly", (store) => [
    store.get([id, "rows"]),
    store.get([id, "played"]),
  ]).catch(() => []);
  return { rows: rows ?? [], played: played ?? 0 };
}

export const saveScript = (id, rows) =>
  transact("readwrite", (store) => [store.put(rows, [id, "rows"]), store.put(0, [id, "played"])]);

export const savePlayed = (id, played) =>
  transact("readwrite", (store) => [store.put(played, [id, "played"])]);

export const forgetScript = (id) =>
  transact("readwrite", (store) => [store.delete([id, "rows"]), store.delete([id, "played"])]);

/** Have the script play as soon as the session opens, but not again on a reload. */
export const requestAutoplay = (id) => sessionStorage.setItem(AUTOPLAY, id);

export function takeAutoplay(id) {
  const requested = sessionStorage.getItem(AUTOPLAY) === id;
  sessionStorage.removeItem(AUTOPLAY);
  return requested;
}
