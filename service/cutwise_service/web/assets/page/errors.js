import { byId, fill, prose } from "../common/dom.js";

/**
 * A failure whose message is written for the user. `status` is that of an HTTP reply, and `options`
 * are those that the message names.
 */
export class Problem extends Error {
  constructor(message, status = null, options = []) {
    super(message);
    this.status = status;
    this.options = options;
  }
}

export function showError(error) {
  const foreseen = error instanceof Problem;
  if (!foreseen) console.error(error);
  const message = foreseen ? error.message : `The page failed: ${error.message}. Reload it.`;
  fill(byId("alert-text"), prose(message));
  byId("alert").hidden = false;
}

export function clearError() {
  byId("alert").hidden = true;
}

/** Whatever an event handler lets through is shown, so handlers need not catch. */
export function watchErrors() {
  byId("dismiss").onclick = clearError;
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    showError(event.reason);
  });
  addEventListener("error", (event) => event.error && showError(event.error));
}
