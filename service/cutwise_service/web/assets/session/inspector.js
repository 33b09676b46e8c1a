// The panel for one node. Looking records nothing; giving a label plays a scored round.

import { byId, fill, h } from "../common/dom.js";
import { number, percent } from "../common/format.js";
import { unless } from "../page/api.js";
import { bringIntoSight, keepingFocus } from "../page/focus.js";
import { me } from "../page/me.js";
import { coalesced } from "../page/tasks.js";
import { conflictChoice } from "./conflict.js";
import { evidence, stakes } from "./evidence.js";
import { classButtons, classTag, hint, nodeHeading, verdict } from "./parts.js";
import { Gate } from "./verdicts.js";

export class Inspector {
  #session;
  #verdicts;
  #picture;
  #onPick;
  #gate = new Gate(byId("node"));
  #node = null;
  /** Counts what makes a look that is under way out of date. */
  #turn = 0;
  /** While a verdict is on its way or in conflict, the panel keeps still. */
  #engaged = false;
  #drawn = null;
  #update;

  /** `onPick` hears of another node to open, or with null of the wish to close this one. */
  constructor(session, verdicts, picture, onPick) {
    this.#session = session;
    this.#verdicts = verdicts;
    this.#picture = picture;
    this.#onPick = onPick;
    this.#update = coalesced(() => this.#load(), () => (session.playing ? 8 : 0));
    session.onChange(this.#update);
  }

  /** Show a node, or with null the overview. */
  open(node) {
    if (node === null && this.#node !== null) this.#picture.goTo(null);
    this.#node = node;
    this.#gate.close();
    byId("overview").hidden = node !== null;
    byId("node").hidden = node === null;
    this.#fill(node !== null && [this.#heading({ node }), hint("Looking…")]);
    this.#lookAgain();
  }

  #lookAgain() {
    this.#turn += 1;
    this.#engaged = false;
    this.#drawn = null;
    this.#update();
  }

  async #load() {
    const [node, turn, session] = [this.#node, this.#turn, this.#session];
    if (node === null || this.#engaged) return;
    const facts = await session.look(node).catch((error) => error);
    if (turn !== this.#turn) return;
    if (facts instanceof Error) {
      this.#drawn = null;
      return this.#fill([this.#heading({ node }), h("p", { className: "problem" }, facts.message)]);
    }
    const { classes, playing } = session;
    const drawn = JSON.stringify([facts, classes, playing]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.#picture.goTo(node, facts);

    const solving = facts.belief && me.role !== "read";
    const waiting = hint(playing ? "Pause to solve for this node." : "Solving…");
    this.#fill([
      this.#heading(facts),
      stakes(session, facts),
      facts.label === null ? this.#unlabelled(facts) : this.#labelled(facts),
      evidence(session, facts, this.#onPick),
      solving && h("section", { id: "prediction" }, h("h3", {}, "Prediction"), waiting),
    ]);
    this.#gate.show(node, facts.label, classes.length);
    if (solving && !playing) await this.#solve(node, waiting);
  }

  async #judge(event, given) {
    if (!this.#gate.pass(event)) return;
    const turn = ++this.#turn;
    this.#engaged = true;
    let conflict;
    try {
      ({ conflict } = await this.#verdicts.act(() => this.#verdicts.store(given)));
    } finally {
      if (!conflict && turn === this.#turn) this.#lookAgain();
    }
    if (!conflict) return;
    // The reviewer may have gone on to another node, but must hear that this verdict is not stored.
    if (this.#node !== given.node) this.#onPick(given.node);
    this.#turn += 1;
    this.#engaged = true;
    const keep = (press) => this.#gate.pass(press) && this.#lookAgain();
    const choice = conflictChoice(conflict, keep, (press, anyway) => this.#judge(press, anyway));
    this.#fill([this.#heading(given), choice]);
    bringIntoSight(byId("explore"));
    this.#gate.show(conflict);
  }

  #unlabelled({ node, belief }) {
    const may = me.role !== "read";
    const give = may && ((label, event) => this.#judge(event, { node, label }));
    const advice = may && h("span", { className: "hint" }, "Choose the true label");
    return h(
      "section",
      {},
      h("h3", {}, belief ? "Belief" : "Classes", advice),
      classButtons(this.#session.classes, belief?.probabilities, give),
    );
  }

  #labelled({ node, label: saw }) {
    const { classes, latest } = this.#session;
    const round = latest.find((each) => each.node === node && each.label === saw);
    const change = (label, event) => this.#judge(event, { node, label, saw });
    const withdraw = { type: "button", onclick: (event) => change(null, event) };
    return [
      h(
        "section",
        { id: "known-label" },
        h("h3", {}, "Known label"),
        h("p", {}, classTag(classes, saw)),
        round && h("p", { className: "hint", role: "status" }, verdict(round)),
      ),
      me.role !== "read" && [
        h("details", {}, h("summary", {}, "Correct it"), classButtons(classes, null, change)),
        h("div", { className: "gated" }, h("button", withdraw, "Withdraw label")),
        hint("A correction or a withdrawal can add up to 2 to the guarantees."),
      ],
    ];
  }

  async #solve(node, waiting) {
    const { classes, graph } = this.#session;
    // On records, the programs would hold up the scoring of new rows, and tell a reviewer nothing.
    const body = { node, peek: true, programs: classes.length === 2 && !graph.time };
    try {
      const prediction = await this.#session.post("predict", body).catch(unless(409));
      if (prediction) waiting.replaceWith(...this.#prediction(prediction));
    } catch (error) {
      waiting.textContent = error.message;
    }
  }

  #prediction({ strategy, overruled, programs }) {
    const { classes } = this.#session;
    const top = classes.reduce((best, name) => (strategy[name] > strategy[best] ? name : best));
    const figure = (name, value) =>
      h("div", {}, h("dt", {}, name), h("dd", {}, number(value, 3, 3)));
    return [
      h(
        "p",
        {},
        "Cutwise would answer ",
        classTag(classes, top),
        strategy[top] < 1 ? ` with a chance of ${percent(strategy[top], 1)}.` : ".",
      ),
      overruled && hint("The guard overruled the learner to keep the guarantee."),
      programs &&
        h(
          "dl",
          { className: "figures programs" },
          figure("Val+", programs.val_plus),
          figure("Val−", programs.val_minus),
          figure("q from the two", programs.q),
        ),
      programs &&
        hint(`Val+ is the best fit if this node is ${classes[1]}, and Val− if it is ${classes[0]}.`),
      classes.length > 2 && hint("Val+ and Val− exist only with two classes."),
    ].filter(Boolean);
  }

  #heading(facts) {
    const properties = { type: "button", className: "quiet icon", ariaLabel: "Close" };
    const onclick = () => this.#onPick(null);
    return nodeHeading(facts, h("button", { ...properties, onclick }, "×"));
  }

  #fill(content) {
    keepingFocus(byId("explore"), () => fill(byId("node"), content));
  }
}
