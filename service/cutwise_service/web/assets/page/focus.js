// What the keyboard is on, and what is in sight, when a panel is drawn again.

/** Redraw a panel, and keep the keyboard's place in it and what is unfolded. */
export function keepingFocus(panel, redraw) {
  const buttons = () => [...panel.querySelectorAll("button")];
  const before = document.activeElement;
  const inside = panel.contains(before);
  const text = before.querySelector(".name")?.textContent;
  const summaries = (selector) => [...panel.querySelectorAll(`${selector} > summary`)];
  const unfolded = summaries("details[open]").map((each) => each.textContent);
  const subject = panel.querySelector("bdi")?.textContent;
  redraw();
  const sameSubject = subject === panel.querySelector("bdi")?.textContent;
  for (const each of summaries("details")) {
    each.parentElement.open ||= sameSubject && unfolded.includes(each.textContent);
  }
  if (!inside || before.isConnected) return;
  const named = (each) => each.querySelector(".name")?.textContent === text;
  ((sameSubject && text && buttons().find(named)) || panel).focus({ preventScroll: true });
}

/** Scroll to the top of a panel that has something new there, if that is out of sight. */
export function bringIntoSight(panel) {
  panel.scrollTop = 0;
  const { top } = panel.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) panel.scrollIntoView();
}
