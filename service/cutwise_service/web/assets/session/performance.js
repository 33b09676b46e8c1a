// How the predictions fared in each period, and whether the scores or the inputs have moved.

import { Figure } from "../common/chart.js";
import { OURS, PROMISED, REFERENCE } from "../common/curves.js";
import { byId, fill, h } from "../common/dom.js";
import { amount, moment, money, number, percent } from "../common/format.js";
import { get, unless } from "../page/api.js";

// The shortest first, as the API takes them and as the page names them.
const DATED = [["1h", "By hour"], ["1d", "By day"], ["7d", "By week"], ["28d", "By four weeks"]];
const PLAIN = ["1", "12", "60", "3600", "86400"].map((length) => [length, `By ${length} units`]);
const [FEWEST_PERIODS, MOST_PERIODS] = [3, 100];
const DRIFT_ALARM = 0.1;

const orDash = (format) => (value) => (value === null ? "–" : format(value));
const share = orDash((value) => percent(value, 1));
const index = orDash((value) => number(value, 3, 3));

export class Performance {
  #session;
  #periods = [];
  #figures = null;
  #chosen = false;

  /** `onChoose` hears that the user wants periods of another length. */
  constructor(session, onChoose) {
    this.#session = session;
    const lengths = session.graph.dated ? DATED : PLAIN;
    fill(byId("period"), lengths.map(([length, name]) => new Option(name, length)));
    byId("period").selectedIndex = 2;
    byId("period").onchange = () => {
      this.#chosen = true;
      onChoose();
    };
  }

  /** Show the periods, and give them. Until the user chooses, their length follows their number. */
  async load() {
    const select = byId("period");
    const path = `${this.#session.path}/performance`;
    // Only a session's first classes have figures, so one may have none to give.
    const fetch = async () =>
      (await get(path, { period: select.value }).catch(unless(422)))?.items ?? [];
    let periods = await fetch();
    const step = periods.length > MOST_PERIODS ? 1 : -1;
    const unsuited = ({ length }) => (step > 0 ? length > MOST_PERIODS : length < FEWEST_PERIODS);
    const movable = () => !this.#chosen && select[select.selectedIndex + step];
    while (periods.length && unsuited(periods) && movable()) {
      select.selectedIndex += step;
      periods = await fetch();
    }
    this.#periods = periods;
    // On a graph, a period is of the clock's time, and the first hour has nothing to compare with.
    const hidden = periods.length < (this.#chosen || this.#session.graph.time ? 1 : 2);
    byId("performance").hidden = hidden;
    if (!hidden) this.#show();
    return periods;
  }

  #show() {
    const periods = this.#periods;
    const { label } = periods[0];
    const { costs } = this.#session.settings;
    const figures = (this.#figures ??= {
      precision: this.#figure("precision", "Precision and recall", share, { max: 1 }),
      found: this.#figure("found", "Expected and found", amount),
      cost: costs && this.#figure("cost", "Cost of mistakes", amount),
      drift: this.#figure("drift", "Drift", (value) => number(value, 3)),
    });
    const line = (name, field, look, marked = () => false) => ({
      name,
      ...look,
      points: periods.map((period, x) => ({ x, y: period[field] })),
      radii: periods.map((period) => (marked(period) ? 3.5 : 1.3)),
    });
    const complete = (period) => period.complete;
    const alarmed = (period) => period.drift;

    byId("performance-title").textContent = `Finding ${label}, over time`;
    figures.precision.show(
      [
        line("Precision", "precision", OURS, complete),
        line("Recall", "recall", PROMISED, complete),
      ],
      "A large dot marks a period whose labels are complete. The others’ may be no fair sample.",
    );
    figures.found.show(
      [line("Expected", "expected", OURS), line("Found", "found", REFERENCE, complete)],
      `The sum of the beliefs in ${label}, beside the labels that say so by now.`,
    );
    figures.cost?.show([line("Cost", "cost", OURS, complete)], "Of the answers that have a label.");
    const limit = [0, periods.length - 1].map((x) => ({ x, y: DRIFT_ALARM }));
    figures.drift.show(
      [
        line("Scores", "score_drift", OURS, alarmed),
        line("Inputs", "input_drift", PROMISED, alarmed),
        { name: "Notable", ...REFERENCE, points: limit },
      ],
      "The population stability index against the periods before. A large dot marks an alarm.",
    );

    const alarm = ({ start, note }) => h("li", {}, h("b", {}, `From ${moment(start)}: `), note);
    const alarms = periods.filter(({ drift, recall_fell }) => drift || recall_fell);
    fill(byId("alarms"), alarms.slice(-3).reverse().map(alarm));
    this.#showTable(costs);
  }

  #showTable(costs) {
    const columns = [
      ["Predictions", "predictions", number],
      ["With a label", "labelled", number],
      ["Flagged", "flagged", number],
      ["Precision", "precision", share],
      ["Recall", "recall", share],
      ["Average precision", "average_precision", index],
      ["Expected", "expected", amount],
      ["Found", "found", number],
      ...(costs ? [["Cost", "cost", money]] : []),
      ["Score drift", "score_drift", index],
      ["Input drift", "input_drift", index],
    ];
    const headings = ["From", ...columns.map(([heading]) => heading), "Alarm"];
    const row = (period) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, moment(period.start)),
        columns.map(([, field, format]) => h("td", {}, format(period[field]))),
        h("td", { title: period.note }, period.drift ? "drift" : period.recall_fell && "recall"),
      );
    fill(
      byId("periods"),
      h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
      h("tbody", {}, this.#periods.toReversed().map(row)),
    );
  }

  #figure(name, title, format, scale = {}) {
    const start = (place) => this.#periods[place] && moment(this.#periods[place].start);
    // A tick has no room for the year.
    const tick = (place) => start(place)?.replace(/^\d{4}-|(?<=:\d\d):00$/g, "");
    return new Figure(byId("performance-curves"), {
      name,
      title,
      x: {
        bounds: "data",
        ticks: { precision: 0, maxTicksLimit: 5, maxRotation: 0, callback: tick },
      },
      y: { min: 0, ticks: { maxTicksLimit: 6, callback: (value) => format(value) }, ...scale },
      tooltip: {
        callbacks: {
          title: ([item]) => `From ${start(item.raw.x)}`,
          label: (item) => `${item.dataset.label}: ${format(item.raw.y)}`,
        },
      },
    });
  }
}

/** Precision and recall over all `periods`, each null if it has nothing to rest on. */
export function overall(periods) {
  const sum = (some, part) => some.reduce((total, period) => total + part(period), 0);
  const right = ({ flagged, precision_low }) => flagged * precision_low;
  const judged = (period) => right(period) + period.flagged * (1 - period.precision_high);
  const ratio = (some, whole) => (sum(some, whole) ? sum(some, right) / sum(some, whole) : null);
  return {
    precision: ratio(periods.filter(({ precision }) => precision !== null), judged),
    recall: ratio(periods, ({ found }) => found),
    expectedShare: sum(periods, (each) => each.expected) / sum(periods, (each) => each.predictions),
  };
}
