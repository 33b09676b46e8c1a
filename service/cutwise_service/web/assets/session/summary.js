// The figures, the guarantee sentence and the curves.

import { Curves } from "../common/curves.js";
import { byId } from "../common/dom.js";
import { amount, number, percent } from "../common/format.js";
import { coalesced } from "../page/tasks.js";
import { overall, Performance } from "./performance.js";

// A class counts as rare below this part of an even share: 20% of the nodes, with two classes.
const RARE = 0.4;

export function showSummary(session) {
  // A report solves a program, so most of the server's time is left to rounds and claims.
  const update = coalesced(load, () => 3);
  const curves = new Curves(byId("curves"), session.settings.rule);
  const performance = new Performance(session, update);

  async function load() {
    const [report, periods] = await Promise.all([session.get("regret"), performance.load()]);
    const { rounds, mistakes, labels, cost } = report;
    session.known = labels;
    const { precision, recall, expectedShare } = overall(periods);
    const { rare, shares } = session.settings;
    const label = periods[0]?.label ?? (rare || session.classes[1]);
    const share = new Map(Object.entries(shares ?? {})).get(label) ?? expectedShare;
    // Never naming a rare class is accurate, so accuracy would say nothing.
    const isRare = label === rare || share < RARE / session.classes.length;
    const ofRounds = (part) => (part === null ? "–" : percent(part, 1));

    for (const name of document.querySelectorAll(".rare-class")) name.textContent = label;
    figure("precision", isRare && ofRounds(precision));
    figure("recall", isRare && ofRounds(recall));
    figure("cost", cost !== null && amount(cost));
    figure("rounds", number(rounds));
    figure("mistakes", number(mistakes));
    figure("accuracy", !isRare && ofRounds(rounds ? 1 - mistakes / rounds : null));
    figure("known", number(labels));
    byId("guarantee").textContent = report.promise;
    curves.show(await session.get("curve"), report);
  }

  session.onChange(update);
}

/** Show a figure of the summary, or with false hide it. */
function figure(id, text) {
  byId(id).parentElement.hidden = text === false;
  byId(id).textContent = text || "";
}
