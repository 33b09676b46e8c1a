// Small pieces that the panels share. Classes always go in the session's order, since the keys
// of a JSON object come back with "2" before "10" before "a", whatever was declared.

import { h } from "../common/dom.js";
import { counted, percent, shortened } from "../common/format.js";
import { colourOf } from "../picture/palette.js";

const LONGEST_NAME = 120;
// Classes up to this long fit two in a row.
const SHORT_CLASS = 12;
const MONEY = /amount|amt|price|cost|total|value/i;

/** Of these numeric attributes, the one that `costs` names, or else one that speaks of money. */
export const amountColumn = ({ costs }, names) =>
  names.find((name) => Object.values(costs ?? {}).includes(name)) ??
  names.find((name) => MONEY.test(name));

export const hint = (text) => h("p", { className: "hint" }, text);

export function classTag(classes, name) {
  const dot = h("i", { style: { backgroundColor: colourOf(classes.indexOf(name)) } });
  return h("span", { className: "tag" }, dot, nameElement("span", name));
}

/** A node's id. With `onPick`, it opens the node. */
export function nodeName(node, onPick) {
  if (!onPick) return nameElement("span", node);
  const properties = { type: "button", className: "link name", onclick: () => onPick(node) };
  return nameElement("button", node, properties);
}

function nameElement(tag, name, properties = { className: "name" }) {
  const text = shortened(name, LONGEST_NAME);
  return h(tag, text === name ? properties : { ...properties, title: name }, text);
}

/** A belief as a percentage that never rounds to a certainty. */
export function chance(share) {
  if (share > 0.99 && share < 1) return ">99%";
  return share > 0 && share < 0.01 ? "<1%" : percent(share);
}

export function nodeHeading({ node, degree, linked }, ...controls) {
  const title = h("h2", {}, h("span", { className: "hint" }, "Node"), " ", h("bdi", {}, node));
  const size = degree !== undefined && !linked.length && hint(counted(degree, "neighbour"));
  return h("div", { className: "node-heading" }, title, size, controls);
}

/**
 * A button for each class, filled as far as the belief in it goes. `keys` are their shortcuts.
 * Without `onChoose(name, event)` they only show the belief.
 */
export function classButtons(classes, probabilities, onChoose, keys = []) {
  // A class may be newer than the belief.
  const belief = (name) => probabilities[name] ?? 0;
  const button = (name, place) =>
    h(
      "button",
      {
        type: "button",
        disabled: !onChoose,
        ariaKeyShortcuts: keys[place] ?? null,
        onclick: (event) => onChoose(name, event),
      },
      probabilities &&
        h("span", {
          className: "bar",
          style: { width: `${100 * belief(name)}%`, backgroundColor: colourOf(place) },
        }),
      keys[place] && h("kbd", {}, keys[place].toUpperCase()),
      classTag(classes, name),
      probabilities && h("b", {}, chance(belief(name))),
    );
  const paired = classes.length > 4 && classes.every((name) => name.length <= SHORT_CLASS);
  const className = `classes gated${paired ? " paired" : ""}`;
  const group = { className, role: "group", "aria-label": "Give the true label" };
  return h("div", group, classes.map(button));
}

/** How a round went, as a sentence. */
export function verdict({ node, label, answer }) {
  if (answer == null) return `Node ${node} is ${label}.`;
  const outcome = answer === label ? "was right" : `had answered ${answer}`;
  return `Node ${node} is ${label}. Cutwise ${outcome}.`;
}
