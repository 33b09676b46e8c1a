// A held key or a double click presses a button once, unless the button has `data-repeats`.
// In a panel, a click leaves no focus on its button, which Space would press for the next node.

export function pressOnce() {
  const once = (event) => event.target.closest?.("button:not([data-repeats]), summary");
  const swallow = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const held = (event) => event.repeat && event.key === "Enter";
  addEventListener("keydown", (event) => held(event) && once(event) && swallow(event), true);
  addEventListener("click", (event) => event.detail > 1 && once(event) && swallow(event), true);
  const panel = (event) => event.target.closest?.("button")?.closest(".panel");
  const leaveButton = (event) => event.detail > 0 && panel(event)?.focus({ preventScroll: true });
  addEventListener("click", leaveButton, true);
}
