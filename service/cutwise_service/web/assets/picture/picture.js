// The graph pane: which nodes to draw, in which colours, and the legend.

import { byId, fill, h } from "../common/dom.js";
import { counted, number } from "../common/format.js";
import { graphPath, post } from "../page/api.js";
import { coalesced } from "../page/tasks.js";
import { classTag } from "../session/parts.js";
import { canDraw, Drawing } from "./drawing.js";
import { paintOf } from "./palette.js";
import { missingSteps, withPaths } from "./paths.js";

const WHOLE_UP_TO = 3000;
const NEIGHBOURHOOD = 200;
const ZOOM = 1.5;

export class Picture {
  #session;
  #drawing;
  #shown = null;
  #beliefs = new Map();
  #centre = null;
  #marked = null;
  #paths = [];
  #focus = null;
  #update;

  constructor(session, onPick) {
    this.#session = session;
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
    this.#update();
  }

  /** Ring a node and keep it in sight. In a large graph, draw its surroundings. */
  goTo(node) {
    this.#marked = node;
    this.#paths = [];
    if (!this.#drawing) return;
    if (node !== null && this.#session.graph.nodes > WHOLE_UP_TO) {
      this.#centre = node;
      this.#update();
    }
    this.#drawing.bringIntoView(node);
    this.#paint();
  }

  /** Trace the paths from the marked node to the labels behind its belief. */
  trace(reasons) {
    this.#paths = reasons.map((reason) => reason.path);
    if (this.#drawing && this.#session.graph.nodes > WHOLE_UP_TO) this.#update();
    this.#paint();
  }

  async #load() {
    const centre = this.#centre;
    let shown = this.#shown;
    let present = null;
    const moved = !shown || shown.centre !== centre;
    if (moved || this.#lacksPaths(shown)) {
      byId("scope").textContent = "Laying out the graph…";
      const near = moved ? await this.#fetch(centre) : shown.near;
      const paths = centre !== null && centre === this.#marked ? this.#paths : [];
      shown = { centre, near, paths, ...(await withPaths(this.#session.graph, near, paths)) };
      present = await this.#drawing.prepare(shown);
    }
    this.#beliefs = await this.#session.beliefs(shown.nodes);
    this.#shown = shown;
    present?.();
    this.#paint();
    if (present) byId("scope").textContent = this.#scope(shown);
    // What a run costs includes the frame that shows it.
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }

  /** Whether the traced paths have an edge that the drawing was not laid out for. */
  #lacksPaths({ centre, near, paths }) {
    if (centre === null) return false;
    return missingSteps(this.#paths, [...near.edges, ...missingSteps(paths, [])]).length > 0;
  }

  #fetch(centre) {
    const { id, nodes } = this.#session.graph;
    const limit = nodes > WHOLE_UP_TO ? NEIGHBOURHOOD : WHOLE_UP_TO;
    return post(`${graphPath(id)}/neighbourhood`, { node: centre ?? undefined, hops: 2, limit });
  }

  #scope({ nodes, edges }) {
    const graph = this.#session.graph;
    if (nodes.length < graph.nodes) {
      return `${number(nodes.length)} of ${counted(graph.nodes, "node")}, around ${nodes[0]}`;
    }
    if (edges.length < graph.edges) return `The ${number(edges.length)} heaviest edges`;
    return "The whole graph";
  }

  #paint() {
    if (!this.#shown) return;
    const { classes, labels, latest, playing } = this.#session;
    const look = (id) =>
      paintOf({ label: labels.get(id), belief: this.#beliefs.get(id) }, classes, this.#focus);
    this.#drawing.paint(look, this.#marked ?? (playing ? latest[0]?.node : null), this.#paths);
  }

  #showLegend() {
    const { classes, graph } = this.#session;
    const buttons = classes.map((name) => {
      const onclick = () => {
        this.#focus = this.#focus === name ? null : name;
        buttons.forEach((each, i) => (each.ariaPressed = classes[i] === this.#focus));
        this.#paint();
      };
      const title = "Shade by this class alone";
      const properties = { type: "button", className: "quiet", ariaPressed: false, title, onclick };
      return h("button", properties, classTag(classes, name));
    });
    fill(byId("class-legend"), buttons);
    byId("negative-mark").hidden = !graph.signed;
  }
}
