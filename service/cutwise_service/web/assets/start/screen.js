import { byId } from "../common/dom.js";
import { me } from "../page/me.js";
import { coalesced } from "../page/tasks.js";
import { enableSetup } from "./setup.js";
import { showStored } from "./stored.js";

const WATCH_MILLISECONDS = 10_000;

export async function openScreen() {
  const list = coalesced(async () => sources.forgetDeleted(await showStored(useGraph, list)));
  const { sources, drop } = enableSetup(list);

  async function useGraph(graph) {
    await sources.useStored(graph);
    byId("classes").focus();
    await list();
  }

  // A file dropped beside its place would make the browser leave the page to show it.
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const files = [...event.dataTransfer.files];
    if (files.length && me.role === "admin") drop(files);
  });
  // The back button can bring this screen back as it was, without the session just made.
  addEventListener("pageshow", (event) => event.persisted && list());
  // Others make and delete sessions too. After a failure, the next look may do better.
  setInterval(() => document.hidden || list().catch(() => {}), WATCH_MILLISECONDS);
  byId("start").hidden = false;
  await list();
}
