// Starting a session: on the built-in graph, on a table of records, or on a graph's files.

import { byId } from "../common/dom.js";
import { get, post, remove, sessionPath, upload } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { checkClasses } from "../page/files.js";
import { requestAutoplay, saveScript } from "../page/scripts.js";
import { Settings } from "./settings.js";
import { Sources } from "./sources.js";
import { previewOf, Table } from "./table.js";

export const sessionAddress = (id) => `?${new URLSearchParams({ session: id })}`;

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
/** Under this key, a start that is tried again gets the session that the first try made. */
let key = randomKey();

/**
 * Gives the graph's `sources`, and a function that takes dropped files. `onStored` hears when the
 * server's graphs or sessions have changed.
 */
export function enableSetup(onStored) {
  const settings = new Settings();
  const sources = new Sources(show, onStored);
  const table = new Table(show, drop);
  sources.graph.addTool("Use as records", () => {
    const { file } = sources.graph;
    sources.setGraph(null);
    table.set(file);
  });
  table.field.addTool("Use as graph", () => {
    sources.setGraph(table.field.file);
    table.set(null);
  });

  function show() {
    const { graph, labels } = sources;
    // A stored graph that is chosen takes the table's place.
    if (graph.result && table.field.file) return table.set(null);
    const source = table.field.file ? table.field : graph;
    key = randomKey();
    byId("setup").dataset.source = table.field.file ? "table" : sources.empty ? "none" : "graph";
    byId("setup-rest").hidden = !source.result && (!source.file || byId("setup-rest").hidden);
    byId("label-use").hidden = !labels.file;
    if (source === graph) settings.offer(graph.result?.columns, labels.result?.classes);
    else if (source.result) settings.offer(table.columns, table.classes);
  }

  /** A lone file that has a time and links is a table of records. */
  async function drop(files) {
    const [file, ...others] = files;
    if (others.length === 0 && table.field.file) return table.set(file);
    const lone = others.length === 0 && sources.empty;
    const preview = lone && (await previewOf(file).catch(() => null));
    if (preview?.suggested) return table.set(file, preview);
    table.set(null);
    sources.drop(files);
  }

  // It stays busy after a start, for the browser takes a while to leave the page.
  const setBusy = (busy) => (byId("start").ariaBusy = busy);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    key = randomKey();
    setBusy(false);
  });
  /** `task` gives the id of the session to go to, if it starts one. */
  async function run(task) {
    if (byId("start").ariaBusy === "true") return;
    setBusy(true);
    clearError();
    try {
      const id = await task();
      if (id) location.assign(sessionAddress(id));
      else setBusy(false);
    } catch (error) {
      setBusy(false);
      // A graph may have been deleted. That the lists fail too would only hide the cause.
      onStored().catch(() => {});
      throw error;
    }
  }

  async function fromGraph() {
    await sources.ready();
    const chosen = { graph: sources.graph.result.id, ...settings.forGraph() };
    const { result, file } = sources.labels;
    if (!result) return begin(chosen, {});
    checkClasses(result, chosen.classes);
    const played = byId("setup").elements.use.value === "play";
    const history = [file, sources.labelOptions];
    return begin(chosen, played ? { rows: result.labels } : { history });
  }

  async function fromTable() {
    const fields = { ...(await table.fields()), settings: JSON.stringify(settings.forTable()) };
    return (await table.send("sessions/upload", fields, { key })).id;
  }

  async function backtest() {
    const fields = await table.fields({ labelled: true });
    const { classes, name, ...others } = settings.forTable();
    const aim = { positive: others.rare || classes[1], settings: JSON.stringify(others) };
    await (await import("./backtest.js")).runBacktest(table, { ...fields, ...aim });
  }

  byId("demo").onclick = () =>
    run(async () => {
      const { graph, classes, labels } = await get("examples/karate");
      return begin({ graph, classes }, { rows: labels });
    });
  // A browser cannot point at a wrong value that is folded away.
  const unfold = (event) => event.target.closest("details")?.toggleAttribute("open", true);
  byId("setup").addEventListener("invalid", unfold, true);
  // To leave an option reads its file again, which could move the button away in mid-click.
  for (const id of ["begin", "try"]) byId(id).onmousedown = (event) => event.preventDefault();
  byId("setup").onsubmit = (event) => {
    event.preventDefault();
    const button = event.submitter ?? byId("begin");
    button.focus();
    run(button === byId("try") ? backtest : table.field.file ? fromTable : fromGraph);
  };
  return { sources, drop };
}

/** Start a session and give its id, with `rows` to play, or a file and its options as `history`. */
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
  return id;
}
