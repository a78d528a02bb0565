import { readFile } from "node:fs/promises";
import chartStyles from "./page/chart.css?raw";
import inboxStyles from "./page/inbox.css?raw";
import html from "./page/index.html?raw";
import nearbyStyles from "./page/nearby.css?raw";
import panelStyles from "./page/panels.css?raw";
import riskStyles from "./page/risk.css?raw";
import runStyles from "./page/runs.css?raw";
import shellStyles from "./page/shell.css?raw";
import signalStyles from "./page/signals.css?raw";
import themeStyles from "./page/theme.css?raw";

/** Beside `dist/bin`, where this module runs. */
const SCRIPT = new URL("../page/page.js", import.meta.url);

const styles = [
  themeStyles,
  shellStyles,
  chartStyles,
  nearbyStyles,
  riskStyles,
  signalStyles,
  panelStyles,
  runStyles,
  inboxStyles,
].join("\n");

/** Every file that is served, by its path. */
export const ASSETS = new Map<string, { type: string; read: () => string | Promise<string> }>([
  ["/", { type: "text/html", read: () => html }],
  ["/page.css", { type: "text/css", read: () => styles }],
  ["/page.js", { type: "text/javascript", read: () => readFile(SCRIPT, "utf8") }],
]);
