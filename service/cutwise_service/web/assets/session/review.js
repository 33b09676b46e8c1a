// The review screen. The node on show is leased, so two reviewers never get the same one.

import { byId, fill, h } from "../common/dom.js";
import { get, post } from "../page/api.js";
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

/** A name for this tab, by which it finds its leases again after a reload. */
function reviewerName() {
  const stored = "cutwise.reviewer";
  const name = sessionStorage.getItem(stored) ?? `page-${Math.random().toString(36).slice(2, 10)}`;
  sessionStorage.setItem(stored, name);
  return name;
}

export class Review {
  #session;
  #picture;
  #reviewer = reviewerName();
  #active = false;
  #node = null;
  /** What undo takes back, oldest first: a `node`, and whether it was `labelled` or skipped. */
  #done = [];
  #waiting = 0;
  #inTurn = inTurn();

  constructor(session, picture) {
    this.#session = session;
    this.#picture = picture;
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
      if (round) this.#done.push({ node, labelled: true });
      this.#say(round ? verdict(round) : `Node ${node} has been labelled elsewhere.`);
      await this.#next();
    });
  }

  #skip() {
    return this.#act(async () => {
      if (this.#node === null) return;
      // Its lease stays, and keeps it out of the queue.
      this.#done.push({ node: this.#node, labelled: false });
      this.#say(`Skipped node ${this.#node}.`);
      await this.#next();
    });
  }

  #undo() {
    return this.#act(async () => {
      const last = this.#done.at(-1);
      if (!last) return;
      if (last.labelled) await this.#session.withdraw(last.node);
      this.#done.pop();
      if (this.#node !== null) await this.#release(this.#node);
      this.#say(`Took back ${last.labelled ? "the label of" : "skipping"} node ${last.node}.`);
      await this.#show(last.node);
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
    await this.#show(items[0]?.node ?? null);
  }

  async #releaseAll() {
    const { items } = await get(`${this.#session.path}/leases`);
    for (const { node, reviewer } of items) {
      if (reviewer === this.#reviewer) await this.#release(node);
    }
  }

  async #release(node) {
    const body = { node, reviewer: this.#reviewer };
    // A conflict means that the lease ran out and went to someone else.
    await post(`${this.#session.path}/release`, body).catch((error) => {
      if (error.status !== 409) throw error;
    });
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
