// The form that starts a session on the user's own files.

import { byId } from "../common/dom.js";
import { post, remove, sessionPath, upload } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { FileField } from "../page/file-field.js";
import { checkClasses, graphFile, graphName, labelFile } from "../page/files.js";
import { requestAutoplay, saveScript } from "../page/scripts.js";
import { oneAtATime } from "../page/tasks.js";

export const sessionAddress = (id) => `?${new URLSearchParams({ session: id })}`;

/** Start a session and go to it, with `rows` to play or a `history` file field to load. */
export async function begin(settings, { rows, history }) {
  clearError();
  const { id } = await post("sessions", settings);
  try {
    if (history) await upload(`${sessionPath(id)}/labels/upload`, history.file, history.options);
    if (rows) {
      await saveScript(id, rows);
      requestAutoplay(id);
    }
  } catch (error) {
    await remove(sessionPath(id));
    throw error;
  }
  location.assign(sessionAddress(id));
}

/** Returns a function that puts a stored graph into the form. */
export function enableSetup() {
  const graph = new FileField(byId("graph-file"), graphFile(graphChanged));
  const graphId = () => graph.result?.id;
  const labels = new FileField(byId("label-file"), labelFile(graphId, labelsChanged));

  function graphChanged() {
    byId("setup-rest").hidden = !graph.result;
    labels.read();
  }

  function labelsChanged() {
    byId("label-use").hidden = !labels.result;
    // Starting now would silently leave the label file out.
    byId("begin").disabled = Boolean(labels.file && !labels.result);
    if (labels.result) byId("classes").value = labels.result.classes.join("\n");
  }

  const start = oneAtATime(async () => {
    const settings = { graph: graph.result.id, ...chosenSettings() };
    if (!labels.result) return begin(settings, {});
    // A class name may itself hold a line break.
    const { classes } = labels.result;
    if (byId("classes").value === classes.join("\n")) settings.classes = classes;
    checkClasses(labels.result, settings.classes);
    const played = byId("setup").elements.use.value === "play";
    await begin(settings, played ? { rows: labels.result.labels } : { history: labels });
  });
  byId("setup").onsubmit = (event) => {
    event.preventDefault();
    start();
  };

  return (stored) => {
    graph.adopt(graphName(stored), stored);
    byId("classes").focus();
  };
}

function chosenSettings() {
  const given = (id) => (byId(id).value === "" ? undefined : byId(id).valueAsNumber);
  return {
    classes: byId("classes").value.split("\n").filter((line) => line.trim() !== ""),
    rule: byId("rule").value,
    cut_fraction: given("cut-fraction"),
    seed: given("seed"),
  };
}
