// The review screen. The node on show is leased, so two reviewers never get the same one.

import { byId, fill, h } from "../common/dom.js";
import { get, post, unlessConflict } from "../page/api.js";
import { clearError } from "../page/errors.js";
import { inTurn } from "../page/tasks.js";
import { onShortcut } from "./keys.js";
import {
  chance, classButtons, classTag, keepingFocus, nodeHeading, reasonList, verdict,
} from "./parts.js";

// S and U are taken, by skip and undo.
const CLASS_KEYS = [..."1234567890abcdefghijklmnopqrtvwxyz"];
const LEASE_SECONDS = 600;
const UP_NEXT = 4;
const REASONS = 3;

// Each visit has its own name, so a release that arrives late cannot end the next visit's lease.
const newReviewer = () => `page-${Math.random().toString(36).slice(2, 10)}`;

export class Review {
  #session;
  #picture;
  #reviewer;
  /** The name of this tab's last visit, whose releases may still be on their way. */
  #former;
  /** The nodes leased, since a page that is closing has no time to ask for them. */
  #held = new Set();
  #active = false;
  #node = null;
  /** What undo takes back, oldest first: a `node`, with its `label` unless it was skipped. */
  #done = [];
  #waiting = 0;
  #inTurn = inTurn();

  constructor(session, picture) {
    this.#session = session;
    this.#picture = picture;
    this.#arrive();
    addEventListener("pagehide", () => this.#depart());
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      this.#arrive();
      if (this.#active) this.enter();
    });
    const orders = ["Least certain first", ...session.classes.map((c) => `Likeliest ${c} first`)];
    fill(byId("order"), orders.map((text) => h("option", {}, text)));
    byId("order").onchange = () => this.#run(() => this.#restart());
    byId("skip").onclick = () => this.#skip();
    byId("undo").onclick = () => this.#undo();
    onShortcut((key) => {
      if (!this.#active) return null;
      if (key === "s") return () => this.#skip();
      if (key === "u") return () => this.#undo();
      const label = session.classes[CLASS_KEYS.indexOf(key)];
      return label === undefined ? null : () => this.#give(label);
    });
  }

  enter() {
    this.#active = true;
    return this.#run(() => this.#restart());
  }

  async leave() {
    if (!this.#active) return;
    this.#active = false;
    await this.#run(() => this.#releaseAll());
  }

  /** The class that the queue is ranked by, if any. */
  get #wanted() {
    return this.#session.classes[byId("order").selectedIndex - 1];
  }

  get #formerKey() {
    return `cutwise.reviewer.${this.#session.id}`;
  }

  #arrive() {
    this.#reviewer = newReviewer();
    this.#former = sessionStorage.getItem(this.#formerKey);
    // A duplicated tab inherits what is stored, and must not release this one's leases.
    sessionStorage.removeItem(this.#formerKey);
  }

  #depart() {
    sessionStorage.setItem(this.#formerKey, this.#reviewer);
    // Nobody is left to hear of a failure, and the lease runs out by itself.
    for (const node of this.#held) this.#release(node).catch(() => {});
  }

  #run(task) {
    this.#waiting += 1;
    byId("review").ariaBusy = true;
    return this.#inTurn(task).finally(() => (byId("review").ariaBusy = --this.#waiting > 0));
  }

  /** Act on the node on show. A key pressed before the next one shows must not label it unseen. */
  #act(task) {
    if (this.#waiting) return;
    clearError();
    return this.#run(task);
  }

  #give(label) {
    return this.#act(async () => {
      const node = this.#node;
      if (node === null) return;
      const round = await this.#session.play(node, label);
      this.#held.delete(node);
      if (round) this.#done.push({ node, label });
      this.#say(round ? verdict(round) : `Node ${node} has been labelled elsewhere.`);
      await this.#next();
    });
  }

  #skip() {
    return this.#act(async () => {
      if (this.#node === null) return;
      // Its lease stays, and keeps it out of the queue.
      this.#done.push({ node: this.#node });
      this.#say(`Skipped node ${this.#node}.`);
      await this.#next();
    });
  }

  #undo() {
    return this.#act(async () => {
      const last = this.#done.at(-1);
      if (!last) return;
      const { node, label } = last;
      const refusal = label !== undefined && (await this.#session.withdraw(node, label));
      const leased = !refusal && (await this.#lease(node));
      this.#done.pop();
      const undone = `Took back ${label === undefined ? "skipping" : "the label of"} node ${node}`;
      if (!leased) {
        this.#say(refusal || `${undone}, but someone else has labelled it or is reviewing it.`);
        return this.#show(this.#node);
      }
      if (this.#node !== null && this.#node !== node) await this.#release(this.#node);
      this.#say(`${undone}.`);
      await this.#show(node);
    });
  }

  async #restart() {
    await this.#releaseAll();
    await this.#next();
  }

  async #next() {
    const { items } = await post(`${this.#session.path}/claim`, {
      class: this.#wanted,
      seconds: LEASE_SECONDS,
      reviewer: this.#reviewer,
    });
    for (const { node } of items) this.#held.add(node);
    await this.#show(items[0]?.node ?? null);
  }

  /** Take or renew a lease. Gives null if the node is labelled or someone else holds it. */
  async #lease(node) {
    const body = { node, seconds: LEASE_SECONDS, reviewer: this.#reviewer };
    const lease = await post(`${this.#session.path}/lease`, body).catch(unlessConflict);
    if (lease) this.#held.add(node);
    return lease;
  }

  async #releaseAll() {
    const { items } = await get(`${this.#session.path}/leases`);
    const names = [this.#reviewer, this.#former].filter(Boolean);
    for (const { node, reviewer } of items) {
      if (names.includes(reviewer)) await this.#release(node, reviewer);
    }
    this.#held.clear();
  }

  async #release(node, reviewer = this.#reviewer) {
    const path = `${this.#session.path}/release`;
    // A conflict means that the lease ran out and went to someone else.
    await post(path, { node, reviewer }, { keepalive: true }).catch(unlessConflict);
    this.#held.delete(node);
  }

  async #show(node) {
    const { classes, path } = this.#session;
    const belief = node === null ? null : await this.#session.explain(node);
    if (node !== null && !belief) return this.#next();
    const { items } = await get(`${path}/queue`, { class: this.#wanted, limit: UP_NEXT + 1 });
    this.#node = node;
    if (!this.#active) return;

    const reasons = belief?.reasons.slice(0, REASONS) ?? [];
    this.#picture.goTo(node);
    this.#picture.trace(reasons);
    const content = belief
      ? [
          nodeHeading(node),
          classButtons(classes, belief.probabilities, (label) => this.#give(label), CLASS_KEYS),
          reasonList(classes, { ...belief, reasons }),
        ]
      : h("p", {}, "The queue is empty: every node is labelled, skipped or under review.");
    keepingFocus(byId("review"), () => fill(byId("under-review"), content));
    byId("skip").disabled = node === null;
    byId("undo").disabled = this.#done.length === 0;

    const waiting = items.filter((item) => item.node !== node).slice(0, UP_NEXT);
    fill(byId("queue"), waiting.map((item) => this.#queued(item)));
    byId("queue").parentElement.hidden = waiting.length === 0;
  }

  #queued({ node, label, probabilities }) {
    const shown = this.#wanted ?? label;
    return h(
      "li",
      {},
      h("span", { className: "name" }, node),
      classTag(this.#session.classes, shown),
      h("span", { className: "share" }, chance(probabilities[shown])),
    );
  }

  #say(text) {
    byId("review-status").textContent = text;
  }
}
