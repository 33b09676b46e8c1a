// The form's classes and session settings.

import { byId, fill, h } from "../common/dom.js";
import { percent } from "../common/format.js";
import { Problem } from "../page/errors.js";

const ADD_A_CLASS = "Add another under Classes, on a line of its own, with the usual class first.";
const SHARES_TOLERANCE = 0.02;
const UNSELECTABLE = ["date", "vector"];

export class Settings {
  /** The label file's classes, and the text that they last put into the box. */
  #read = [];
  #suggested = "";
  #shares = new Map();

  constructor() {
    byId("classes").oninput = () => this.#showClasses();
    byId("where").onchange = () => (byId("where-values").disabled = byId("where").value === "");
  }

  /** Offer what a graph and a label file hold. What the user has typed stays. */
  offer(graph, labels) {
    const box = byId("classes");
    this.#read = labels?.classes ?? [];
    if (labels && [this.#suggested, ""].includes(box.value)) {
      box.value = this.#read.join("\n");
      this.#suggested = box.value;
    }
    this.#showClasses();
    if (!graph) return;
    const columns = graph.columns.filter(({ kind }) => kind && !UNSELECTABLE.includes(kind));
    for (const [id, none] of [["where", "all nodes"], ["baseline", "none"]]) {
      const select = byId(id);
      const { value } = select;
      fill(select, new Option(none, ""), columns.map(({ name }) => new Option(name, name)));
      select.value = columns.some(({ name }) => name === value) ? value : "";
    }
    byId("where").onchange();
    byId("by-attribute").hidden = columns.length === 0;
  }

  /** As the API takes them. */
  chosen() {
    const classes = this.#classes;
    const twice = repeated(byId("classes").value);
    if (twice !== undefined && classes !== this.#read) {
      byId("classes").focus();
      throw new Problem(`The class “${twice}” is listed twice. Give each class one line.`);
    }
    if (classes.length < 2) {
      byId("classes").focus();
      throw new Problem(`A session needs at least two classes. ${ADD_A_CLASS}`);
    }
    const number = (id) => (byId(id).value === "" ? undefined : byId(id).valueAsNumber);
    const given = classes.filter((name) => this.#shares.get(name).value !== "");
    const shares = given.map((name) => [name, this.#shares.get(name).valueAsNumber / 100]);
    checkShares(shares, classes);
    const [column, values] = [byId("where").value, lines(byId("where-values").value)];
    return {
      classes,
      name: byId("session-name").value.trim() || undefined,
      rule: byId("rule").value,
      cut_fraction: number("cut-fraction"),
      seed: number("seed"),
      shares: shares.length ? Object.fromEntries(shares) : undefined,
      where: column ? { [column]: values } : undefined,
      baseline: byId("baseline").value || undefined,
    };
  }

  /** A file's class may itself hold a line break, or spaces at its ends. */
  get #classes() {
    const { value } = byId("classes");
    if (value !== "" && value === this.#read.join("\n")) return this.#read;
    return lines(value).map((line) => this.#read.find((name) => name.trim() === line) ?? line);
  }

  #showClasses() {
    const classes = this.#classes;
    const missing = this.#read.find((name) => !classes.includes(name));
    const alone = this.#read.length === 1 && classes.length < 2;
    byId("class-advice").hidden = missing === undefined && !alone;
    byId("class-advice").textContent = alone
      ? `The label file has only the class “${this.#read[0]}”. ${ADD_A_CLASS}`
      : `The label file also has the class “${missing}”. Add it under Classes.`;
    byId("classes-hint").textContent =
      classes.length === 2
        ? `The second, ${classes[1]}, is the positive one.`
        : "Put the usual class first.";

    for (const name of classes.filter((each) => !this.#shares.has(each))) {
      this.#shares.set(name, h("input", { type: "number", min: 0, max: 100, step: "any" }));
    }
    const field = (name) =>
      h("label", { className: "field" }, `${name}, %`, this.#shares.get(name));
    fill(byId("shares"), classes.map(field));
  }
}

const filledLines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const lines = (text) => [...new Set(filledLines(text))];
const repeated = (text) => filledLines(text).find((line, i, all) => all.indexOf(line) < i);

/** The server would refuse them too, but in fractions, where the form has percentages. */
function checkShares(shares, classes) {
  const [outside] = shares.find(([, share]) => !(share > 0 && share < 1)) ?? [];
  if (outside !== undefined) {
    throw new Problem(`The share of “${outside}” must be above 0% and below 100%, or left empty.`);
  }
  const total = shares.reduce((sum, [, share]) => sum + share, 0);
  const sum = `The shares add up to ${percent(total, 2)}`;
  if (shares.length < classes.length && total > 1 - 1e-9) {
    throw new Problem(`${sum}, which leaves nothing for the other classes.`);
  }
  if (shares.length === classes.length && Math.abs(total - 1) > SHARES_TOLERANCE) {
    throw new Problem(`${sum}. Make that 100%, or leave one of them empty.`);
  }
}
