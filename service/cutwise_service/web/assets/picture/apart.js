// The layout puts close neighbours on one spot, where the marked node would cover its reasons.

const STEP = 6;
const RINGS = 25;
const DIRECTIONS = 16;

const overlap = (a, b) =>
  Math.abs(a.y - b.y) < a.radius + b.radius &&
  a.x - a.radius < b.x + b.radius + b.text &&
  b.x - b.radius < a.x + a.radius + a.text;

/**
 * For each mark in turn, the nearest `{x, y}` in the pane that is clear of those before it.
 * A mark has `x`, `y`, a `radius` and the width of the `text` on its right, all in pixels.
 */
export function apart(marks, width, height) {
  const placed = [];
  const clear = (mark) => !placed.some((other) => overlap(mark, other));
  const inside = ({ x, y }) => 0 <= x && x <= width && 0 <= y && y <= height;
  for (const mark of marks) {
    const spot = clear(mark) ? mark : around(mark).find((each) => inside(each) && clear(each));
    placed.push(spot ?? mark);
  }
  return placed;
}

function around(mark) {
  return Array.from({ length: RINGS * DIRECTIONS }, (_, i) => {
    const distance = STEP * (1 + Math.floor(i / DIRECTIONS));
    const angle = (2 * Math.PI * i) / DIRECTIONS;
    const [x, y] = [distance * Math.cos(angle), distance * Math.sin(angle)];
    return { ...mark, x: mark.x + x, y: mark.y + y };
  });
}
