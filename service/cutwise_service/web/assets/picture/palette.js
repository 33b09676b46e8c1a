// Okabe and Ito's colours, then Paul Tol's muted ones: both sets are made for colour-blind eyes.
const COLOURS = [
  "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e3d32b", "#3b3b3b",
  "#332288", "#999933", "#882255", "#44aa99",
];

export const UNKNOWN = "#eceef1";

// Even a sure belief stays paler than a known label.
const DEEPEST_SHADE = 0.62;

/** The colour of the class at this place in the session's list. */
export const colourOf = (place) => COLOURS[place % COLOURS.length];

/** The colour `share` of the way from one to the other. */
export function mix(from, to, share) {
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const blend = (at) => Math.round((1 - share) * channel(from, at) + share * channel(to, at));
  return `#${[1, 3, 5].map((at) => blend(at).toString(16).padStart(2, "0")).join("")}`;
}

/**
 * How to paint a node with this known label or belief. With a `focus` class, only the chance
 * of that class shows; otherwise the likeliest class does, by its lead over an even spread.
 */
export function paintOf({ label, belief }, classes, focus) {
  const colour = (name) => colourOf(classes.indexOf(name));
  if (label !== undefined) {
    if (focus !== null && label !== focus) return { fill: "#ffffff", rim: "#8b93a0", known: true };
    return { fill: colour(label), rim: mix(colour(label), "#000000", 0.5), known: true };
  }
  let fill = UNKNOWN;
  if (belief?.evidence) {
    const name = focus ?? belief.label;
    const even = focus === null ? 1 / classes.length : 0;
    const strength = Math.max(0, (belief.probabilities[name] - even) / (1 - even));
    fill = mix(UNKNOWN, colour(name), DEEPEST_SHADE * strength);
  }
  return { fill, rim: mix(fill, "#5d6673", 0.3), known: false };
}
