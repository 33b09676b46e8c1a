// Puts a session's panels together. `#review` in the address chooses the review screen.

import { byId, fill, h, prose } from "../common/dom.js";
import { download } from "../page/api.js";
import { graphName, graphSize } from "../page/files.js";
import { loadScript, takeAutoplay } from "../page/scripts.js";
import { oneAtATime } from "../page/tasks.js";
import { Picture } from "../picture/picture.js";
import { enableAddLabels } from "./add-labels.js";
import { showFeed } from "./feed.js";
import { Inspector } from "./inspector.js";
import { onShortcut } from "./keys.js";
import { Player } from "./player.js";
import { Review } from "./review.js";
import { enableSearch } from "./search.js";
import { Session } from "./session.js";
import { showSummary } from "./summary.js";

export async function openSession(id) {
  byId("to-start").hidden = false;
  const session = await Session.open(id);
  const script = await loadScript(id);
  showHeading(session);
  // A canvas does not draw its text again when a font arrives.
  await document.fonts.load("1em Inter").catch(() => {});
  byId("session").hidden = byId("modes").hidden = false;

  const picture = new Picture(session, (node) => (node !== null || !reviewing()) && inspect(node));
  const inspector = new Inspector(session, picture);
  const review = new Review(session, picture);
  const player = new Player(session);

  function showMode() {
    const [on, off] = reviewing() ? ["review", "explore"] : ["explore", "review"];
    byId(on).hidden = false;
    byId(off).hidden = true;
    byId(`to-${on}`).ariaCurrent = "page";
    byId(`to-${off}`).ariaCurrent = null;
    byId("session").dataset.mode = on;
    inspector.open(null);
    if (!reviewing()) return review.leave();
    player.pause();
    byId("review").focus({ preventScroll: true });
    return review.enter();
  }

  function explore() {
    if (!reviewing()) return;
    history.pushState(null, "", "#explore");
    showMode();
  }

  function inspect(node) {
    explore();
    inspector.open(node);
  }

  showSummary(session);
  showFeed(session, inspect);
  enableSearch(session.graph, (node) => {
    inspect(node);
    byId("explore").focus();
  });
  enableAddLabels(session, player, (added) => {
    explore();
    player.load(added);
    player.play();
  });
  onShortcut((key) => key === "/" && (() => byId("search").focus()));
  byId("download").onclick = oneAtATime(() => download(`${session.path}/scores.csv`, "scores.csv"));
  addEventListener("hashchange", showMode);

  player.load(script);
  showMode();
  if (takeAutoplay(id)) player.play();
}

const reviewing = () => location.hash === "#review";

function showHeading({ graph, settings }) {
  document.title = `${graphName(graph)} · Cutwise`;
  byId("title").textContent = graphName(graph);
  byId("facts").textContent = `${graphSize(graph)} · ${settings.rule} rule`;
  const notes = byId("graph-notes");
  notes.hidden = graph.notes.length === 0;
  fill(notes.querySelector("ul"), graph.notes.map((note) => h("li", {}, prose(note))));
}
