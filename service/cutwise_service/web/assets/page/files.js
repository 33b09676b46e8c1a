// The four kinds of file, as `FileField` needs them. Options have the names that errors use.

import { h, prose } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { Problem } from "./errors.js";

const YES_OR_NO = ["true", "false"];
const FORMATS = "csv tsv edgelist parquet matrix adjlist sif tgf graphml gml gexf pajek mtx json"
  .split(" ");
const COLUMN = "name or number";
const HEADER = { name: "header", choices: YES_OR_NO };
const TEXT_OPTIONS = [
  { name: "skip", example: "number of lines" },
  { name: "unknown", example: "NA,NULL or empty" },
  { name: "sheet", example: "of a workbook" },
  { name: "delimiter", example: "comma, tab, |" },
  { name: "comments", choices: YES_OR_NO },
  { name: "encoding", example: "utf-8" },
];
const DECIMAL = { name: "decimal", choices: ["point", "comma"] };
const DATES = { name: "dates", choices: ["dmy", "mdy", "ymd"] };
const KINDS = { name: "kinds", example: "zip=category" };
const ATTRIBUTE_OPTIONS = [
  KINDS,
  { name: "node", example: COLUMN },
  DATES,
  DECIMAL,
  HEADER,
  ...TEXT_OPTIONS,
];

export const graphName = (graph) => graph.name || graph.id;

export function graphSize({ nodes, edges, signed, directed }) {
  const kind = [signed && "signed", "edge"].filter(Boolean).join(" ");
  return `${counted(nodes, "node")}, ${counted(edges, kind)}${directed ? ", directed" : ""}`;
}

const classCount = (classes) => counted(classes.length, "class", "classes");

const list = (items) =>
  items.length > 0 && h("ul", { className: "notes" }, items.map((item) => h("li", {}, item)));

function describeGraph(graph) {
  const edge = ([u, v, weight]) => `${u} ${graph.directed ? "→" : "–"} ${v} (${weight})`;
  const first = graph.first_edges?.map(edge).join(", ");
  return [
    h("p", {}, `${graphSize(graph)}, ${counted(graph.components, "component")}.`),
    list(graph.notes.map(prose)),
    first && h("p", { className: "hint" }, `First edges: ${first}`),
  ];
}

function describeColumns({ columns }) {
  const column = ({ name, kind, missing, about }) => [
    h("b", {}, name),
    `: ${kind ?? "left out"}, ${about}`,
    missing > 0 && `, ${number(missing)} missing`,
  ];
  const taken = columns.filter(({ kind }) => kind).length;
  return [h("p", {}, `${counted(taken, "attribute")}.`), list(columns.map(column))];
}

export const TABLE_FILE = {
  title: "Table of records",
  hint: "A row for each payment, review or log-in, with its time and its card, device or user.",
  options: [KINDS, DATES, DECIMAL, HEADER, ...TEXT_OPTIONS],
  describe: ({ rows, columns, notes }) => [
    h("p", {}, `${counted(rows, "row")}, ${counted(columns.length, "column")}.`),
    list(notes.map(prose)),
  ],
};

export const GRAPH_FILE = {
  title: "Graph file",
  hint: "An edge list, a workbook, GraphML, GEXF, GML, Pajek, JSON or Parquet.",
  options: [
    HEADER,
    { name: "source", example: COLUMN },
    { name: "target", example: COLUMN },
    { name: "bipartite", choices: YES_OR_NO },
    { name: "weight", example: "name or none" },
    { name: "duplicates", choices: ["sum", "mean"] },
    { name: "format", choices: FORMATS },
    { name: "node", example: "id attribute" },
    DECIMAL,
    ...TEXT_OPTIONS,
    { name: "name", example: "the file’s" },
    { name: "directed", choices: YES_OR_NO },
    { name: "relation", example: COLUMN },
    { name: "time", example: COLUMN },
    DATES,
    { name: "node_attributes", choices: YES_OR_NO },
  ],
  describe: describeGraph,
};

export const ATTRIBUTE_FILE = {
  title: "Attribute file",
  hint: "A table with a row for each node, to learn from beside the edges.",
  options: ATTRIBUTE_OPTIONS.map((option) => ({ ...option, name: `attributes_${option.name}` })),
  describe: describeColumns,
};

export const LABEL_FILE = {
  title: "Label file",
  hint: "Rows of node and label, or a graph file with a class attribute.",
  options: [
    HEADER,
    { name: "node", example: COLUMN },
    { name: "label", example: COLUMN },
    { name: "attribute", example: "of a graph file" },
    { name: "format", choices: FORMATS },
    { name: "weight", example: "of a graph file" },
    ...TEXT_OPTIONS,
  ],
  describe: ({ labels, classes, notes }) => [
    h("p", {}, counted(labels.length, "label"), ` in ${classCount(classes)}.`),
    list(notes.map(prose)),
  ],
};

export const notReadYet = ({ name }) =>
  new Problem(`${name} is not read yet. Settle what is asked beside it, or remove it.`);

/** Refuse a label file before its first round, if a later one would fail. */
export function checkClasses(read, classes) {
  const other = read.classes.find((name) => !classes.includes(name));
  if (other === undefined) return;
  throw new Problem(
    `The label file has the class “${other}”, which is not among the session’s classes ` +
      `(${classes.join(", ")}). Correct the file, or add this class.`,
  );
}
