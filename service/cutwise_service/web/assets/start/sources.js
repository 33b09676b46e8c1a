// The form's three files. Attributes are read with the graph, and labels against it.

import { byId, fill } from "../common/dom.js";
import { counted } from "../common/format.js";
import { get, graphPath, remove, unless, upload } from "../page/api.js";
import { clearError, Problem } from "../page/errors.js";
import { FileField } from "../page/file-field.js";
import { ATTRIBUTE_FILE, GRAPH_FILE, graphName, LABEL_FILE, notReadYet } from "../page/files.js";
import { sortFiles } from "./sorting.js";

const NO_GRAPH = "Waiting for a graph.";
const STORED_GRAPH = "A stored graph takes no more attributes. Drop its file.";

const aboutAttributes = (error) =>
  error.message.startsWith("In the attributes") ||
  error.options?.some((name) => name.startsWith("attributes"));

export class Sources {
  #work = Promise.resolve();
  #onChange;
  #onStored;
  /** From each graph stored so far to its file. Anyone may have chosen one, so they stay. */
  #readings = new Map();
  #lastGraphFile = null;

  /** `onChange` hears of new results, and `onStored` when graphs were stored or deleted. */
  constructor(onChange, onStored) {
    this.#onChange = onChange;
    this.#onStored = onStored;
    const several = (files) => this.drop(files);
    const readAll = () => this.#track(this.#readGraph());
    this.graph = new FileField(byId("graph-file"), GRAPH_FILE, readAll, several);
    this.attributes = new FileField(byId("attribute-file"), ATTRIBUTE_FILE, readAll, several);
    const readLabels = () =>
      this.#track(this.#ownAttributes ? this.#readGraph() : this.#readLabels());
    this.labels = new FileField(byId("label-file"), LABEL_FILE, readLabels, several);

    const parts = ["graph", "attributes", "labels"];
    for (const part of parts) {
      for (const other of parts.filter((each) => each !== part)) {
        this[part].addTool(`Use as ${other}`, () => {
          const [mine, theirs] = [this[part].file, this[other].file];
          this[other].set(mine);
          this[part].set(theirs);
          readAll();
        });
      }
    }
    byId("own-labels").onchange = ({ target: { value } }) => {
      this.labels.set(value ? this.graph.file : null, { attribute: value });
      readLabels();
    };
    byId("own-evidence").onchange = ({ target: { checked } }) => {
      this.graph.options = { ...this.graph.options, node_attributes: checked ? "true" : "" };
      readAll();
    };
    byId("delete-readings").onclick = () => this.#deleteEarlier();
  }

