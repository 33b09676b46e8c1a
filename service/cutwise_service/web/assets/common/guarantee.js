import { amount, atMost, counted } from "./format.js";

/** What the guarantee in a regret report promises, in one sentence. `over` if no round is left. */
export function guaranteeSentence(report, classCount, over = false) {
  const nothing = `The guarantee says nothing${over ? "" : " yet"}`;
  if (report.rounds === 0) return `${nothing}: no round has been scored.`;

  const rounds = counted(report.rounds, "round");
  const allowed = atMost(report.guarantee + report.comparator_loss);
  const guessing = `guessing would make ${amount(report.rounds * (1 - 1 / classCount))}`;
  if (!report.informative) {
    return `${nothing}: it allows ${allowed} mistakes in ${rounds}, and ${guessing}.`;
  }

  const [when, comparator] =
    report.comparator === "experts"
      ? ["On every run", "the best of four simple predictors"]
      : ["On average over seeds, though not on every run", "the best smooth labelling"];
  return (
    `${when}, expected mistakes exceed those of ${comparator} by at most ` +
    `${atMost(report.guarantee)}, which here means at most ${allowed} in ${rounds}, ` +
    `where ${guessing}.`
  );
}

/** What regret is measured against, and what the bounds on it assume. */
export function regretCaption(report) {
  return report.comparator === "experts"
    ? "Expected mistakes beyond those of the best of four simple predictors."
    : "Expected mistakes beyond the best smooth labelling in hindsight. " +
        "The bounds assume that labels ignore the rule’s random draws.";
}
