import {
  Chart,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";

Chart.register(LinearScale, LineController, LineElement, PointElement, Tooltip);

export { Chart };
