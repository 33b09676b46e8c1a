// The charts of a session: mistakes, the regret under each guarantee, and calibration.

import { Figure } from "./chart.js";
import { amount, atMost, counted, percent } from "./format.js";

// Not the colours of classes. Strokes differ too, so that no line depends on its colour.
export const OURS = { colour: "#1c2430", stroke: "solid" };
export const PROMISED = { colour: "#6b54c8", stroke: "dashed" };
export const REFERENCE = { colour: "#7d8693", stroke: "dotted" };

function byRound(name, title) {
  const ticks = { maxTicksLimit: 9, maxRotation: 0, precision: 0 };
  return {
    name,
    title,
    x: { min: 0, suggestedMax: 10, ticks, title: { display: true, text: "Round" } },
    y: { beginAtZero: true, suggestedMax: 4, ticks: { maxTicksLimit: 6, precision: 0 } },
    tooltip: {
      callbacks: {
        title: ([item]) => `After ${counted(item.raw.x, "round")}`,
        label: (item) => `${item.dataset.label}: ${amount(item.raw.y)}`,
      },
    },
  };
}

function byBelief(name, title) {
  const share = () => ({ min: 0, max: 1, ticks: { stepSize: 0.25, callback: (v) => percent(v) } });
  return {
    name,
    title,
    x: { ...share(), title: { display: true, text: "Belief in the likeliest class" } },
    y: share(),
    tooltip: {
      filter: (item) => item.datasetIndex === 0,
      callbacks: {
        title: ([item]) => item && counted(item.raw.rounds, "round"),
        label: ({ raw }) => `Believed ${percent(raw.x)}, true ${percent(raw.y)} of the time`,
      },
    },
  };
}

export class Curves {
  #mistakes;
  #baselines;
  #regret;
  #calibration;

  /** Only the rule `guarded` has a guarantee against baselines. */
  constructor(parent, rule) {
    this.#mistakes = new Figure(parent, byRound("mistakes", "Mistakes"));
    if (rule === "guarded") {
      this.#baselines = new Figure(parent, byRound("baselines", "Regret against baselines"));
    }
    this.#regret = new Figure(parent, byRound("regret", "Regret"));
    this.#calibration = new Figure(parent, byBelief("calibration", "Calibration"));
  }

  /** Draw a session's curve. Its regret report says which comparator it has. */
  show({ points, calibration }, report) {
    const last = points.at(-1);
    const line = (name, field, look, format = amount) => ({
      name,
      ...look,
      points: points.map((point) => ({ x: point.rounds, y: point[field] })),
      value: last?.[field] == null ? null : format(last[field]),
    });

    this.#mistakes.show(
      [
        line("Cutwise", "mistakes", OURS),
        line("Commonest class", "commonest_class_mistakes", REFERENCE),
      ],
      "Beside always answering the commonest class so far." +
        (report.cost === null ? "" : " With costs, Cutwise trades dear mistakes for cheap.") +
        coverage(report),
    );

    this.#baselines?.show(
      [
        line("Regret", "baselines_regret", OURS),
        line("Guarantee", "baselines_guarantee", PROMISED, atMost),
      ],
      baselinesCaption(report),
    );

    const regret = [line("Regret", "regret", OURS)];
    regret.push(line("Guarantee", "guarantee", PROMISED, atMost));
    if (report.eigenvalue_bound !== null) {
      regret.push(line("Eigenvalue bound", "eigenvalue_bound", REFERENCE, atMost));
    }
    this.#regret.show(regret, regretCaption(report));

    const error = last?.calibration_error;
    this.#calibration.show(
      calibrationLines(calibration.filter((bin) => bin.rounds > 0)),
      "Larger dots hold more rounds." +
        (error == null ? "" : ` Beliefs are off by ${percent(error, 1)} on average.`),
    );
  }
}

/** A prediction becomes a round only with its label, and some labels come sooner than others. */
function coverage({ rounds, scored_share }) {
  if (rounds === 0 || scored_share > 0.99) return "";
  const share = scored_share < 0.01 ? "under 1%" : percent(scored_share);
  return ` The rounds are ${share} of the predictions: those that have a label.`;
}

function baselinesCaption({ baselines, cost }) {
  const rival = "baseline" in baselines.losses ? "your model’s or the" : "the";
  return (
    `Expected ${cost === null ? "mistakes" : "cost"} beyond ${rival} best simple predictor’s; ` +
    "below zero, Cutwise did better. The guarantee holds whatever the labels."
  );
}

/** What regret is measured against, and what the bounds on it assume. */
function regretCaption(report) {
  return report.comparator === "experts"
    ? "Expected mistakes beyond those of the best of four simple predictors."
    : "Expected mistakes beyond the best smooth labelling in hindsight. " +
        "The bounds assume that labels ignore the rule’s random draws.";
}

function calibrationLines(bins) {
  const most = Math.max(...bins.map((bin) => bin.rounds));
  return [
    {
      name: "How often it was true",
      ...OURS,
      points: bins.map((bin) => ({ x: bin.confidence, y: bin.accuracy, rounds: bin.rounds })),
      radii: bins.map((bin) => 1.5 + 4 * Math.sqrt(bin.rounds / most)),
    },
    { name: "Ideal", ...REFERENCE, points: [0, 1].map((x) => ({ x, y: x })) },
  ];
}
