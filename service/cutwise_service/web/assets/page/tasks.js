// Ways to keep slow requests in order.

const LONGEST_REST_MILLISECONDS = 3000;

export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** A function that runs the tasks given to it one after another. */
export function inTurn() {
  let last = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}

/**
 * A function that starts `task`, or if that is running, has it run once more afterwards.
 * In between it rests `rest()` times as long as the run took, which leaves time for other work.
 */
export function coalesced(task, rest = () => 0) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        const started = performance.now();
        await task();
        const ended = performance.now();
        const pause = () => Math.min(LONGEST_REST_MILLISECONDS, rest() * (ended - started));
        while (performance.now() - ended < pause()) await sleep(30);
      }
    } finally {
      running = false;
    }
  };
}

/** A handler that ignores events while it is still at work, so a double click acts once. */
export function oneAtATime(task) {
  let busy = false;
  return async (...given) => {
    if (busy) return;
    busy = true;
    try {
      await task(...given);
    } finally {
      busy = false;
    }
  };
}
