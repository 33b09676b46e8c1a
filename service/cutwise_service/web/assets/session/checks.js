// The dialog that draws a check, tells what its verdicts show, and saves what it accepts.

import { byId, fill, h, prose } from "../common/dom.js";
import { counted, number, percent } from "../common/format.js";
import { postOnce } from "../page/api.js";
import { submitting } from "../page/forms.js";
import { address } from "./address.js";
import { classTag, hint } from "./parts.js";
import { saving } from "./saving.js";

const USUAL_SIZE = 500;
// The beliefs in a sample are hidden, so by default it leaves most of a small graph alone.
const LARGEST_PART = 0.25;

// Rounded outwards, so that a bound stays one.
const down = (share) => percent(Math.floor(1000 * share) / 1000, 1);
const up = (share) => percent(Math.ceil(1000 * share) / 1000, 1);
const between = ([low, high]) => `${down(low)} to ${up(high)}`;

export function enableChecks(session) {
  const dialog = byId("checks-dialog");

  async function show() {
    await session.refresh();
    const results = await Promise.all(session.checks.map(({ id }) => session.get(`checks/${id}`)));
    fill(byId("checks"), results.reverse().map(entry));
    byId("another-check").hidden = results.length === 0;
  }

  function entry(result) {
    const { id, size, open, done, error, accepted, label, cancelled, notes } = result;
    const aim = error === null ? "" : `, at most ${percent(error, 2)} wrong`;
    const title = h("h3", {}, `Check ${id}: ${label === null ? "all" : label} answers${aim}`);
    if (cancelled) return h("li", { className: "stack" }, title, hint("It was cancelled."));
    const cancel = async () => {
      if (!confirm(`Cancel check ${id} for good? Its verdicts stay as labels.`)) return;
      await session.post(`checks/${id}/cancel`);
      await show();
    };
    const review = () => {
      dialog.close();
      location.hash = address("review", { check: id });
    };
    const save = h("button", { type: "button" }, "Save accepted answers");
    save.onclick = saving(save, `${session.path}/checks/${id}/accepted.csv`, `accepted-${id}.csv`);
    return h(
      "li",
      { className: "stack" },
      title,
      h("p", {}, `${number(size - open)} of ${counted(size, "verdict")} given. `, finding(result)),
      done && error === null && label === null && intervals(session.classes, result),
      done && notes.map((note) => hint(prose(note))),
      h(
        "div",
        { className: "row" },
        !done &&
          h(
            "button",
            { type: "button", className: "primary", "data-needs": "review", onclick: review },
            "Review the sample",
          ),
        accepted > 0 && save,
        !done &&
          h("button", { type: "button", "data-needs": "admin", onclick: cancel }, "Cancel it"),
      ),
    );
  }

  byId("open-checks").onclick = () => {
    fill(byId("checks"), h("li", {}, hint("Looking…")));
    byId("new-check").open = session.checks.length === 0;
    const most = Math.floor(LARGEST_PART * (session.graph.nodes - session.known));
    byId("check-size").value = Math.max(1, Math.min(USUAL_SIZE, most));
    const ofClass = session.classes.map((name) => new Option(`those that say ${name}`, name));
    fill(byId("check-class"), new Option("all", ""), ofClass);
    dialog.showModal();
    return show();
  };
  submitting(byId("check-form"), async () => {
    const share = (id) => (byId(id).value === "" ? null : byId(id).valueAsNumber / 100);
    const terms = {
      error: share("check-error"),
      confidence: share("check-confidence"),
      class: byId("check-class").value || null,
    };
    const size = byId("check-size").valueAsNumber;
    try {
      await postOnce(`${session.path}/checks`, { size, ...terms, blind: true });
    } catch (error) {
      // If only the reply was lost the check is there, and a second would add to the risk.
      show().catch(() => {});
      throw error;
    }
    byId("new-check").open = false;
    await show();
  });
}

/** Until the last verdict is in, the count of wrong answers would tell a reviewer the model's. */
function finding({ done, wrong, accepted, most_wrong, error_bound, confidence, threshold }) {
  const sure = `With ${percent(confidence, 2)} confidence`;
  const sample = done ? `Cutwise had ${number(wrong)} of them wrong. ` : "";
  if (accepted > 0) {
    const which = threshold === null ? "" : `, whose frozen belief was ${threshold} or more`;
    return (
      `${sample}You may accept ${counted(accepted, "other answer")}${which}. ` +
      `${sure}, at most ${number(most_wrong)} of those are wrong (${up(error_bound)}).`
    );
  }
  if (!done) return "Open verdicts count as wrong, so nothing is accepted yet.";
  return `${sample}Nothing is accepted. ${sure}, at most ${up(error_bound)} of the rest are wrong.`;
}

function intervals(classes, { accuracy, shares, nodes }) {
  const row = (name, interval) =>
    h("li", {}, h("span", { className: "name" }, name), between(interval));
  return [
    h(
      "ol",
      { className: "rows" },
      row("Right answers", accuracy),
      classes.map((name) => row(classTag(classes, name), shares[name])),
    ),
    hint(`Shares of ${counted(nodes, "node")}. Each range has that confidence on its own.`),
  ];
}
