import { byId } from "../common/dom.js";
import { get } from "../page/api.js";
import { coalesced, oneAtATime } from "../page/tasks.js";
import { begin, enableSetup } from "./setup.js";
import { showStored } from "./stored.js";

export async function openStart() {
  byId("demo").onclick = oneAtATime(async () => {
    const { graph, classes, labels } = await get("examples/karate");
    await begin({ graph, classes }, { rows: labels });
  });
  const useGraph = enableSetup(coalesced(() => showStored(useGraph)));
  // A file dropped beside its place would make the browser leave the page to show it.
  for (const type of ["dragover", "drop"]) addEventListener(type, (e) => e.preventDefault());
  // The back button can bring this screen back as it was, without the session just made.
  addEventListener("pageshow", (event) => event.persisted && showStored(useGraph));
  byId("start").hidden = false;
  await showStored(useGraph);
}
