// The review screen: one leased node at a time. An act changes the state, and once no other act
// is waiting, `#present` shows what follows from it.

import { byId, fill } from "../common/dom.js";
import { counted } from "../common/format.js";
import { unless } from "../page/api.js";
import { clearError, Problem, showError } from "../page/errors.js";
import { bringIntoSight, keepingFocus } from "../page/focus.js";
import { address } from "./address.js";
import { conflictChoice, notice, who, whoHas } from "./conflict.js";
import { evidence, stakes } from "./evidence.js";
import { onShortcut } from "./keys.js";
import { Leases } from "./leases.js";
import { Order } from "./order.js";
import { classButtons, hint, nodeHeading, verdict } from "./parts.js";
import { Gate, unlessDoubled } from "./verdicts.js";

// S and U are taken, by skip and undo.
const CLASS_KEYS = [..."1234567890abcdefghijklmnopqrtvwxyz"];
const TICK_MILLISECONDS = 5000;

export class Review {
  #session;
  #verdicts;
  #picture;
  #leases;
  #order;
  #gate = new Gate(byId("review"));
  #active = false;
  /** The node under review, and the one to take up again on coming back. */
  #node = null;
  #resumed = null;
  /** What the reviewer must answer before going on: a `node`, and the `content` to show. */
  #question = null;
  /** What undo takes back, oldest first: verdicts, and skips, which have no `label`. */
  #done = [];
  #lastAct = null;
  /** The node that undo is bringing back. The reviewer knows it, so a key need not wait for it. */
  #returning = null;
  /** The node whose id the panel shows, and the last that it has shown in full. */
  #named = null;
  #presented;
  /** The node for which a press was ignored. The next undo is meant for that press. */
  #ignored = null;
  #turn = 0;
  #idle = true;
  #drawnFor;

