// Which of several dropped files is which. It is a guess from names and sizes that the form shows.

import { Problem } from "../page/errors.js";

// The surest come first: "graph" and "user" may only say what all the files are about.
const SIGNS = [
  ["labels", /label|class|target|truth|verdict/],
  ["graph", /edge|link|\.(graphml|gml|gexf|net|mtx|sif|tgf)\b/],
  ["attributes", /attr|feature|propert|node|vert(ex|ices)|meta/],
  ["graph", /graph|network/],
  ["attributes", /account|user/],
];
const LARGEST_FIRST = ["graph", "attributes", "labels"];
const MOST_NEEDED_FIRST = ["graph", "labels", "attributes"];

/** From part to file. A file whose name says nothing goes first to a part that is not `filled`. */
export function sortFiles(files, filled) {
  if (files.length > LARGEST_FIRST.length) {
    throw new Problem("Drop at most three files: the graph, its attributes and its labels.");
  }
  const sorted = new Map();
  const rest = [...files];
  for (const [part, sign] of SIGNS) {
    const place = rest.findIndex((file) => sign.test(ownWords(file, files)));
    if (place >= 0 && !sorted.has(part)) sorted.set(part, ...rest.splice(place, 1));
  }
  const free = MOST_NEEDED_FIRST.filter((part) => !sorted.has(part))
    .sort((a, b) => filled(a) - filled(b))
    .slice(0, rest.length);
  rest.sort((a, b) => b.size - a.size);
  for (const part of LARGEST_FIRST) if (free.includes(part)) sorted.set(part, rest.shift());
  return sorted;
}

/** A file's name without the words that the others have too, as in linkedin_nodes.csv. */
function ownWords(file, files) {
  const words = ({ name }) => name.toLowerCase().match(/\.?[\p{L}\d]+/gu) ?? [];
  const shared = (word) => files.length > 1 && files.every((each) => words(each).includes(word));
  return words(file).filter((word) => !shared(word)).join(" ");
}
