// Puts a session's panels together. The address says which screen, node and order are open.

import { byId } from "../common/dom.js";
import { clearError } from "../page/errors.js";
import { bringIntoSight } from "../page/focus.js";
import { me } from "../page/me.js";
import { loadScript, takeAutoplay } from "../page/scripts.js";
import { Picture } from "../picture/picture.js";
import { enableAddLabels } from "./add-labels.js";
import { address, place } from "./address.js";
import { enableChecks } from "./checks.js";
import { showFeed } from "./feed.js";
import { showHeading } from "./heading.js";
import { Inspector } from "./inspector.js";
import { onShortcut } from "./keys.js";
import { Player } from "./player.js";
import { Review } from "./review.js";
import { saving } from "./saving.js";
import { enableSearch } from "./search.js";
import { Session } from "./session.js";
import { showSummary } from "./summary.js";
import { Verdicts } from "./verdicts.js";

const reviewing = () => place().reviewing && me.role !== "read";

export async function openScreen(id) {
  byId("to-start").hidden = false;
  const [session, script] = await Promise.all([Session.open(id), loadScript(id)]);
  showHeading(session);
  // A canvas does not draw its text again when a font arrives.
  await document.fonts.load("1em Inter").catch(() => {});
  byId("session").hidden = byId("modes").hidden = false;

  const verdicts = new Verdicts(session);
  const picture = new Picture(session, (node) => (node !== null || !reviewing()) && inspect(node));
  const inspector = new Inspector(session, verdicts, picture, inspect);
  const review = new Review(session, verdicts, picture);
  const player = new Player(session, verdicts);

  function showPlace() {
    const [on, off] = reviewing() ? ["review", "explore"] : ["explore", "review"];
    if (byId("session").dataset.mode !== on) picture.goTo(null);
    byId(on).hidden = false;
    byId(off).hidden = true;
    byId(`to-${on}`).ariaCurrent = "page";
    byId(`to-${off}`).ariaCurrent = null;
    byId("session").dataset.mode = on;
    inspector.open(reviewing() ? null : place().node);
    if (!reviewing()) return review.leave();
    player.pause();
    byId("review").focus({ preventScroll: true });
    review.enter(place().order);
  }

  function inspect(node) {
    clearError();
    const elsewhere = reviewing() || node !== place().node;
    if (elsewhere) history.pushState(null, "", address("explore", { node }));
    showPlace();
    if (node !== null) bringIntoSight(byId("explore"));
  }

  showSummary(session);
  showFeed(session, inspect);
  enableChecks(session);
  enableSearch(session, (node) => {
    inspect(node);
    byId("explore").focus({ preventScroll: true });
  });
  enableAddLabels(session, player, (added) => {
    if (reviewing()) inspect(null);
    player.load(added);
    player.play();
  });
  onShortcut((key) => key === "/" && (() => byId("search").focus()));
  onShortcut((key) => key === "escape" && place().node !== null && (() => inspect(null)));
  byId("download").onclick = saving(byId("download"), `${session.path}/scores.csv`, "scores.csv");
  addEventListener("hashchange", showPlace);

  player.load(script);
  showPlace();
  session.changed();
  if (takeAutoplay(id)) player.play();
}
