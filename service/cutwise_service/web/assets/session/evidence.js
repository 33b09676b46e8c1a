// What there is to know about a node: its attributes, the reasons for the belief, and its edges.

import { h } from "../common/dom.js";
import { counted, moment, money, number } from "../common/format.js";
import { historyOf } from "./history.js";
import { amountColumn, chance, classTag, hint, nodeName } from "./parts.js";

const ATTRIBUTES_SHOWN = 12;
// On a table of records, every node has these, and they say nothing about it.
const BOOKKEEPING = ["kind", "record number"];
const FAINT_SHARE = 0.01;
const MOST_ANSWERS_COSTED = 3;
const FAINT_WEIGHT = 0.005;
const UNCALIBRATED =
  "The labels are no random sample, so the percentages rank nodes but are not their chances.";
const SAMPLED = "This node is in a check’s sample, so what Cutwise thinks of it is not shown.";
// A number may be a year, a postcode or a phone number, so its digits are not grouped.
const PRECISE = new Intl.NumberFormat("en", {
  useGrouping: false,
  maximumFractionDigits: 2,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
});

const section = (className, title, remark, ...content) =>
  h("section", { className }, h("h3", {}, title, remark && aside(remark)), content);
const rows = (items) => items.length > 0 && h("ol", { className: "rows" }, items);
const aside = (text) => h("span", { className: "hint" }, text);
const figure = (text) => h("span", { className: "share" }, text);

/** A record's amount, and with `costs` what each answer is expected to cost on a node. */
export function stakes({ classes, graph, settings }, { attributes, belief }) {
  const numbers = attributes.filter(({ kind, value }) => kind === "number" && value !== null);
  const values = new Map(numbers.map(({ name, value }) => [name, value]));
  const amount = (graph.time || settings.costs) && amountColumn(settings, [...values.keys()]);
  const entry = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, money(value)));
  const costs = new Map(Object.entries(settings.costs ?? {}));
  const atStake = (name) => {
    const cost = costs.get(name) ?? 1;
    const size = typeof cost === "string" ? Math.abs(values.get(cost)) : cost;
    return size * (belief.probabilities[name] ?? 0);
  };
  const risk = (answer) => classes.reduce((sum, c) => sum + (c === answer ? 0 : atStake(c)), 0);
  const answers = belief && costs.size && classes.length <= MOST_ANSWERS_COSTED ? classes : [];
  const entries = [
    amount && entry(amount, values.get(amount)),
    answers.map(risk).every(Number.isFinite) &&
      answers.map((name) => entry(`Expected cost of “${name}”`, risk(name))),
  ];
  return entries.flat().some(Boolean) && h("dl", { className: "figures stakes" }, entries);
}

/** The sections for a node's facts. With `onPick`, other nodes can be opened. */
export function evidence(session, facts, onPick) {
  const { classes, graph } = session;
  const { label, belief } = facts;
  const telling = ({ name, value }) => value !== null && !BOOKKEEPING.includes(name);
  const attributes = graph.time ? facts.attributes.filter(telling) : facts.attributes;
  return [
    label === null && !belief && hint(SAMPLED),
    belief?.evidence && !belief.calibrated && hint(UNCALIBRATED),
    belief?.facts.length > 0 && factList(belief.facts),
    attributes.length > 0 && attributeList(attributes),
    belief && weightList(belief, facts.attributes, graph.time ? "Its " : "Edges: "),
    belief && reasonList(classes, facts, onPick),
    !graph.time && tieLists(classes, facts, onPick),
    // That of a sampled node would tell its answer.
    (label !== null || belief) && historyOf(session, facts.node),
  ];
}

function attributeList(attributes) {
  const known = attributes.filter(({ value }) => value !== null);
  const entry = (each) => h("div", {}, h("dt", {}, each.name), h("dd", {}, valueText(each)));
  const list = (some) => h("dl", { className: "values" }, some.map(entry));
  const missing = attributes.length - known.length;
  const more = known.slice(ATTRIBUTES_SHOWN);
  return section(
    "attributes",
    "Attributes",
    missing > 0 && `${number(missing)} missing`,
    list(known.slice(0, ATTRIBUTES_SHOWN)),
    more.length > 0 && h("details", {}, h("summary", {}, "More attributes"), list(more)),
  );
}

function factList(sentences) {
  const row = (sentence) => h("li", {}, sentence);
  return section("facts", "What its links tell", null, rows(sentences.map(row)));
}

function valueText({ kind, value }) {
  if (kind === "flag") return value ? "yes" : "no";
  if (kind === "vector") return counted(value, "number");
  if (kind === "tags") return value.join(", ") || "none";
  if (typeof value === "number") return PRECISE.format(value);
  if (kind !== "date") return value;
  return moment(value).replace(/ .+/, "$& UTC");
}

function weightList({ label, weights }, attributes, relation) {
  const missing = (name) => attributes.some((each) => each.name === name && each.value === null);
  const title = (kind, name) =>
    kind === "relation" ? relation + name : missing(name) ? `${name} (missing)` : name;
  const row = ({ kind, name, weight }) =>
    h(
      "li",
      {},
      h("span", { className: "name" }, title(kind, name)),
      aside(weight > 0 ? "for" : "against"),
      figure(number(Math.abs(weight), 2, 2)),
    );
  const strong = weights.filter(({ weight }) => Math.abs(weight) >= FAINT_WEIGHT);
  if (strong.length === 0) return null;
  return section("weights", `For and against ${label}`, "log odds", rows(strong.map(row)));
}

/** Where many labels each weigh little, their totals say more than the heaviest few. */
function reasonList(classes, { belief, totals }, onPick) {
  const row = (name, { label, share, supports }) => {
    const against = !supports && aside("against");
    return h("li", {}, name, against, classTag(classes, label), figure(chance(share)));
  };
  const summed = totals.reduce((sum, { count }) => sum + count, 0);
  const many = summed > belief.reasons.length;
  const total = (each) => row(h("b", { className: "name" }, counted(each.count, "label")), each);
  const named = belief.reasons.filter(({ share }) => !many || share >= FAINT_SHARE);
  const none = belief.evidence
    ? "No known label is near enough to count."
    : "No known label is connected to this node.";
  return section(
    "reasons",
    "Labels behind this belief",
    many && "summed by class",
    many && rows(totals.map(total)),
    many && named.length > 0 && hint("The heaviest of them"),
    rows(named.map((each) => row(nodeName(each.node, onPick), each))),
    totals.length === 0 && hint(none),
  );
}

function tieLists(classes, { ties, labels }, onPick) {
  const known = new Map(labels);
  const weighted = ties.some(({ heaviest }) => heaviest.some(([, weight]) => weight !== 1));
  const row = ([node, weight]) =>
    h(
      "li",
      {},
      nodeName(node, onPick),
      known.has(node) && classTag(classes, known.get(node)),
      weighted && figure(PRECISE.format(weight)),
    );
  return ties.map(({ relation, count, heaviest }) =>
    section(
      "ties",
      relation ? `Edges: ${relation}` : "Neighbours",
      count > heaviest.length && `${heaviest.length} of ${number(count)}`,
      rows(heaviest.map(row)),
    ),
  );
}
