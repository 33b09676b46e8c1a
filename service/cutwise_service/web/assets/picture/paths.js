// The paths behind a belief can leave the part of a large graph that is drawn.

import { graphPath, post } from "../page/api.js";

// A neighbourhood is cut to its heaviest edges, so a light one between two hubs takes a wide look.
const LOOKS = [200, 3000];

const pair = (u, v) => JSON.stringify(u < v ? [u, v] : [v, u]);

/** The edges of `paths`, each once as `[u, v]`, that are not among `edges`. */
export function missingSteps(paths, edges) {
  const steps = new Map();
  for (const path of paths) {
    for (let i = 1; i < path.length; i++) {
      steps.set(pair(path[i - 1], path[i]), [path[i - 1], path[i]]);
    }
  }
  for (const [u, v] of edges) steps.delete(pair(u, v));
  return [...steps.values()];
}

/** A neighbourhood with the nodes and edges of `paths` added. */
export async function withPaths(graph, { nodes, edges }, paths) {
  const weigh = async ([u, v]) => [u, v, await signOf(graph, u, v)];
  const added = await Promise.all(missingSteps(paths, edges).map(weigh));
  return {
    nodes: [...new Set([...nodes, ...paths.flat()])],
    edges: [...edges, ...added.filter(([, , sign]) => sign !== null)],
  };
}

/** The sign of an edge, or null if it was not found. */
async function signOf(graph, u, v) {
  if (!graph.signed) return 1;
  for (const limit of LOOKS) {
    for (const node of [v, u]) {
      const body = { node, hops: 1, limit };
      const { edges } = await post(`${graphPath(graph.id)}/neighbourhood`, body);
      const edge = edges.find(([a, b]) => (a === u && b === v) || (a === v && b === u));
      if (edge) return Math.sign(edge[2]);
    }
  }
  return null;
}
