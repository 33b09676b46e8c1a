// Places the nodes, off the page's thread. The same graph always gets the same picture.

import { forceAtlas2, UndirectedGraph } from "../vendor/graphology.js";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_STRETCH = 1.9;

const mean = (list, value) => list.reduce((sum, each) => sum + value(each), 0) / list.length;

onmessage = ({ data: { count, edges, aspect } }) => {
  const graph = new UndirectedGraph();
  for (let node = 0; node < count; node++) {
    const [radius, angle] = [10 * Math.sqrt(node + 0.5), node * GOLDEN_ANGLE];
    graph.addNode(node, { x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
  }
  // Weights can differ by many powers of ten, so only their signs count: opposites hardly pull.
  for (const [u, v, weight] of edges) graph.addEdge(u, v, { weight: weight > 0 ? 1 : 0.05 });

  const large = count > 500;
  forceAtlas2.assign(graph, {
    iterations: large ? 200 : 500,
    settings: {
      barnesHutOptimize: large,
      barnesHutTheta: 0.9,
      gravity: 0.05,
      scalingRatio: 10,
      slowDown: large ? 2 : 5,
      strongGravityMode: true,
    },
  });
  postMessage(filling(lyingFlat(graph.mapNodes((_, { x, y }) => ({ x, y }))), aspect));
};

/** The points, centred and turned so that their longest spread runs across the screen. */
function lyingFlat(points) {
  const [midX, midY] = [mean(points, ({ x }) => x), mean(points, ({ y }) => y)];
  const centred = points.map(({ x, y }) => ({ x: x - midX, y: y - midY }));
  const twice = Math.atan2(
    mean(centred, ({ x, y }) => 2 * x * y),
    mean(centred, ({ x, y }) => x * x - y * y),
  );
  const [cos, sin] = [Math.cos(twice / 2), Math.sin(twice / 2)];
  return centred.map(({ x, y }) => ({ x: x * cos + y * sin, y: y * cos - x * sin }));
}

/** Centred points with the stragglers drawn in, stretched towards a pane of this shape. */
function filling(points, aspect) {
  const drawnIn = (values) => {
    const spread = Math.sqrt(mean(values, (value) => value * value)) || 1;
    return values.map((value) => spread * Math.tanh(value / (2.5 * spread)));
  };
  const extent = (values) => Math.max(...values) - Math.min(...values) || 1;
  const [xs, ys] = [drawnIn(points.map(({ x }) => x)), drawnIn(points.map(({ y }) => y))];
  const wanted = (aspect * extent(ys)) / extent(xs);
  const stretch = Math.min(MOST_STRETCH, Math.max(1 / MOST_STRETCH, wanted));
  return xs.map((x, i) => ({ x: x * stretch, y: ys[i] }));
}
