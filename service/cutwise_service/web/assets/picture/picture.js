// The graph pane: which nodes to draw, in which colours, and the legend. On a table of records it
// can list the open node's linked records instead.

import { byId, fill, h } from "../common/dom.js";
import { counted, number, shortened } from "../common/format.js";
import { unless } from "../page/api.js";
import { coalesced } from "../page/tasks.js";
import { classTag } from "../session/parts.js";
import { canDraw, Drawing } from "./drawing.js";
import { Linked } from "./linked.js";
import { paintOf } from "./palette.js";

const WHOLE_UP_TO = 3000;
const NEIGHBOURHOOD = 200;
const MOST_ON_PATHS = 1000;
const ZOOM = 1.5;

export class Picture {
  #session;
  #drawing;
  #linked;
  #listable = false;
  #listWanted = true;
  /** The neighbourhood that is drawn, with the `centre` and graph's `version` that it is for. */
  #shown = null;
  #beliefs = new Map();
  #centre = null;
  #marked = null;
  #paths = [];
  #focus = null;
  #blind = false;
  #update;

  constructor(session, onPick) {
    this.#session = session;
    this.#linked = new Linked(session, onPick);
    for (const [id, wanted] of [["as-list", true], ["as-graph", false]]) {
      byId(id).onclick = () => {
        this.#listWanted = wanted;
        this.#showView();
      };
    }
    session.onChange(() => this.#showLegend());
    this.#showLegend();
    if (!canDraw()) {
      const words = "This browser has no WebGL, so the graph is not drawn. All else works.";
      fill(byId("drawing"), h("p", { className: "hint undrawn" }, words));
      byId("drawing").removeAttribute("role");
      return;
    }
    const drawing = (this.#drawing = new Drawing(byId("drawing"), onPick));
    byId("zoom-in").onclick = () => drawing.zoom(ZOOM);
    byId("zoom-out").onclick = () => drawing.zoom(1 / ZOOM);
    byId("zoom-fit").onclick = () => drawing.fit();
    this.#update = coalesced(() => this.#load(), () => (session.playing ? 3 : 0));
    session.onChange(this.#update);
  }

  /** Ring a node, and trace the reasons in its `facts`. In a large graph, draw its surroundings. */
  goTo(node, facts) {
    const moved = node !== this.#marked;
    this.#marked = node;
    this.#paths = facts?.belief?.reasons.map((reason) => reason.path) ?? [];
    this.#listable = Boolean(facts && this.#session.graph.time);
    this.#showView();
    if (this.#listable) this.#linked.show(facts);
    if (!this.#drawing) return;
    if (node !== null && this.#large) {
      this.#centre = node;
      this.#update();
    }
    if (moved) this.#drawing.bringIntoView(node);
    this.#paint();
  }

  /** The shades around a node would give away the belief in it. */
  hideBeliefs(blind) {
    this.#blind = blind;
    this.#paint();
  }

  get #listing() {
    return this.#listable && this.#listWanted;
  }

  #showView() {
    const resumed = !byId("linked").hidden && !this.#listing;
    byId("views").hidden = !this.#listable;
    byId("linked").hidden = !this.#listing;
    byId("as-list").ariaPressed = this.#listing;
    byId("as-graph").ariaPressed = !this.#listing;
    if (resumed) this.#update?.();
  }

  get #large() {
    return this.#session.graph.nodes > WHOLE_UP_TO;
  }

  async #load() {
    if (this.#listing) return;
    const { graph } = this.#session;
    const [centre, version] = [this.#large ? this.#centre : null, graph.version];
    const traced = centre !== null && centre === this.#marked ? this.#paths.flat() : [];
    const also = [...new Set(traced)].slice(0, MOST_ON_PATHS);
    const before = this.#shown;
    let [shown, present] = [before, null];
    const current = before?.centre === centre && before.version === version;
    if (!current || also.some((id) => !before.nodes.includes(id))) {
      byId("scope").textContent = "Laying out the graph…";
      const limit = this.#large ? NEIGHBOURHOOD : WHOLE_UP_TO;
      const body = { node: centre, hops: 2, limit, also };
      const near = await this.#session.post("neighbourhood", body).catch(unless(404));
      if (!near) return this.#lostNode();
      shown = { centre, version, ...near };
      present = await this.#drawing.prepare(shown);
    }
    const beliefs = await this.#session.beliefs(shown.nodes).catch(unless(404));
    if (!beliefs) return this.#lostNode();
    [this.#shown, this.#beliefs] = [shown, beliefs];
    present?.();
    if (present && before?.centre !== centre) this.#drawing.fit();
    this.#paint();
    byId("scope").textContent = this.#scope(shown);
    // What a run costs includes the frame that shows it.
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }

  /** A node has left the graph. The change that this shows has it drawn again. */
  #lostNode() {
    this.#centre = null;
    return this.#session.refresh();
  }

  #scope({ nodes, edges }) {
    const graph = this.#session.graph;
    if (nodes.length < graph.nodes) {
      const around = shortened(nodes[0], 40);
      return `${number(nodes.length)} of ${counted(graph.nodes, "node")}, around ${around}`;
    }
    if (edges.length < graph.edges) return `The ${number(edges.length)} heaviest edges`;
    return "The whole graph";
  }

  #paint() {
    if (!this.#shown) return;
    const { classes, labels, latest, playing, sampled } = this.#session;
    const belief = (id) => (this.#blind || sampled.has(id) ? null : this.#beliefs.get(id));
    const look = (id) =>
      paintOf({ label: labels.get(id), belief: belief(id) }, classes, this.#focus);
    this.#drawing.paint(look, this.#marked ?? (playing ? latest[0]?.node : null), this.#paths);
  }

  #showLegend() {
    const { classes, graph } = this.#session;
    byId("negative-mark").hidden = !graph.signed;
    if (byId("class-legend").children.length === classes.length) return;
    const buttons = classes.map((name) => {
      const onclick = () => {
        this.#focus = this.#focus === name ? null : name;
        buttons.forEach((each, i) => (each.ariaPressed = classes[i] === this.#focus));
        this.#paint();
      };
      const properties = { type: "button", className: "quiet", title: "Shade by this class alone" };
      const state = { ariaPressed: name === this.#focus, onclick };
      return h("button", { ...properties, ...state }, classTag(classes, name));
    });
    fill(byId("class-legend"), buttons);
  }
}
