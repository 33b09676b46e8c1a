// One chart with its heading, legend and caption.

import { Chart } from "../vendor/chart.js";
import { fill, h } from "./dom.js";

const DASHES = { solid: [], dashed: [6, 4], dotted: [2, 3] };

Chart.defaults.color = "#5d6673";
Chart.defaults.font.family = "Inter, system-ui, sans-serif";
Chart.defaults.font.size = 11;

export class Figure {
  #chart;
  #legend = h("ul", { className: "chart-legend" });
  #caption = h("p", { className: "hint" });

  /** `x` and `y` are Chart.js scales, and `tooltip` its tooltip options. */
  constructor(parent, { name, title, x, y, tooltip }) {
    const canvas = h("canvas", { role: "img", "aria-label": `${title}: a chart` });
    parent.append(
      h(
        "figure",
        { className: "card chart", "data-chart": name },
        h("figcaption", {}, h("h2", {}, title), this.#legend),
        h("div", { className: "chart-area" }, canvas),
        this.#caption,
      ),
    );
    this.#chart = new Chart(canvas, {
      type: "line",
      options: {
        animation: false,
        locale: "en",
        maintainAspectRatio: false,
        interaction: { mode: "nearest", axis: "x", intersect: false },
        plugins: { tooltip: { backgroundColor: "#1c2430", boxPadding: 4, ...tooltip } },
        scales: {
          x: { type: "linear", grid: { display: false }, border: { color: "#c9ced6" }, ...x },
          y: { type: "linear", grid: { color: "#eceef1" }, border: { display: false }, ...y },
        },
      },
    });
  }

  /** A line has a `name`, `colour`, `stroke` and `points`, and may have a `value` and `radii`. */
  show(lines, caption) {
    this.#chart.data.datasets = lines.map((line) => ({
      label: line.name,
      data: line.points,
      backgroundColor: line.colour,
      borderColor: line.colour,
      borderDash: DASHES[line.stroke],
      borderWidth: line.stroke === "solid" ? 2 : 1.5,
      clip: false,
      pointRadius: line.radii ?? (line.points.length === 1 ? 2.5 : 0),
    }));
    this.#chart.update();
    fill(this.#legend, lines.map(legendEntry));
    fill(this.#caption, caption);
  }
}

export function removeFigures(parent) {
  for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  fill(parent);
}

function legendEntry({ name, colour, stroke, value }) {
  const sample = h("i", { style: { borderTopColor: colour, borderTopStyle: stroke } });
  return h("li", {}, sample, name, value && [" ", h("b", {}, value)]);
}
