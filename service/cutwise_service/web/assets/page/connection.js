// Requests that are slow or get no answer: the busy mark, the message, and trying again.

import { byId } from "../common/dom.js";

const BUSY_MILLISECONDS = 700;
const LATE_MILLISECONDS = 6000;
const FIRST_PAUSE_MILLISECONDS = 400;
const LONGEST_PAUSE_MILLISECONDS = 4000;

const requests = new Set();

/**
 * The result of `attempt(signal)`. If it is `repeatable`, it is made again as often as its failure
 * allows, and the user can cut an attempt or a pause short. One that is `patient` may take long.
 */
export async function persevere(attempt, { repeatable, patient }) {
  const request = { busy: false, trouble: null, again: null };
  const late = () =>
    note(request, { trouble: request.trouble ?? "The server has not answered yet." });
  const timers = [
    setTimeout(() => note(request, { busy: true }), BUSY_MILLISECONDS),
    patient ? null : setTimeout(late, LATE_MILLISECONDS),
  ];
  requests.add(request);
  try {
    for (let failures = 0; ; failures++) {
      const control = new AbortController();
      if (repeatable) request.again = () => control.abort();
      try {
        return await attempt(control.signal);
      } catch (error) {
        if (!repeatable || !(failures < error.repeats)) throw error;
        if (control.signal.aborted) continue;
        const pause = FIRST_PAUSE_MILLISECONDS * 2 ** failures;
        await new Promise((again) => {
          note(request, { busy: true, trouble: `${error.message} The page keeps trying.`, again });
          setTimeout(again, Math.min(pause, LONGEST_PAUSE_MILLISECONDS));
        });
      }
    }
  } finally {
    timers.forEach(clearTimeout);
    requests.delete(request);
    show();
  }
}

function note(request, state) {
  Object.assign(request, state);
  show();
}

function show() {
  const troubled = [...requests].filter((request) => request.trouble);
  byId("busy").hidden = ![...requests].some((request) => request.busy);
  byId("connection").hidden = troubled.length === 0;
  byId("connection-text").textContent = troubled[0]?.trouble ?? "";
  byId("retry").hidden = !troubled.some((request) => request.again);
  byId("retry").onclick = () => troubled.forEach((request) => request.again?.());
}