  constructor(session, verdicts, picture) {
    this.#session = session;
    this.#verdicts = verdicts;
    this.#picture = picture;
    this.#leases = new Leases(session);
    this.#order = new Order(session, (order) => {
      history.replaceState(null, "", address("review", order));
      this.enter(order);
    });
    this.#arrive();
    addEventListener("pagehide", () => this.#depart());
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      this.#arrive();
      if (this.#active) this.#run();
    });
    byId("skip").onclick = (event) => this.#skip(event);
    byId("undo").onclick = unlessDoubled(() => this.#undo());
    onShortcut((key, event) => {
      if (!this.#active) return null;
      if (key === "s") return () => this.#skip(event);
      if (key === "u") return () => this.#undo();
      const label = session.classes[CLASS_KEYS.indexOf(key)];
      return label === undefined ? null : () => this.#give(label, event);
    });
    session.onChange(() => this.#resting && this.#drawnFor !== this.#terms && this.#run());
    setInterval(() => this.#tick(), TICK_MILLISECONDS);
  }

  enter(order) {
    this.#active = true;
    this.#returning = null;
    const another = this.#order.choose(order);
    this.#setBlind(this.#order.chosen.check !== null);
    // A question about a node waits for its answer. A failure to fetch one is worth another try.
    if (this.#question?.node === undefined) this.#question = null;
    clearError();
    this.#heard();
    this.#fill(null, hint("Fetching a node…"));
    this.#run(async () => {
      if (!another) return;
      await this.#putBack();
      this.#resumed = null;
    });
  }

  leave() {
    if (!this.#active) return;
    this.#active = false;
    this.#setBlind(false);
    this.#run(() => this.#putBack());
  }

  // Acts

  #give(label, event) {
    const node = this.#nodeFor(event, `“${label}”`);
    if (node !== null) this.#judge({ node, label }, () => this.#node === node);
  }

  #judge(given, possible = () => true) {
    const { node, label } = given;
    this.#remember(given);
    this.#say(`Saving node ${node} as ${label}…`);
    this.#act(async () => {
      if (!possible()) {
        return this.#say(`Node ${node} did not come back, so ${label} was not stored.`);
      }
      this.#question = null;
      const { conflict, own, reviewer, answer } = await this.#verdicts.store(given);
      this.#leases.ended(node);
      this.#node = null;
      if (conflict) {
        const keep = (event) => this.#gate.pass(event) && this.#goOn();
        const insist = (event, anyway) => this.#gate.pass(event) && this.#judge(anyway);
        this.#ask(node, conflictChoice(conflict, keep, insist));
        if (this.#active) return;
        throw new Problem(`Your verdict on node ${node} does not stand. Review tells why.`);
      }
      if (!own) return this.#say(`${who(reviewer)} had already labelled node ${node} ${label}.`);
      this.#say(verdict({ node, label, answer: this.#session.sampled.has(node) ? null : answer }));
    });
  }

  #skip(event) {
    if (this.#question && this.#gate.pass(event)) return this.#goOn();
    const node = this.#nodeFor(event, "Skip");
    if (node === null) return;
    this.#remember({ node });
    this.#say(`Skipping node ${node}…`);
    this.#run(async () => {
      if (this.#node !== node) return this.#say(`Node ${node} did not come back to be skipped.`);
      await this.#leases.take(node);
      this.#leases.skipped.add(node);
      this.#node = null;
      this.#say(`Skipped node ${node}.`);
    });
  }

  #undo() {
    const ignored = this.#ignored;
    this.#heard();
    if (ignored !== null) {
      this.#returning = this.#resting ? this.#node : null;
      return this.#say(`Nothing was stored for node ${ignored}. Undo again to go further back.`);
    }
    const last = this.#done.pop();
    if (!last) return;
    const { node } = last;
    const place = this.#done.length;
    this.#returning = last === this.#lastAct ? node : null;
    this.#say(`Going back to node ${node}…`);
    this.#fill(node, nodeHeading({ node }));
    this.#act(async () => {
      try {
        await this.#takeBack(last);
      } catch (error) {
        this.#done.splice(place, 0, last);
        throw error;
      }
    });
  }

  async #takeBack(last) {
    const { node, label, saw } = last;
    this.#question = null;
    const stays = label && (await this.#verdicts.takeBack(last).catch(unless(404)));
    if (stays) {
      const deed = stays.label ? `labelled node ${node} ${stays.label}` : `withdrawn that label`;
      const own = stays.reviewer === this.#session.reviewer;
      return this.#say(`${whoHas(stays.reviewer, own)} ${deed}, and that stays.`);
    }
    if (saw) return this.#say(`Node ${node} is ${saw} again.`);
    this.#leases.skipped.delete(node);
    const undone = `Took back ${label ? "the label of" : "skipping"} node ${node}`;
    if (this.#node !== node) await this.#putBack();
    const refusal = await this.#leases.take(node);
    if (refusal) {
      if (this.#node === node) this.#node = null;
      const why = refusal.held ? "someone else is reviewing it" : "it is labelled or gone by now";
      return this.#say(`${undone}, but ${why}.`);
    }
    [this.#node, this.#resumed] = [node, null];
    this.#say(`${undone}.`);
  }

  #goOn(task) {
    clearError();
    this.#heard();
    this.#question = null;
    this.#run(task);
  }

  /** The node that a press is about. If none is ready for it, the reviewer is told. */
  #nodeFor(event, press) {
    if (event.type === "keydown" && this.#returning !== null) return this.#returning;
    if (this.#node !== null && this.#gate.pass(event)) return this.#node;
    // While the last act's node is still on show, undo is meant for that act.
    if (this.#named !== this.#done.at(-1)?.node) this.#ignored = this.#named;
    byId("ignored").textContent = `${press} was ignored, as no node was ready for it.`;
    return null;
  }

  #heard() {
    this.#ignored = null;
    byId("ignored").textContent = "";
  }

  /** Every press gets an entry, so that undo never reaches past one that came to nothing. */
  #remember(act) {
    if (this.#done.at(-1)?.node === act.node) this.#done.pop();
    this.#done.push((this.#lastAct = act));
    this.#heard();
    this.#returning = null;
  }

  // The lease

  #tick() {
    if (!this.#resting || this.#question) return;
    const turn = this.#turn;
    const current = () => turn === this.#turn;
    const task = this.#node === null ? () => this.#lookAgain() : () => this.#renew(current);
    // Whatever the server could not do, the next tick asks for again.
    this.#session
      .inTurn(() => current() && task())
      .catch((error) => error instanceof Problem || showError(error));
  }

  async #lookAgain() {
    this.#node = await this.#leases.claim(this.#order.chosen);
    if (this.#node !== null) this.#run();
  }

  async #renew(current) {
    const node = this.#node;
    const refusal = await this.#leases.keep(node);
    if (!refusal || !current()) return;
    const news = refusal.held
      ? `Your lease ran out. ${who(refusal.held.reviewer)} is reviewing this node now.`
      : "Someone else has labelled or removed this node meanwhile.";
    this.#node = this.#returning = null;
    // The next node waits to be asked for, or a key meant for this one might land on it.
    this.#ask(node, notice(news, ["Next node", () => this.#goOn()]));
    this.#run();
  }

  async #putBack() {
    const node = this.#node;
    this.#node = null;
    if (node === null) return;
    this.#resumed = node;
    await this.#leases.release(node);
  }

  get #storageKey() {
    return `cutwise.review.${this.#session.id}`;
  }

  #arrive() {
    const before = JSON.parse(sessionStorage.getItem(this.#storageKey));
    // A duplicated tab inherits what is stored, and must not take this one's name and node.
    sessionStorage.removeItem(this.#storageKey);
    if (!before) return;
    this.#session.alias = before.alias;
    this.#leases.skipped = new Set(before.skipped);
    this.#order.choose(before.order);
    [this.#node, this.#resumed] = [null, before.node];
  }

  #depart() {
    const kept = {
      alias: this.#session.alias,
      node: this.#node ?? this.#resumed,
      order: this.#order.chosen,
      skipped: [...this.#leases.skipped],
    };
    this.#leases.abandon();
    sessionStorage.setItem(this.#storageKey, JSON.stringify(kept));
  }

  // Showing

  #act(task) {
    this.#after(this.#verdicts.act(task));
  }

  #run(task = () => {}) {
    this.#after(this.#session.inTurn(task));
  }

  #after(work) {
    const turn = ++this.#turn;
    const current = () => this.#active && turn === this.#turn;
    this.#idle = false;
    this.#gate.close();
    byId("undo").disabled = this.#done.length === 0;
    work.catch((error) => {
      this.#say("");
      showError(error);
    });
    this.#session.inTurn(async () => {
      if (!current()) return;
      const view = await this.#present().catch((error) => this.#failed(error));
      if (current()) this.#draw(view);
    });
  }

  /** The panel's `content`, with the `node` that it is about and that node's `facts`. */
  async #present() {
    if (this.#question) return this.#question;
    const resumed = this.#resumed;
    if (resumed !== null && !(await this.#leases.resume(resumed))) this.#node = resumed;
    this.#resumed = null;
    for (;;) {
      const node = (this.#node ??= await this.#leases.claim(this.#order.chosen));
      if (node === null) return { content: await this.#empty() };
      const facts = await this.#session.look(node).catch(unless(404));
      // The reply may have been slower than the lease is long.
      if (facts?.label === null && !(await this.#leases.keep(node))) {
        return { node, facts, content: this.#card(facts) };
      }
      this.#leases.ended(node);
      this.#node = null;
    }
  }

  #card(facts) {
    const { classes } = this.#session;
    const give = (label, event) => this.#give(label, event);
    return [
      nodeHeading(facts),
      stakes(this.#session, facts),
      classButtons(classes, facts.belief?.probabilities, give, CLASS_KEYS),
      evidence(this.#session, facts),
    ];
  }

  async #empty() {
    const { check } = this.#order.chosen;
    const result = check !== null && (await this.#session.get(`checks/${check}`));
    if (result.cancelled) return notice(`Check ${check} was cancelled. Choose another order.`);
    if (result.done) {
      const read = () => byId("open-checks").click();
      return notice(`Check ${check} has all its verdicts.`, ["Read the result", read]);
    }
    const { size } = this.#leases.skipped;
    const again = () => this.#goOn(() => this.#leases.unskip());
    return notice(
      "The queue is empty: all is labelled, skipped or under review. The page keeps looking.",
      ...(size ? [[`Go back to ${counted(size, "skipped node")}`, again]] : []),
    );
  }

  #failed(error) {
    if (this.#node !== null) [this.#node, this.#resumed] = [null, this.#node];
    const again = ["Try again", () => this.#goOn()];
    this.#question = { content: notice(`No node could be fetched. ${error.message}`, again) };
    return this.#question;
  }

  #ask(node, choice) {
    this.#question = { node, content: [nodeHeading({ node }), choice] };
    this.#say("");
  }

  #draw({ node = null, facts, content }) {
    if (this.#node !== this.#returning) this.#returning = null;
    this.#fill(node, content);
    const subject = this.#question ?? node;
    if (subject !== this.#presented) bringIntoSight(byId("review"));
    this.#presented = subject;
    byId("skip").disabled = node === null;
    byId("undo").disabled = this.#done.length === 0;
    this.#picture.goTo(node, facts);
    this.#idle = true;
    this.#drawnFor = this.#terms;
    this.#gate.show(node);
  }

  #fill(node, content) {
    if (node !== this.#ignored) this.#ignored = null;
    this.#named = node;
    keepingFocus(byId("review"), () => fill(byId("under-review"), content));
  }

  get #resting() {
    return this.#active && this.#idle;
  }

  /** What others can change about the panel. */
  get #terms() {
    const { classes, sampled, settings } = this.#session;
    if (this.#question) return null;
    return this.#node === null ? settings.events : `${classes.length} ${sampled.has(this.#node)}`;
  }

  #setBlind(blind) {
    byId("session").classList.toggle("blind", blind);
    this.#picture.hideBeliefs(blind);
  }

  #say(text) {
    byId("review-status").textContent = text;
  }
}
