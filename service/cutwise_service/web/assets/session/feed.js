// The latest rounds, newest first.

import { byId, fill, h } from "../common/dom.js";
import { keepingFocus } from "../page/focus.js";
import { coalesced, sleep } from "../page/tasks.js";
import { classTag, nodeName, verdict } from "./parts.js";

// Faster than this, nobody could read it.
const LEAST_MILLISECONDS = 250;

export function showFeed(session, onPick) {
  function row(round) {
    const right = round.answer === round.label;
    return h(
      "li",
      { title: verdict(round) },
      nodeName(round.node, onPick),
      classTag(session.classes, round.label),
      h("span", { className: `share ${right ? "right" : "wrong"}` }, right ? "right" : "wrong"),
    );
  }

  session.onChange(
    coalesced(async () => {
      byId("no-rounds").hidden = session.latest.length > 0;
      keepingFocus(byId("explore"), () => fill(byId("feed"), session.latest.map(row)));
      if (session.playing) await sleep(LEAST_MILLISECONDS);
    }),
  );
}
