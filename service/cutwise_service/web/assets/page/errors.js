import { byId, fill, prose } from "../common/dom.js";

let shown = null;

/**
 * A failure whose message is written for the user. One from the server has the members of its
 * reply, such as `status` and `options`. `repeats` says how often it is worth trying again.
 */
export class Problem extends Error {
  constructor(message, members = {}) {
    super(message);
    Object.assign(this, { status: null, options: [], repeats: 0 }, members);
  }
}

export function showError(error) {
  const foreseen = error instanceof Problem;
  if (!foreseen) console.error(error);
  const message = foreseen ? error.message : `The page failed: ${error.message}. Reload it.`;
  fill(byId("alert-text"), prose(message));
  byId("alert").hidden = false;
  shown = error;
}

export function clearError() {
  byId("alert").hidden = true;
}

/** Take back the message of this error, and no other. */
export function retractError(error) {
  if (shown === error) clearError();
}

/** A dialog covers the page and takes all its clicks, so the messages go into the one on top. */
function keepMessagesOnTop() {
  const dialogs = [...document.querySelectorAll("dialog")];
  const messages = document.querySelector(".messages");
  const observer = new MutationObserver(() =>
    (dialogs.findLast((dialog) => dialog.open) ?? document.body).append(messages),
  );
  for (const dialog of dialogs) observer.observe(dialog, { attributeFilter: ["open"] });
}

/** Whatever an event handler lets through is shown, so handlers need not catch. */
export function watchErrors() {
  keepMessagesOnTop();
  byId("dismiss").onclick = clearError;
  addEventListener("hashchange", clearError);
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    showError(event.reason);
  });
  addEventListener("error", (event) => event.error && showError(event.error));
}
