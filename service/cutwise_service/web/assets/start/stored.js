// The sessions and graphs that the server holds, newest first.

import { byId, fill, h } from "../common/dom.js";
import { counted, number, shortened } from "../common/format.js";
import { get, graphPath, remove, sessionPath } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { graphName, graphSize } from "../page/files.js";
import { me } from "../page/me.js";
import { forgetScript } from "../page/scripts.js";
import { sessionAddress } from "./setup.js";

const SHOWN_AT_FIRST = 6;
const ID_SHOWN = 8;
const CLASSES_SHOWN = 40;
const PAGE_SIZE = 1000;
const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** The lists that the user has asked to see whole. */
const unfolded = new Set();
let drawn = null;

/**
 * Gives the graphs' ids. `useGraph` hears of a graph on which a new session is wanted, and
 * `onDelete` that the lists are out of date.
 */
export async function showStored(useGraph, onDelete) {
  const [sessions, graphs] = await Promise.all([everything("sessions"), everything("graphs")]);
  const listed = JSON.stringify([sessions, graphs, me]);
  if (listed !== drawn) draw(sessions, graphs, useGraph, onDelete);
  drawn = listed;
  return graphs.map(({ id }) => id);
}

function draw(sessions, graphs, useGraph, onDelete) {
  const names = new Map(graphs.map((graph) => [graph.id, graphName(graph)]));

  function row(opener, facts, question, erase) {
    const onclick = async () => {
      if (!confirm([question, "", ...facts].join("\n"))) return;
      clearError();
      await erase().finally(onDelete);
    };
    return h(
      "li",
      {},
      h("div", {}, opener, facts.map((line) => h("span", { className: "hint" }, line))),
      h("button", { type: "button", className: "quiet", "data-needs": "admin", onclick }, "Delete"),
    );
  }

  showList("sessions", "Sessions", sessions, (session) => {
    const { id, graph, classes, rule, created, events } = session;
    const name = session.name ?? names.get(graph) ?? graph;
    const facts = [
      `${id.slice(0, ID_SHOWN)} · ${counted(events, "event")} · ${WHEN.format(new Date(created))}`,
      `${shortened(classes.join(", "), CLASSES_SHOWN)} · ${rule}`,
      `On ${names.get(graph)} (${graph.slice(0, ID_SHOWN)})`,
    ];
    return row(
      h("a", { className: "name", href: sessionAddress(id) }, name),
      facts,
      `Delete the session ${name} and all its labels for good?`,
      () => remove(sessionPath(id)).then(() => forgetScript(id)),
    );
  });
  showList("graphs", "Graphs", graphs, (graph) => {
    const opener = { type: "button", className: "link name", title: "Start a session on it" };
    const use = { disabled: me.role !== "admin", onclick: () => useGraph(graph) };
    const used = sessions.filter((session) => session.graph === graph.id).length;
    const columns = graph.columns.filter(({ kind }) => kind).length;
    return row(
      h("button", { ...opener, ...use }, graphName(graph)),
      [
        `${graph.id.slice(0, ID_SHOWN)} · ${used ? counted(used, "session") : "no session"}`,
        graphSize(graph) + (columns ? `, ${counted(columns, "attribute")}` : ""),
      ],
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

function showList(id, title, items, row) {
  const shown = unfolded.has(id) ? items.length : SHOWN_AT_FIRST;
  const onclick = () => {
    unfolded.add(id);
    showList(id, title, items, row);
  };
  const all = `Show all ${number(items.length)}`;
  fill(
    byId(id),
    h("h2", {}, title),
    items.length === 0 && h("p", { className: "hint" }, "None yet."),
    h("ul", {}, items.slice(0, shown).map(row)),
    items.length > shown && h("button", { type: "button", className: "link", onclick }, all),
  );
}