  /** What the label routes need to read the label file. */
  get labelOptions() {
    if (!this.#labelAttribute) return this.labels.options;
    const { name, node_attributes, ...asTheGraph } = this.graph.options;
    return { ...asTheGraph, ...this.labels.options };
  }

  get empty() {
    return !(this.graph.file || this.graph.result || this.attributes.file || this.labels.file);
  }

  /** Take a file as the graph's, or with null none. */
  setGraph(file) {
    this.graph.set(file);
    return this.#track(this.#readGraph());
  }

  drop(files) {
    clearError();
    const filled = (part) => Boolean(this[part].file ?? this[part].result);
    for (const [part, file] of sortFiles(files, filled)) this[part].set(file);
    this.#track(this.#readGraph());
  }

  useStored(graph) {
    this.attributes.set(null);
    this.graph.set(null, {}, graphName(graph));
    return this.#track(this.graph.load(graph).then(() => this.#readLabels()));
  }

  /** Let go of the graphs that are not among those `listed`, as someone has deleted them. */
  async forgetDeleted(listed) {
    const held = new Set([...this.#readings.keys(), this.graph.result?.id]);
    for (const id of held) {
      // The list may be older than the graph.
      if (!id || listed.includes(id) || (await get(graphPath(id)).catch(unless(404)))) continue;
      this.#readings.delete(id);
      if (id === this.graph.result?.id) {
        const name = graphName(this.graph.result);
        this.graph.set(null);
        await this.#readGraph();
        this.graph.say(`The graph ${name} has been deleted.`);
      }
      this.#show();
    }
  }

  /** Wait for all reading. Starting without a file that is in the form would be a silent loss. */
  async ready() {
    for (let work; work !== this.#work; ) await (work = this.#work);
    const fields = [this.graph, this.attributes, this.labels];
    const unread =
      fields.find((field) => field.problem) ?? fields.find((field) => field.file && !field.result);
    if (unread) throw notReadYet(unread.file ?? this.graph.file);
    if (!this.graph.result) throw new Problem("Drop a graph file, or choose a stored graph.");
  }

  get #ownAttributes() {
    return this.graph.options.node_attributes === "true";
  }

  /** The graph file's own attribute that the labels come from, if they do. */
  get #labelAttribute() {
    const { file, options } = this.labels;
    return file && file.name === this.graph.file?.name ? options.attribute : undefined;
  }

  #track(reading) {
    clearError();
    const done = reading.then(() => this.#show());
    this.#work = Promise.allSettled([this.#work, done]);
    return done.then();
  }

  async #readGraph() {
    const { graph, attributes, labels } = this;
    if (graph.file && graph.file !== this.#lastGraphFile) {
      // Labels that came from the graph's old file must now come from its new one.
      const own = labels.options.attribute && labels.file?.name === this.#lastGraphFile?.name;
      if (own) labels.set(graph.file, labels.options);
      this.#lastGraphFile = graph.file;
    }
    const withAttributes = attributes.file || this.#ownAttributes;
    if (!withAttributes) attributes.set(null);
    if (graph.file) {
      const reading = this.#upload(withAttributes);
      const only = (mine, otherwise) =>
        reading.catch((error) => {
          if (Boolean(aboutAttributes(error)) === mine) throw error;
          return otherwise;
        });
      await Promise.all([
        graph.load(only(false, "Waiting for the attributes.")),
        withAttributes && attributes.load(only(true, NO_GRAPH)),
      ]);
    } else if (attributes.file) {
      await attributes.load(graph.result ? STORED_GRAPH : NO_GRAPH);
    }
    await this.#readLabels();
  }

  async #upload(withAttributes) {
    const { graph, attributes } = this;
    const options = { ...graph.options, ...(withAttributes && attributes.options) };
    if (attributes.file) options.attributes = attributes.file;
    else if (withAttributes && this.#labelAttribute) {
      const withheld = `${this.#labelAttribute}=skip`;
      options.attributes_kinds = [options.attributes_kinds, withheld].filter(Boolean).join(",");
    }
    const { file } = graph;
    const stored = await upload("graphs/upload", file, options);
    this.#readings.set(stored.id, file);
    this.#onStored();
    return stored;
  }

  async #readLabels() {
    const { labels, graph } = this;
    if (!labels.file) return;
    const path = graph.result && `${graphPath(graph.result.id)}/read-labels`;
    await labels.load(path ? upload(path, labels.file, this.labelOptions) : NO_GRAPH);
    const { problem } = labels;
    if (problem && aboutAttributes(problem)) this.attributes.ask(problem.options);
  }

  get #earlier() {
    const { file, result } = this.graph;
    const earlier = (id) => this.#readings.get(id) === file && id !== result?.id;
    return [...this.#readings.keys()].filter(earlier);
  }

  async #deleteEarlier() {
    await this.#work;
    for (const id of this.#earlier) {
      // The server keeps a graph that a session uses.
      await remove(graphPath(id)).catch(unless(409));
      this.#readings.delete(id);
    }
    this.#show();
    await this.#onStored();
  }

  #show() {
    const own = (this.graph.file && this.graph.result?.file_attributes) || [];
    byId("own-attributes").hidden = own.length === 0 && !this.#ownAttributes;
    const choices = own.map((name) => new Option(name, name));
    fill(byId("own-labels"), new Option("none of them", ""), choices);
    byId("own-labels").value = own.includes(this.#labelAttribute) ? this.#labelAttribute : "";
    byId("own-evidence").checked = this.#ownAttributes;
    const { length } = this.#earlier;
    byId("readings").hidden = length === 0;
    const readings = `${counted(length, "earlier reading")} of ${this.graph.file?.name}`;
    byId("readings-text").textContent = `Still stored: ${readings}.`;
    this.#onChange();
  }
}
