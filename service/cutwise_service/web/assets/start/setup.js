// Starting a session, on the built-in graph or on the user's own files.

import { byId } from "../common/dom.js";
import { get, post, remove, sessionPath, upload } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { checkClasses } from "../page/files.js";
import { requestAutoplay, saveScript } from "../page/scripts.js";
import { Settings } from "./settings.js";
import { Sources } from "./sources.js";

export const sessionAddress = (id) => `?${new URLSearchParams({ session: id })}`;

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
/** Under this key, a start that is tried again gets the session that the first try made. */
let key = randomKey();

/** Gives the form's files. `onStored` hears when the server's graphs or sessions have changed. */
export function enableSetup(onStored) {
  const settings = new Settings();
  const sources = new Sources(() => {
    const { graph, labels } = sources;
    key = randomKey();
    byId("setup-rest").hidden = !graph.result && (!graph.file || byId("setup-rest").hidden);
    byId("label-use").hidden = !labels.file;
    settings.offer(graph.result, labels.result);
  }, onStored);

  // It stays busy after a start, for the browser takes a while to leave the page.
  const setBusy = (busy) => (byId("start").ariaBusy = busy);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    key = randomKey();
    setBusy(false);
  });
  async function start(task) {
    if (byId("start").ariaBusy === "true") return;
    setBusy(true);
    clearError();
    try {
      await task();
    } catch (error) {
      setBusy(false);
      // A graph may have been deleted. That the lists fail too would only hide the cause.
      onStored().catch(() => {});
      throw error;
    }
  }

  async function fromFiles() {
    await sources.ready();
    const chosen = { graph: sources.graph.result.id, ...settings.chosen() };
    const { result, file } = sources.labels;
    if (!result) return begin(chosen, {});
    checkClasses(result, chosen.classes);
    const played = byId("setup").elements.use.value === "play";
    const history = [file, sources.labelOptions];
    await begin(chosen, played ? { rows: result.labels } : { history });
  }

  byId("demo").onclick = () =>
    start(async () => {
      const { graph, classes, labels } = await get("examples/karate");
      await begin({ graph, classes }, { rows: labels });
    });
  // A browser cannot point at a wrong value that is folded away.
  const unfold = (event) => event.target.closest("details")?.toggleAttribute("open", true);
  byId("setup").addEventListener("invalid", unfold, true);
  // To leave an option reads its file again, which could move the button away in mid-click.
  byId("begin").onmousedown = (event) => event.preventDefault();
  byId("setup").onsubmit = (event) => {
    event.preventDefault();
    byId("begin").focus();
    start(fromFiles);
  };
  return sources;
}

/** Start a session and go to it, with `rows` to play, or a file and its options as `history`. */
async function begin(settings, { rows, history }) {
  const { id } = await post("sessions", settings, key);
  try {
    if (history) await upload(`${sessionPath(id)}/labels/upload`, ...history);
    if (rows) {
      await saveScript(id, rows);
      requestAutoplay(id);
    }
  } catch (error) {
    // If it stays, the next try goes on with it.
    await remove(sessionPath(id)).catch(() => {});
    throw error;
  }
  location.assign(sessionAddress(id));
}
