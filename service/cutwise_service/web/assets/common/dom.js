// Elements are built from nodes and text, never from markup, so no id or class name can be run.

export const byId = (id) => document.getElementById(id);

/** An element with these properties and children. `aria-*`, `data-*` and `role` are attributes. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "role" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  fill(element, ...children);
  return element;
}

/** Replace an element's children. Lists are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  const kept = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...kept);
}

/** A message of the service as text, with what it puts in backticks set as code. */
export function prose(message) {
  return message.split(/`([\w-]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));
}
