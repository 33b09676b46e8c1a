// A record among the others of its card, its device and so on, in order of time.

import { byId, fill, h } from "../common/dom.js";
import { counted, moment, money } from "../common/format.js";
import { keepingFocus } from "../page/focus.js";
import { amountColumn, classTag, hint, nodeName } from "../session/parts.js";

// The records of an entity with more than this, such as a merchant, would bury a card's.
const CROWDED = 50;

/** An entity's id without its kind, which the column's heading tells. */
const bare = (entity) => entity.slice(entity.indexOf(":") + 1);

export class Linked {
  #session;
  #onPick;
  #facts = null;
  /** For each link that the user has switched on or off, which of the two. */
  #wanted = new Map();

  constructor(session, onPick) {
    this.#session = session;
    this.#onPick = onPick;
  }

  show(facts) {
    const another = facts.node !== this.#facts?.node;
    this.#facts = facts;
    this.#draw(another);
  }

  #draw(centre) {
    const { node, linked } = this.#facts;
    const own = linked[0]?.some.find((record) => record.node === node);
    const { links } = this.#session.graph;
    const linkTo = ({ entity }) => links.find((link) => own?.entities[link] === entity) ?? entity;
    const place = (each) => links.indexOf(linkTo(each));
    // The two links that have the fewest records are shown however many those are.
    const fewest = linked.map(({ count }) => count).sort((a, b) => a - b).slice(0, 2);
    const crowded = ({ count }) => count > Math.max(CROWDED, ...fewest);
    const wanted = (each) => this.#wanted.get(linkTo(each)) ?? !crowded(each);
    const toggle = (each) => {
      const onclick = () => {
        this.#wanted.set(linkTo(each), !wanted(each));
        this.#draw(true);
      };
      return h(
        "button",
        { type: "button", ariaPressed: wanted(each), onclick },
        h("span", { className: "name" }, linkTo(each)),
        h("span", { className: "hint" }, counted(each.count, "record")),
      );
    };
    const shown = [own ?? [], ...linked.filter(wanted).map(({ some }) => some)].flat();
    const pane = byId("linked");
    const before = pane.querySelector(".scroll");
    const scrolled = { top: before?.scrollTop, left: before?.scrollLeft };
    const group = { className: "row", role: "group", ariaLabel: "Show the records of" };
    keepingFocus(pane, () =>
      fill(
        pane,
        h("div", group, linked.toSorted((a, b) => place(a) - place(b)).map(toggle)),
        shown.length === 0
          ? hint("No record shares a link with this one.")
          : h("div", { className: "scroll", tabIndex: 0 }, this.#table(inOrder(shown))),
      ),
    );
    const [box, row] = [pane.querySelector(".scroll"), pane.querySelector("[aria-current]")];
    const top = row ? row.offsetTop - 0.6 * box.clientHeight : box?.scrollHeight;
    box?.scrollTo(centre ? { top } : scrolled);
  }

  #table(records) {
    const { node, linked, labels } = this.#facts;
    const { classes, graph, settings } = this.#session;
    const [known, entities] = [new Map(labels), new Set(linked.map(({ entity }) => entity))];
    const numeric = Object.keys(records[0].numbers);
    const amount = amountColumn(settings, numeric);
    const figures = amount ? [amount] : numeric.slice(0, 1);
    const format = amount ? money : String;
    const figure = (value) => h("td", { className: "figure" }, value !== null && format(value));
    const open = (id, text) =>
      h("button", { type: "button", className: "link", onclick: () => this.#onPick(id) }, text);
    const entity = (id) =>
      h("td", { className: entities.has(id) ? "shared" : "" }, id && open(id, bare(id)));
    const row = (record) =>
      h(
        "tr",
        { ariaCurrent: record.node === node || null },
        h("th", { scope: "row" }, moment(record.time)),
        figures.map((name) => figure(record.numbers[name])),
        h("td", {}, known.has(record.node) && classTag(classes, known.get(record.node))),
        graph.links.map((link) => entity(record.entities[link])),
        h("td", {}, nodeName(record.node, record.node === node ? null : this.#onPick)),
      );
    const heading = (name) =>
      h("th", { scope: "col", className: figures.includes(name) ? "figure" : "" }, name);
    const time = typeof records[0].time === "string" ? `${graph.time} (UTC)` : graph.time;
    const headings = [time, ...figures, "label", ...graph.links, "record"];
    return h(
      "table",
      { className: "numbers" },
      h("thead", {}, h("tr", {}, headings.map(heading))),
      h("tbody", {}, records.map(row)),
    );
  }
}

/** Each record once, the earliest first. */
function inOrder(records) {
  const place = ({ time }) => (typeof time === "string" ? Date.parse(time) : time);
  const distinct = new Map(records.map((record) => [record.node, record]));
  return [...distinct.values()].sort((a, b) => place(a) - place(b));
}
