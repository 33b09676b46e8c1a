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
  /** From a class to its field. */
  #shares = new Map();
  #costs = new Map();
  #numeric = [];

  constructor() {
    byId("classes").oninput = () => this.#showClasses();
    byId("where").onchange = () => (byId("where-values").disabled = byId("where").value === "");
  }

  /** Offer the attributes' `columns` and the labels' `classes`. What the user has typed stays. */
  offer(columns, classes) {
    const box = byId("classes");
    this.#read = classes ?? [];
    if (classes && [this.#suggested, ""].includes(box.value)) {
      box.value = this.#read.join("\n");
      this.#suggested = box.value;
    }
    this.#showClasses();
    if (!columns) return;
    const named = (wanted) => columns.filter(({ kind }) => wanted(kind)).map(({ name }) => name);
    const names = named((kind) => kind && !UNSELECTABLE.includes(kind));
    offerIn(byId("where"), names);
    offerIn(byId("baseline"), names);
    byId("where").onchange();
    byId("by-attribute").hidden = names.length === 0;
    this.#numeric = named((kind) => kind === "number");
    fill(byId("amounts"), this.#numeric.map((name) => new Option(name, name)));
  }

  /** As the API takes them. */
  forGraph() {
    const [column, values] = [byId("where").value, lines(byId("where-values").value)];
    return {
      ...this.#common(),
      rule: byId("rule").value,
      cut_fraction: numberIn("cut-fraction"),
      where: column ? { [column]: values } : undefined,
    };
  }

  forTable() {
    return { ...this.#common(), maturity: textIn("maturity"), window: textIn("window") };
  }

  #common() {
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
    const given = classes.filter((name) => this.#shares.get(name).value !== "");
    const shares = given.map((name) => [name, this.#shares.get(name).valueAsNumber / 100]);
    checkShares(shares, classes);
    const costed = classes.filter((name) => this.#costs.get(name).value.trim() !== "");
    const costs = costed.map((name) => [name, this.#cost(name)]);
    const rare = byId("rare");
    return {
      classes,
      name: textIn("session-name"),
      seed: numberIn("seed"),
      rare: rare.selectedOptions[0].id === "none-rare" ? false : rare.value || undefined,
      costs: costs.length ? Object.fromEntries(costs) : undefined,
      shares: shares.length ? Object.fromEntries(shares) : undefined,
      baseline: byId("baseline").value || undefined,
    };
  }

  /** A number, or an attribute's name. */
  #cost(name) {
    const input = this.#costs.get(name);
    const text = input.value.trim();
    if (this.#numeric.includes(text)) return text;
    if (/^\d*\.?\d+$/.test(text)) return Number(text);
    input.focus();
    const columns = this.#numeric.length ? `, or one of ${this.#numeric.join(", ")}` : "";
    throw new Problem(`The cost of “${name}” must be a number such as 2.5${columns}.`);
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
      ? `The labels have only the class “${this.#read[0]}”. ${ADD_A_CLASS}`
      : `The labels also have the class “${missing}”. Add it under Classes.`;
    byId("classes-hint").textContent =
      classes.length === 2
        ? `The second, ${classes[1]}, is the positive one.`
        : "Put the usual class first.";

    for (const name of classes.filter((each) => !this.#shares.has(each))) {
      this.#shares.set(name, h("input", { type: "number", min: 0, max: 100, step: "any" }));
      this.#costs.set(name, h("input", { placeholder: "1", autocomplete: "off" }));
      this.#costs.get(name).setAttribute("list", "amounts");
    }
    const field = (text, input) => h("label", { className: "field" }, text, input);
    fill(byId("shares"), classes.map((name) => field(`${name}, %`, this.#shares.get(name))));
    fill(byId("costs"), classes.map((name) => field(`If it is ${name}`, this.#costs.get(name))));
    offerIn(byId("rare"), classes);
  }
}

const numberIn = (id) => (byId(id).value === "" ? undefined : byId(id).valueAsNumber);
const textIn = (id) => byId(id).value.trim() || undefined;

/** List these names after a drop-down's own entries, which have no value, and keep its choice. */
function offerIn(select, names) {
  const [chosen] = select.selectedOptions;
  const own = [...select.options].filter(({ value }) => value === "");
  const options = names.map((name) => new Option(name, name));
  fill(select, own, options);
  const again = own.includes(chosen) ? chosen : options[names.indexOf(chosen.value)];
  (again ?? own[0]).selected = true;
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
