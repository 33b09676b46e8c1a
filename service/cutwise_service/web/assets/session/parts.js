// Small pieces that the panels share. Classes always go in the session's order, since the keys
// of a JSON object come back with "2" before "10" before "a", whatever was declared.

import { h } from "../common/dom.js";
import { percent } from "../common/format.js";
import { colourOf } from "../picture/palette.js";

const UNCALIBRATED =
  "The labels so far are no random sample, so the percentages rank nodes but are not their chances.";

export function classTag(classes, name) {
  const dot = h("i", { style: { backgroundColor: colourOf(classes.indexOf(name)) } });
  return h("span", { className: "tag" }, dot, h("span", { className: "name" }, name));
}

/** A belief as a percentage that never rounds to a certainty. */
export function chance(share) {
  if (share > 0.99 && share < 1) return ">99%";
  return share > 0 && share < 0.01 ? "<1%" : percent(share);
}

export function nodeHeading(node, ...controls) {
  const title = h("h2", {}, h("span", { className: "hint" }, "Node"), " ", h("bdi", {}, node));
  return h("div", { className: "node-heading" }, title, controls);
}

/** A button for each class, filled as far as the belief in it goes. `keys` are their shortcuts. */
export function classButtons(classes, probabilities, onChoose, keys = []) {
  const button = (name, place) =>
    h(
      "button",
      { type: "button", ariaKeyShortcuts: keys[place] ?? null, onclick: () => onChoose(name) },
      probabilities &&
        h("span", {
          className: "bar",
          style: { width: `${100 * probabilities[name]}%`, backgroundColor: colourOf(place) },
        }),
      keys[place] && h("kbd", {}, keys[place].toUpperCase()),
      classTag(classes, name),
      probabilities && h("b", {}, chance(probabilities[name])),
    );
  const group = { className: "classes", role: "group", "aria-label": "Give the true label" };
  return h("div", group, classes.map(button));
}

export function nodeButton(node, onPick) {
  const properties = { type: "button", className: "link name", onclick: () => onPick(node) };
  return h("button", properties, node);
}

/** The known labels behind a belief. With `onPick`, each can be opened. */
export function reasonList(classes, { evidence, reasons, calibrated }, onPick) {
  const row = ({ node, label, share, supports }) =>
    h(
      "li",
      {},
      onPick ? nodeButton(node, onPick) : h("span", { className: "name" }, node),
      !supports && h("span", { className: "hint" }, "against"),
      classTag(classes, label),
      h("span", { className: "share" }, chance(share)),
    );
  const none = evidence
    ? "No known label is near enough to count."
    : "No known label is connected to this node.";
  return h(
    "section",
    { className: "reasons" },
    h("h3", {}, "Labels behind this belief"),
    reasons.length
      ? h("ol", { className: "rows" }, reasons.map(row))
      : h("p", { className: "hint" }, none),
    evidence && !calibrated && h("p", { className: "hint" }, UNCALIBRATED),
  );
}

/** How a round went, as a sentence. */
export function verdict({ node, label, answer }) {
  const outcome = answer === label ? "was right" : `had answered ${answer}`;
  return `Node ${node} is ${label}. Cutwise ${outcome}.`;
}

/** Redraw a panel, and keep the keyboard's place in it. */
export function keepingFocus(panel, redraw) {
  const buttons = () => [...panel.querySelectorAll("button")];
  const before = document.activeElement;
  const inside = panel.contains(before);
  const text = before.querySelector(".name")?.textContent;
  redraw();
  if (!inside || before.isConnected) return;
  const same = text && buttons().find((each) => each.querySelector(".name")?.textContent === text);
  (same || panel).focus({ preventScroll: true });
}
