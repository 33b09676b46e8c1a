// The first rows of a table of records. The user chooses a role, and points at its columns.

import { fill, h } from "../common/dom.js";
import { keepingFocus } from "../page/focus.js";

// By the names of the upload's fields, but for `skip`.
const ROLES = new Map([
  ["time", { title: "Time", about: "the column with each row’s time" }],
  ["links", { title: "Link", about: "each column that names a card, a device or the like" }],
  ["label", { title: "Label", about: "the column with each row’s class" }],
  ["label_time", { title: "Label’s time", about: "the column that says when each label came" }],
  ["id", { title: "Id", about: "the column with each row’s id" }],
  ["skip", { title: "Left out", about: "each column that was not yet known when its row came" }],
]);
const NEEDED = ["time", "links"];
const SEVERAL = ["links", "skip"];

export class Roles {
  #element;
  #onChange;
  #columns = [];
  /** From a column's name to its role. Any other column is an attribute. */
  #roles = new Map();
  #active = "time";

  constructor(element, onChange) {
    this.#element = element;
    this.#onChange = onChange;
  }

  /** Show a preview. Roles stay while the columns' names do; otherwise they are the suggested. */
  show(preview) {
    const names = (columns) => JSON.stringify(columns.map(({ name }) => name));
    const another = names(preview.columns) !== names(this.#columns);
    this.#columns = preview.columns;
    if (another) {
      const { links = {}, ...single } = preview.suggested ?? {};
      this.#roles = new Map(Object.keys(links).map((name) => [name, "links"]));
      for (const [role, name] of Object.entries(single)) if (name) this.#roles.set(name, role);
      this.#active = this.#missing ?? (this.of("label").length ? "links" : "label");
    }
    this.#draw();
  }

  /** The names of the columns that have this role; with none, of the attributes. */
  of(role) {
    return this.#columns.map(({ name }) => name).filter((name) => this.#roles.get(name) === role);
  }

  /** Ask for a role that has no column yet, and give the words for that. */
  askFor(role = this.#missing) {
    if (!role) return null;
    this.#active = role;
    this.#draw();
    return this.#request;
  }

  get #request() {
    return `Click ${ROLES.get(this.#active).about}.`;
  }

  get #missing() {
    return NEEDED.find((role) => this.of(role).length === 0);
  }

  #point(name) {
    const role = this.#active;
    if (this.#roles.get(name) === role) {
      this.#roles.delete(name);
    } else {
      if (!SEVERAL.includes(role)) this.#roles.delete(this.of(role)[0]);
      this.#roles.set(name, role);
      if (!SEVERAL.includes(role)) this.#active = this.#missing ?? role;
    }
    this.#draw();
    this.#onChange();
  }

  #draw() {
    const button = (name, properties, ...more) =>
      h("button", { type: "button", ...properties }, h("span", { className: "name" }, name), more);
    const tool = ([role, { title }]) =>
      button(
        `${title}:`,
        { ariaPressed: role === this.#active, onclick: () => this.askFor(role) },
        h("b", {}, this.of(role).join(", ") || "none"),
      );
    const look = (name) => ({ className: this.#roles.has(name) ? this.#roles.get(name) : "" });
    const heading = ({ name, kind }) =>
      h(
        "th",
        { scope: "col", ...look(name) },
        button(
          name,
          { className: "quiet", onclick: () => this.#point(name) },
          h("span", { className: "hint" }, ROLES.get(this.#roles.get(name))?.title ?? kind ?? ""),
        ),
      );
    const cell = ({ name, cells }, row) =>
      h("td", { ...look(name), onclick: () => this.#point(name) }, cells[row]);
    const row = (_, i) => h("tr", {}, this.#columns.map((column) => cell(column, i)));
    const scrolled = this.#element.querySelector(".scroll")?.scrollLeft ?? 0;
    keepingFocus(this.#element, () =>
      fill(
        this.#element,
        h("div", { className: "row", role: "group", ariaLabel: "Roles" }, [...ROLES].map(tool)),
        h("p", { role: "status" }, `${this.#request} A second click undoes that.`),
        h(
          "div",
          { className: "scroll" },
          h(
            "table",
            {},
            h("thead", {}, h("tr", {}, this.#columns.map(heading))),
            h("tbody", {}, this.#columns[0]?.cells.map(row)),
          ),
        ),
      ),
    );
    this.#element.querySelector(".scroll").scrollLeft = scrolled;
  }
}
