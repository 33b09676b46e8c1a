// The box that finds a node by its id.

import { byId, fill, h } from "../common/dom.js";

const MATCHES = 8;

export function enableSearch(session, onPick) {
  const input = byId("search");
  const list = byId("matches");
  let matches = [];
  let active = 0;
  let searching = null;

  function show(open) {
    list.hidden = !open;
    input.ariaExpanded = open;
    if (open && matches.length) input.setAttribute("aria-activedescendant", `match-${active}`);
    else input.removeAttribute("aria-activedescendant");
    const option = (node, i) =>
      h(
        "li",
        { id: `match-${i}`, role: "option", ariaSelected: i === active, onclick: () => pick(node) },
        node,
      );
    const none = h("li", { className: "hint" }, "No node has that in its id.");
    fill(list, open && (matches.length ? matches.map(option) : none));
  }

  function pick(node) {
    input.value = "";
    matches = [];
    show(false);
    onPick(node);
  }

  async function search() {
    const text = input.value;
    // A pasted id often comes with a space, but an id may also have one of its own.
    const spellings = [...new Set([text, text.trim()])].filter(Boolean);
    const find = (each) => session.post("search", { text: each, limit: MATCHES });
    const found = (await Promise.all(spellings.map(find))).flatMap(({ items }) => items);
    if (text !== input.value) return;
    const exact = spellings.filter((each) => found.includes(each));
    [matches, active] = [[...new Set([...exact, ...found])].slice(0, MATCHES), 0];
    show(text !== "" && document.activeElement === input);
  }

  input.oninput = () => (searching = search());
  input.onblur = () => show(false);
  // A click on a match must not take the focus, which would close the list first.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = async (event) => {
    if (event.key === "Enter") {
      await searching;
      if (matches.length) pick(matches[active]);
    } else if (event.key === "Escape") {
      show(false);
    } else if (matches.length && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      active = (active + (event.key === "ArrowDown" ? 1 : matches.length - 1)) % matches.length;
      show(true);
    }
  };
}
