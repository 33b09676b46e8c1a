import { drawBacktest } from "../common/backtest.js";
import { byId } from "../common/dom.js";

await document.fonts.ready;
drawBacktest(byId("curves"), JSON.parse(byId("data").textContent));
