// The drop-downs that choose which nodes Review claims.

import { byId, fill } from "../common/dom.js";
import { address } from "./address.js";

const DEFAULT = { find: null, check: null };

export class Order {
  #session;
  #chosen = { ...DEFAULT, since: null };
  #offered = [];

  constructor(session, onChoose) {
    this.#session = session;
    for (const select of [byId("order"), byId("since")]) {
      let pointed = false;
      select.addEventListener("pointerdown", () => (pointed = true));
      select.addEventListener("keydown", () => (pointed = false));
      select.onchange = () => {
        // Keys go to the drop-down while it has the focus, which only a keyboard user wants.
        if (pointed) byId("review").focus({ preventScroll: true });
        onChoose(this.#withAge(this.#offered[byId("order").selectedIndex], byId("since").value));
      };
    }
    session.onChange(() => this.#offer());
  }

  /** `{find, check, since}`. With `check`, the others are null. */
  get chosen() {
    return this.#chosen;
  }

  /** Gives whether it is another than before. One that the session lacks means the default. */
  choose(order) {
    this.#offer();
    const before = address("review", this.#chosen);
    const place = this.#placeOf(order);
    this.#chosen = this.#withAge(this.#offered[place], order.since);
    byId("order").selectedIndex = place;
    byId("since").value = this.#chosen.since ?? "";
    byId("since").hidden = !this.#hasAges(this.#chosen);
    byId("to-review").href = address("review", this.#chosen);
    return before !== address("review", this.#chosen);
  }

  #hasAges({ check }) {
    const { time, dated } = this.#session.graph;
    return check === null && time !== null && dated;
  }

  #withAge(order, since) {
    const listed = [...byId("since").options].some(({ value }) => value === since);
    return { ...order, since: (listed && this.#hasAges(order) && since) || null };
  }

  #placeOf({ find, check }) {
    const same = (each) => each.find === find && each.check === check;
    return Math.max(0, this.#offered.findIndex(same));
  }

  #offer() {
    const { classes, checks, settings } = this.#session;
    // Only a cost that differs from node to node changes the order.
    const ranking = (name) =>
      typeof settings.costs?.[name] === "string" ? "most at stake" : "likely members";
    const entries = [
      ["Most to learn from", DEFAULT],
      ...classes.map((find) => [`${find}: ${ranking(find)}`, { ...DEFAULT, find }]),
      ...checks
        .filter(({ id, cancelled }) => !cancelled || id === this.#chosen.check)
        .map(({ id }) => [`Check ${id}: its sample`, { ...DEFAULT, check: id }]),
    ];
    const offered = entries.map(([, order]) => order);
    if (JSON.stringify(offered) === JSON.stringify(this.#offered)) return;
    this.#offered = offered;
    fill(byId("order"), entries.map(([text]) => new Option(text)));
    byId("order").selectedIndex = this.#placeOf(this.#chosen);
  }
}
