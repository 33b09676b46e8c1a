import { Curves } from "../common/curves.js";
import { byId } from "../common/dom.js";
import { guaranteeSentence } from "../common/guarantee.js";

const { report, curve, classCount } = JSON.parse(byId("data").textContent);

byId("guarantee").textContent = guaranteeSentence(report, classCount);
await document.fonts.ready;
new Curves(byId("curves")).show(curve, report);
