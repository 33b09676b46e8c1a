// What has happened to a node, fetched when the user unfolds it.

import { fill, h } from "../common/dom.js";
import { moment } from "../common/format.js";
import { Problem } from "../page/errors.js";
import { who } from "./conflict.js";
import { chance, hint } from "./parts.js";

const by = (reviewer, session) => {
  if (!reviewer) return "";
  return ` by ${reviewer === session.reviewer ? "you" : who(reviewer, "someone else")}`;
};

/** From an event's type to its words. */
const WORDS = new Map([
  ["addition", ({ nodes }) => (nodes.length ? "Arrived" : "Got other edges or attributes")],
  [
    "prediction",
    ({ label, probabilities }, { classes }) =>
      `Answered ${label}, at a belief of ${chance(probabilities[classes.indexOf(label)])}`,
  ],
  ["lease", ({ reviewer }, session) => `Held for review${by(reviewer, session)}`],
  ["release", () => "Put back in the queue"],
  ["label", ({ label, reviewer }, session) => `Labelled ${label}${by(reviewer, session)}`],
  [
    "correction",
    ({ label, reviewer }, session) =>
      `${label === null ? "Label withdrawn" : `Corrected to ${label}`}${by(reviewer, session)}`,
  ],
  ["check", ({ id }) => `Drawn for the sample of check ${id}`],
  ["answers", ({ check }) => `Answer frozen by check ${check}`],
]);

export function historyOf(session, node) {
  const content = h("div", {}, hint("Looking…"));
  const details = h("details", { className: "history" }, h("summary", {}, "History"), content);
  const row = (event) => {
    const words = WORDS.get(event.type)?.(event, session);
    const when = h("span", { className: "hint" }, `${moment(isoTime(event.time))} UTC`);
    const why = event.type === "prediction" && session.graph.time && reasonsThen(session, event);
    return words && h("li", {}, when, h("div", {}, words, why));
  };
  const load = async () => h("ol", { className: "rows" }, (await events(session, node)).map(row));
  details.ontoggle = () => details.open && showIn(content, load);
  return details;
}

const isoTime = (seconds) => new Date(1000 * seconds).toISOString();

async function events(session, node) {
  const found = [];
  let cursor = null;
  do {
    const page = await session.post("history", { node, cursor });
    found.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  const renewal = (event, i) => event.type === "lease" && found[i - 1]?.type === "lease";
  return found.filter((event, i) => !renewal(event, i) || event.reviewer !== found[i - 1].reviewer);
}

/** The reasons for a record's prediction, as they were then. The server has to work them out. */
function reasonsThen(session, { node, number }) {
  const place = h("div");
  const load = async () => {
    fill(place, hint("Working them out…"));
    const { facts } = await session.post("explain", { node, prediction: number });
    return h("ul", { className: "notes" }, facts.map((fact) => h("li", {}, fact)));
  };
  const onclick = () => showIn(place, load);
  place.append(h("button", { type: "button", className: "link", onclick }, "Its reasons then"));
  return place;
}

async function showIn(place, load) {
  try {
    const content = await load();
    fill(place, content.hasChildNodes() ? content : hint("There is nothing to tell."));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    fill(place, h("p", { className: "problem" }, error.message));
  }
}
