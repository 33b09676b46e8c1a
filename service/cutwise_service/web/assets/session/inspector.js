// The panel for one node. Looking records nothing; giving a label plays a scored round.

import { byId, fill, h } from "../common/dom.js";
import { number, percent } from "../common/format.js";
import { clearError, Problem } from "../page/errors.js";
import { coalesced, oneAtATime } from "../page/tasks.js";
import { onShortcut } from "./keys.js";
import { classButtons, classTag, keepingFocus, nodeHeading, reasonList, verdict } from "./parts.js";

const hint = (text) => h("p", { className: "hint" }, text);

export class Inspector {
  #session;
  #picture;
  #node = null;
  #labelShown;
  #update;
  #act = oneAtATime((command) => {
    clearError();
    return command();
  });

  constructor(session, picture) {
    this.#session = session;
    this.#picture = picture;
    this.#update = coalesced(() => this.#load(), () => (session.playing ? 8 : 0));
    session.onChange(this.#update);
    onShortcut((key) => key === "escape" && this.#node !== null && (() => this.open(null)));
  }

  /** Show a node, or with null the overview. */
  open(node) {
    this.#node = node;
    this.#labelShown = undefined;
    this.#picture.goTo(node);
    byId("overview").hidden = node !== null;
    byId("node").hidden = node === null;
    this.#fill(node !== null && [this.#heading(node), hint("Looking…")]);
    this.#update();
  }

  async #load() {
    const node = this.#node;
    if (node === null) return;
    const belief = await this.#session.explain(node);
    if (node !== this.#node) return;
    this.#picture.trace(belief?.reasons ?? []);
    const label = this.#session.labels.get(node);
    // Other rounds change nothing about a known label, and a redraw would close what is open.
    if (!belief && label !== this.#labelShown) this.#fill(this.#labelled(node));
    this.#labelShown = label;
    if (!belief) return;

    const { classes, playing } = this.#session;
    const give = (truth) => this.#act(() => this.#session.play(node, truth));
    const rule = h("section", { id: "prediction" }, h("h3", {}, "Prediction"));
    const waiting = hint(playing ? "Pause to solve for this node." : "Solving…");
    rule.append(waiting);
    this.#fill([
      this.#heading(node),
      h(
        "section",
        {},
        h("h3", {}, "Belief", h("span", { className: "hint" }, "Choose the true label")),
        classButtons(classes, belief.probabilities, give),
      ),
      rule,
      reasonList(classes, belief, (other) => this.open(other)),
    ]);
    if (playing) return;
    try {
      const prediction = await this.#session.peek(node);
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
      hint(
        programs
          ? `Val+ is the best fit if this node is ${classes[1]}, and Val− if it is ${classes[0]}.`
          : "Val+ and Val− exist only with two classes.",
      ),
    ].filter(Boolean);
  }

  #labelled(node) {
    const session = this.#session;
    const { classes } = session;
    const round = session.latest.find((each) => each.node === node);
    const correct = (label) => this.#act(() => session.correct(node, label));
    const shown = session.labels.get(node);
    const withdraw = () =>
      this.#act(async () => {
        const refusal = await session.withdraw(node, shown);
        if (refusal) throw new Problem(refusal);
      });
    return [
      this.#heading(node),
      h(
        "section",
        { id: "known-label" },
        h("h3", {}, "Known label"),
        h("p", {}, classTag(classes, shown)),
        round && h("p", { className: "hint", role: "status" }, verdict(round)),
      ),
      h("details", {}, h("summary", {}, "Correct it"), classButtons(classes, null, correct)),
      h("div", {}, h("button", { type: "button", onclick: withdraw }, "Withdraw label")),
      hint("A correction or a withdrawal adds 2 to the guarantee."),
    ];
  }

  #heading(node) {
    const properties = { type: "button", className: "quiet icon", ariaLabel: "Close" };
    return nodeHeading(node, h("button", { ...properties, onclick: () => this.open(null) }, "×"));
  }

  #fill(content) {
    keepingFocus(byId("explore"), () => fill(byId("node"), content));
  }
}
