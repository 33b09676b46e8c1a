import { Problem } from "../page/errors.js";

let worker;

/**
 * An `{x, y}` for each of `count` nodes, for a pane `aspect` times as wide as it is high.
 * Edges are `[place, place, weight]`. One call at a time.
 */
export function layOut(count, edges, aspect) {
  worker ??= new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => {
      worker = null;
      reject(new Problem("The graph could not be laid out. Reload the page."));
    };
    worker.postMessage({ count, edges, aspect });
  });
}
