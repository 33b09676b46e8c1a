// What a reviewer is told, and can choose, when a colleague was there first.

import { h } from "../common/dom.js";

/** A name that a page made up says nothing to a person. */
export const who = (reviewer, stranger = "Someone else") =>
  !reviewer || /^page-[a-z0-9]+$/.test(reviewer) ? stranger : reviewer;

/** The start of a sentence on what a reviewer has done, who may be the user. */
export const whoHas = (reviewer, own) => (own ? "You have" : `${who(reviewer)} has`);

/** `onKeep(event)` leaves things as they are. `onInsist(event, verdict)` goes ahead. */
export function conflictChoice({ node, label, standing, held, own }, onKeep, onInsist) {
  const saw = standing?.label ?? null;
  let [news, keep] = [`${who(held?.reviewer)} is reviewing this node.`, "Leave it to them"];
  if (standing) {
    const deed = saw === null ? "withdrawn this node’s label" : `labelled this node ${saw}`;
    news = `${whoHas(standing.reviewer, own)} ${deed} meanwhile.`;
    keep = saw === null ? "Leave it unlabelled" : `Keep ${saw}`;
  }
  const [lost, insist] =
    label === null
      ? ["Nothing was withdrawn.", `Withdraw ${saw}`]
      : [`Your verdict, ${label}, does not stand.`, `Label it ${label} anyway`];
  const verdict = { node, label, saw, force: Boolean(held) };
  return notice(`${news} ${lost}`, [keep, onKeep], [insist, (event) => onInsist(event, verdict)]);
}

/** A message with a button for each `[text, onclick]`. */
export function notice(message, ...choices) {
  const button = ([text, onclick]) => h("button", { type: "button", onclick }, text);
  return h(
    "div",
    { className: "notice stack" },
    h("p", { role: "alert" }, message),
    h("div", { className: "row gated" }, choices.map(button)),
  );
}
