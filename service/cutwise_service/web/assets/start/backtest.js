// Runs the backtest of the form's table, and shows what it found.

import { drawBacktest } from "../common/backtest.js";
import { byId, fill, h, prose } from "../common/dom.js";
import { number } from "../common/format.js";
import { saveFile } from "../page/api.js";

/** `fields` are those of an upload, and the class `positive`. It ends when stopped, too. */
export async function runBacktest(table, fields) {
  const control = new AbortController();
  const began = performance.now();
  const tell = () => {
    const seconds = number((performance.now() - began) / 1000);
    byId("backtest-time").textContent = `Replaying the table: ${seconds} s so far.`;
  };
  const timer = setInterval(tell, 1000);
  const { name } = table.field.file;
  tell();
  byId("backtest-stop").onclick = () => control.abort();
  byId("backtesting").hidden = false;
  try {
    const result = await table.send("records/backtest", fields, { signal: control.signal });
    await show(name, fields, result);
  } catch (error) {
    if (!control.signal.aborted) throw error;
  } finally {
    clearInterval(timer);
    byId("backtesting").hidden = true;
  }
}

async function show(name, { links, delay }, result) {
  const [headings, ...rows] = result.table;
  const row = ([title, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, title), cells.map((cell) => h("td", {}, cell)));
  const items = (sentences) => sentences.map((sentence) => h("li", {}, prose(sentence)));
  const facts = [
    `links ${links.join(", ")}`,
    delay && `labels after ${delay}`,
    `${number(result.history)} rows of history`,
    `${number(result.scored)} scored`,
  ];
  byId("backtest-title").textContent = `Backtest of ${name}`;
  byId("backtest-facts").textContent = facts.filter(Boolean).join(" · ");
  byId("conclusion").textContent = result.conclusion;
  fill(
    byId("compared"),
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map(row)),
  );
  fill(byId("findings"), items(result.findings));
  fill(byId("backtest-notes"), items(result.notes));
  byId("save-report").onclick = () => saveFile([result.report], "text/html", "backtest.html");
  // A canvas does not draw its text again when a font arrives.
  await document.fonts.ready;
  byId("backtest").hidden = false;
  drawBacktest(byId("backtest-curves"), result.charts);
  byId("backtest").scrollIntoView();
}
