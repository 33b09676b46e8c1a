import { Curves } from "../common/curves.js";
import { byId } from "../common/dom.js";
import { guaranteeSentence } from "../common/guarantee.js";

const { report, curve, classCount } = JSON.parse(byId("data").textContent);

// A report is of a run that has ended.
byId("guarantee").textContent = guaranteeSentence(report, classCount, true);
await document.fonts.ready;
new Curves(byId("curves")).show(curve, report);
