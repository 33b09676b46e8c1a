// One session as the page sees it. Requests go in turn, so `labels` never falls behind them.

import { get, graphPath, post, sessionPath, unlessConflict } from "../page/api.js";
import { inTurn } from "../page/tasks.js";

const LATEST_KEPT = 9;
const REASONS = 5;

export class Session {
  /** The labels that the page has come across, by node. */
  labels = new Map();
  /** The rounds played on this page, newest first: `node`, `label` and the `answer` drawn. */
  latest = [];
  playing = false;
  #listeners = [];
  #inTurn = inTurn();

  static async open(id) {
    const settings = await get(sessionPath(id));
    return new Session(settings, await get(graphPath(settings.graph)));
  }

  constructor(settings, graph) {
    this.id = settings.id;
    this.classes = settings.classes;
    this.settings = settings;
    this.graph = graph;
    this.path = sessionPath(settings.id);
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  changed() {
    for (const listener of this.#listeners) listener();
  }

  /** The beliefs in the unlabelled ones of `nodes`, by node. It brings `labels` up to date. */
  beliefs(nodes) {
    return this.#inTurn(() => this.#beliefs(nodes));
  }

  /** A node's belief with the labels behind it, or null if it has a label. */
  explain(node) {
    return this.#inTurn(async () => {
      await this.#beliefs([node]);
      return this.labels.has(node) ? null : this.#post("explain", { node, limit: REASONS });
    });
  }

  /** A node's prediction, with nothing recorded, or null if it has a label. */
  peek(node) {
    const body = { node, peek: true, programs: this.classes.length === 2 };
    return this.#inTurn(() => (this.labels.has(node) ? null : this.#post("predict", body)));
  }

  /** Play a scored round: predict, then reveal. Gives the round, or null if it came too late. */
  play(node, label) {
    return this.#inTurn(async () => {
      if (this.labels.has(node)) return null;
      const prediction = await this.#post("predict", { node }).catch(unlessConflict);
      if (!prediction) {
        await this.#beliefs([node]);
        this.changed();
        return null;
      }
      await this.#post("reveal", { node, label, prediction: prediction.id });
      const round = { node, label, answer: prediction.label };
      this.labels.set(node, label);
      this.latest = [round, ...this.latest].slice(0, LATEST_KEPT);
      this.changed();
      return round;
    });
  }

  correct(node, label) {
    return this.#inTurn(async () => {
      await this.#post("reveal", { node, label, replace: true });
      this.labels.set(node, label);
      this.latest = this.latest.map((round) => (round.node === node ? { ...round, label } : round));
      this.changed();
    });
  }

  /** Take `label` back. If the node has another by now, that stays, and this gives a sentence. */
  withdraw(node, label) {
    return this.#inTurn(async () => {
      const outcome = await this.#post("withdraw", { node, label }).catch(unlessConflict);
      if (outcome) this.labels.delete(node);
      else await this.#beliefs([node]);
      this.latest = this.latest.filter((round) => round.node !== node);
      this.changed();
      if (!this.labels.has(node)) return null;
      const now = this.labels.get(node);
      return `Node ${node} has since been corrected to ${now} elsewhere, so that label stays.`;
    });
  }

  async #beliefs(nodes) {
    const { items, labels } = await this.#post("scores", { nodes });
    for (const { node } of items) this.labels.delete(node);
    for (const [node, label] of labels) this.labels.set(node, label);
    return new Map(items.map((belief) => [belief.node, belief]));
  }

  #post(action, body) {
    return post(`${this.path}/${action}`, body);
  }
}
