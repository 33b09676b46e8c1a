// The charts of a backtest, for the page and the report.

import { Figure, removeFigures } from "./chart.js";
import { OURS, PROMISED, REFERENCE } from "./curves.js";
import { amount, number, percent } from "./format.js";

const LOOKS = [OURS, PROMISED, { colour: "#b4561c", stroke: "dotted" }];

const titled = (text) => ({ title: { display: true, text } });
const shares = () => ({ min: 0, max: 1, ticks: { stepSize: 0.25, callback: (x) => percent(x) } });
const score = (value) => (value === null ? "n/a" : number(value, 3, 3));
const overTime = (some, field) => some.map((period, i) => ({ x: i + 1, y: period[field] }));

function byPeriod(parent, periods, name, title, format) {
  return new Figure(parent, {
    name,
    title,
    x: { min: 1, max: Math.max(periods.length, 2), ticks: { stepSize: 1 }, ...titled("Period") },
    y: { beginAtZero: true, ticks: { maxTicksLimit: 6 } },
    tooltip: {
      callbacks: {
        title: ([item]) => `Period ${item.raw.x}`,
        label: (item) => `${item.dataset.label}: ${format(item.raw.y)}`,
      },
    },
  });
}

/** A threshold's precision holds for all the recall that it adds, as in the average precision. */
function steps(curve) {
  return curve.flatMap(({ recall, precision, threshold }, i) => {
    const [point, before] = [{ x: recall, y: precision, threshold }, curve[i - 1]?.recall ?? 0];
    return i === 0 || recall - before > 0.05 ? [{ ...point, x: before, recall }, point] : [point];
  });
}

/** They take the place of any that `parent` has. */
export function drawBacktest(parent, { positive, chance, lines }) {
  const { periods } = lines[0];
  removeFigures(parent);

  new Figure(parent, {
    name: "precision",
    title: "Precision and recall",
    x: { ...shares(), ...titled("Recall") },
    y: shares(),
    tooltip: {
      filter: (item) => "threshold" in item.raw,
      callbacks: {
        title: () => "",
        label: ({ dataset, raw }) =>
          `${dataset.label}, from ${number(raw.threshold, 4)}: ` +
          `precision ${percent(raw.y)}, recall ${percent(raw.recall ?? raw.x)}`,
      },
    },
  }).show(
    [
      ...lines.map(({ name, curve }, i) => ({ name, ...LOOKS[i], points: steps(curve) })),
      { name: "By chance", ...REFERENCE, points: [0, 1].map((x) => ({ x, y: chance })) },
    ],
    `How many of the flagged rows are ${positive}, as a lower threshold finds more of them.`,
  );

  byPeriod(parent, periods, "average", "Average precision over time", score).show(
    lines.map((line, i) => ({
      name: line.name,
      ...LOOKS[i],
      points: overTime(line.periods, "average_precision"),
      value: score(line.average),
    })),
    "The legend has the figure for all periods together.",
  );

  byPeriod(parent, periods, "expected", "Expected and found", amount).show(
    [
      { name: "Expected", ...OURS, points: overTime(periods, "expected") },
      { name: "Found", ...REFERENCE, points: overTime(periods, "found") },
    ],
    `The sum of Cutwise’s probabilities, beside the number of rows that were ${positive}.`,
  );
}
