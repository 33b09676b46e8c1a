// The sessions and graphs that the server holds, newest first.

import { byId, fill, h } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { get, graphPath, remove, sessionPath } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { graphName, graphSize } from "../page/files.js";
import { forgetScript } from "../page/scripts.js";
import { sessionAddress } from "./setup.js";

const SHOWN_AT_FIRST = 6;
const ID_SHOWN = 8;
const PAGE_SIZE = 1000;
const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** `useGraph` hears of a graph on which a new session is wanted. */
export async function showStored(useGraph) {
  const [sessions, graphs] = await Promise.all([everything("sessions"), everything("graphs")]);
  const names = new Map(graphs.map((graph) => [graph.id, graphName(graph)]));

  function row(opener, facts, question, erase) {
    const onclick = async () => {
      if (!confirm(question)) return;
      clearError();
      await erase();
      await showStored(useGraph);
    };
    return h(
      "li",
      {},
      h("div", {}, opener, facts.map((line) => h("span", { className: "hint" }, line))),
      h("button", { type: "button", className: "quiet", onclick }, "Delete"),
    );
  }

  showList("sessions", "Sessions", sessions, ({ id, graph, classes, rule, created, events }) => {
    const when = WHEN.format(new Date(created));
    const facts = [
      `${id.slice(0, ID_SHOWN)} · ${counted(events, "event")}`,
      `${when} · ${counted(classes.length, "class", "classes")} · ${rule}`,
    ];
    return row(
      h("a", { className: "name", href: sessionAddress(id) }, names.get(graph) ?? graph),
      facts,
      "Delete this session and all its labels for good?",
      () => remove(sessionPath(id)).then(() => forgetScript(id)),
    );
  });
  showList("graphs", "Graphs", graphs, (graph) => {
    const opener = { type: "button", className: "link name", onclick: () => useGraph(graph) };
    return row(
      h("button", { ...opener, title: "Start a session on this graph" }, graphName(graph)),
      [graphSize(graph)],
      `Delete the graph ${graphName(graph)} for good?`,
      () => remove(graphPath(graph.id)),
    );
  });
}

async function everything(path) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { cursor, limit: PAGE_SIZE });
    items.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  return items.reverse();
}

function showList(id, title, items, row, shown = SHOWN_AT_FIRST) {
  const onclick = () => showList(id, title, items, row, items.length);
  const all = `Show all ${number(items.length)}`;
  fill(
    byId(id),
    h("h2", {}, title),
    items.length === 0 && h("p", { className: "hint" }, "None yet."),
    h("ul", {}, items.slice(0, shown).map(row)),
    items.length > shown && h("button", { type: "button", className: "link", onclick }, all),
  );
}
