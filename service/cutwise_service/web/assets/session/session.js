// One session as the page sees it. Others may label it, and add to its graph and its classes.

import { get, post, sessionPath, unless } from "../page/api.js";
import { retractError, showError } from "../page/errors.js";
import { me } from "../page/me.js";
import { inTurn, sleep } from "../page/tasks.js";

const LATEST_KEPT = 9;
const LISTED = 5;
const WATCH_MILLISECONDS = 10_000;

export class Session {
  /** The labels that the page has come across, by node. */
  labels = new Map();
  /** The rounds played on this page, newest first: `node`, `label` and the `answer` drawn. */
  latest = [];
  /** The nodes that checks have drawn. Their reviewers must not see what Cutwise thinks. */
  sampled = new Set();
  /** How many labels it has, as the summary last heard. */
  known = 0;
  playing = false;
  /** The reviewer's name, if the key has none. */
  alias = `page-${Math.random().toString(36).slice(2, 10)}`;
  #listeners = [];
  #inTurn = inTurn();
  #refreshInTurn = inTurn();
  #commands = 0;
  #stale = false;
  /** Why a panel could not show the last change. */
  #failure = null;
  /** For each look that is under way, the nodes that this page has labelled since it began. */
  #overtaken = new Set();

  static async open(id) {
    const session = new Session();
    Object.assign(session, { id, path: sessionPath(id) });
    await session.refresh();
    session.#watch().catch(showError);
    return session;
  }

  get classes() {
    return this.settings.classes;
  }

  get reviewer() {
    return me.name ?? this.alias;
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** Have the panels look again. The server does one thing at a time, so commands go first. */
  changed() {
    this.#stale = this.#commands > 0;
    if (this.#stale) return;
    for (const listener of this.#listeners) {
      Promise.resolve(listener()).catch((error) => showError((this.#failure = error)));
    }
  }

  /** Run a command after those before it. */
  inTurn(task) {
    this.#commands += 1;
    return this.#inTurn(task).finally(() => {
      this.#commands -= 1;
      if (this.#stale) this.changed();
    });
  }

  /** Catch up with the settings, the graph and the checks. */
  refresh() {
    return this.#refreshInTurn(async () => {
      const settings = await get(this.path);
      const { events, name } = this.settings ?? {};
      if (settings.events === events && settings.name === name) return;
      const [graph, checks] = await Promise.all([this.get("graph"), this.get("checks")]);
      // A colleague may have corrected the label of a round that was played here.
      const played = this.latest.map(({ node }) => node);
      if (played.length) await this.beliefs(played).catch(unless(404));
      Object.assign(this, { settings, graph, checks: checks.items });
      this.sampled = new Set(this.checks.flatMap((check) => (check.cancelled ? [] : check.sample)));
      this.changed();
    });
  }

  /** The beliefs in the unlabelled ones of `nodes`, by node. It brings `labels` up to date. */
  async beliefs(nodes) {
    const overtaken = new Set();
    this.#overtaken.add(overtaken);
    const asked = this.post("scores", { nodes });
    const { items, labels } = await asked.finally(() => this.#overtaken.delete(overtaken));
    for (const { node } of items) if (!overtaken.has(node)) this.#setLabel(node, null);
    for (const [node, label] of labels) if (!overtaken.has(node)) this.#setLabel(node, label);
    // A blind check withholds some, and may have been drawn since this page last looked.
    return new Map(items.filter((each) => each.probabilities).map((each) => [each.node, each]));
  }

  /** A node's attributes and edges, with its label or the belief in it. */
  async look(node) {
    const explain = !this.sampled.has(node);
    const facts = await this.post("node", { node, limit: LISTED, explain });
    const named = Object.keys(facts.belief?.probabilities ?? {}).concat(facts.label ?? []);
    if (named.some((name) => !this.classes.includes(name))) await this.refresh();
    return this.sampled.has(node) ? { ...facts, belief: null } : facts;
  }

  /** Take note of a node's label, or with null that it has none, and of the `answer` it scored. */
  note(node, label, answer) {
    this.#setLabel(node, label);
    for (const overtaken of this.#overtaken) overtaken.add(node);
    if (answer && !this.sampled.has(node)) {
      const others = this.latest.filter((round) => round.node !== node);
      this.latest = [{ node, label, answer }, ...others].slice(0, LATEST_KEPT);
    }
    this.changed();
  }

  get(route) {
    return get(`${this.path}/${route}`);
  }

  post(route, body) {
    return post(`${this.path}/${route}`, body);
  }

  #setLabel(node, label) {
    if (label === null) this.labels.delete(node);
    else this.labels.set(node, label);
    const round = this.latest.find((each) => each.node === node);
    if (round) round.label = label;
    if (round && label === null) this.latest = this.latest.filter((each) => each !== round);
  }

  async #watch() {
    for (;;) {
      await sleep(WATCH_MILLISECONDS);
      if (document.hidden) continue;
      // Unless the session is gone, the next look may do better.
      await this.refresh().catch((error) => error.status === 404 && Promise.reject(error));
      if (!this.#failure) continue;
      retractError(this.#failure);
      this.#failure = null;
      this.changed();
    }
  }
}
