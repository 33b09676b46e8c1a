// The form that starts a session on the user's own files.

import { byId } from "../common/dom.js";
import { graphPath, post, remove, sessionPath, upload } from "../page/api.js";
import { clearError, Problem } from "../page/errors.js";
import { FileField } from "../page/file-field.js";
import { checkClasses, graphFile, graphName, labelFile } from "../page/files.js";
import { requestAutoplay, saveScript } from "../page/scripts.js";
import { oneAtATime } from "../page/tasks.js";

const ADD_A_CLASS = "Add another under Classes, on a line of its own, with the usual class first.";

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

/** Returns a function that puts a stored graph into the form. `onDelete` hears when one goes. */
export function enableSetup(onDelete) {
  const graph = new FileField(byId("graph-file"), { ...graphFile(graphChanged), discard });
  const graphId = () => graph.result?.id;
  const labels = new FileField(byId("label-file"), labelFile(graphId, labelsChanged));

  async function discard({ id }) {
    // The server keeps a graph that a session uses, and the user may have deleted it already.
    await remove(graphPath(id)).catch((error) => {
      if (error.status !== 409 && error.status !== 404) throw error;
    });
    await onDelete();
  }

  function graphChanged() {
    byId("setup-rest").hidden = !graph.result;
    labels.read();
  }

  function labelsChanged() {
    byId("label-use").hidden = !labels.result;
    // Starting now would silently leave the label file out.
    byId("begin").disabled = Boolean(labels.file && !labels.result);
    if (labels.result) byId("classes").value = labels.result.classes.join("\n");
    showClassAdvice();
  }

  function showClassAdvice() {
    const [only, other] = labels.result?.classes ?? [];
    const advice = byId("one-class");
    advice.hidden = only === undefined || other !== undefined || typedClasses().length > 1;
    advice.textContent = `The label file has only the class “${only}”. ${ADD_A_CLASS}`;
  }
  byId("classes").oninput = showClassAdvice;

  const start = oneAtATime(async () => {
    const settings = { graph: graph.result.id, ...chosenSettings() };
    // A class name may itself hold a line break.
    const classes = labels.result?.classes;
    if (byId("classes").value === classes?.join("\n")) settings.classes = classes;
    if (settings.classes.length < 2) {
      byId("classes").focus();
      throw new Problem(`A session needs at least two classes. ${ADD_A_CLASS}`);
    }
    if (!labels.result) return begin(settings, {});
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

const typedClasses = () => byId("classes").value.split("\n").filter((line) => line.trim() !== "");

function chosenSettings() {
  const given = (id) => (byId(id).value === "" ? undefined : byId(id).valueAsNumber);
  return {
    classes: typedClasses(),
    rule: byId("rule").value,
    cut_fraction: given("cut-fraction"),
    seed: given("seed"),
  };
}
