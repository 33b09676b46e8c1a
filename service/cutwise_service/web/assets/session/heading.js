// The session's name and counts, and the dialog that renames it or adds a class.

import { byId, fill, h, prose } from "../common/dom.js";
import { Problem } from "../page/errors.js";
import { graphName, graphSize } from "../page/files.js";
import { submitting } from "../page/forms.js";

// Their programs know only two classes.
const TWO_CLASS_RULES = ["paper", "minimax"];
const ALL_RECORDS = "only kind = record";

export function showHeading(session) {
  function ask(route, title, about, value) {
    const [dialog, input] = [byId("name-dialog"), byId("name")];
    byId("name-title").textContent = title;
    byId("name-hint").textContent = about;
    input.value = value ?? "";
    submitting(byId("name-form"), async () => {
      const name = input.value.trim() || null;
      if (route === "classes") checkNewClass(name, session.classes);
      await session.post(route, { name });
      await session.refresh();
      dialog.close();
    });
    dialog.showModal();
  }

  byId("rename").onclick = () =>
    ask("rename", "Rename the session", "Empty means its graph’s name.", session.settings.name);
  byId("add-class").onclick = () =>
    ask("classes", "Add a class", "Labels and scores stay. A class cannot be removed again.");
  byId("add-class").hidden = TWO_CLASS_RULES.includes(session.settings.rule);
  session.onChange(() => show(session));
  show(session);
}

function checkNewClass(name, classes) {
  if (name === null) throw new Problem("Give the class a name.");
  if (classes.includes(name)) throw new Problem(`The session has the class “${name}” already.`);
}

function show({ graph, settings }) {
  const { name, rule, where, baseline, costs } = settings;
  const only = ([column, values]) => `only ${column} = ${[values].flat().join(" or ")}`;
  const facts = [
    name && graphName(graph),
    ...(graph.time ? [`linked by ${graph.links.join(", ")}`] : [graphSize(graph), `${rule} rule`]),
    ...Object.entries(where ?? {}).map(only).filter((text) => !graph.time || text !== ALL_RECORDS),
    costs && `costs ${Object.entries(costs).map((pair) => pair.join(" = ")).join(", ")}`,
    baseline && `against ${baseline}`,
  ];
  byId("title").textContent = name ?? graphName(graph);
  document.title = `${byId("title").textContent} · Cutwise`;
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  const notes = byId("graph-notes");
  notes.hidden = graph.notes.length === 0;
  fill(notes.querySelector("ul"), graph.notes.map((note) => h("li", {}, prose(note))));
}
