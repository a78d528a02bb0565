import type { Model } from "@rsa/schemas";
import { chartOf } from "../machine/model/chart.ts";
import { markdownText } from "./escape.ts";
import { drawGrounds } from "./grounds.ts";
import { BEGIN, END, findMarkers } from "./markers.ts";
import { drawPages } from "./split.ts";
import { drawTables } from "./tables.ts";

const NOTICE = "<!-- rsa-compile draws this from skill.yaml. Write your own text outside the markers. -->";
const HOW_TO_READ =
  "The chart is drawn in parts. A box that counts its substates has a diagram of its own, and a dashed box with a state's name belongs to another diagram.";

/** The generated section of `STATECHART.md`, from its begin marker to the line break after its end marker. */
export function drawStatechart(model: Model): string {
  const pages = drawPages(model);
  const blocks = [
    `${BEGIN}\n${NOTICE}`,
    ...drawGrounds(model),
    "## The chart",
    ...(pages.length > 1 ? [HOW_TO_READ] : []),
    ...pages.flatMap(({ title, text }) => [
      ...(title ? [`## ${markdownText(title)}`] : []),
      `\`\`\`mermaid\n${text}\n\`\`\``,
    ]),
    ...drawTables(chartOf(model)),
    END,
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** Puts the section in the place of the old one, else of the first Mermaid block, else at the end. */
export function mergeStatechart(existing: string | undefined, section: string): string {
  if (!existing) return `# Statechart\n\n${section}`;
  const newline = /\r?\n/.exec(existing)?.[0] ?? "\n";
  const body = section.trimEnd().replaceAll("\n", newline);
  const markers = findMarkers(existing);
  const place = markers.section ?? markers.firstDiagram;
  if (place) return existing.slice(0, place.start) + body + existing.slice(place.end);

  const lineEnd = existing.endsWith("\n") ? "" : newline;
  // Left open, the author's last code block would swallow the markers, and each compile would append again.
  const fenceEnd = markers.openFence ? markers.openFence + newline : "";
  return existing + lineEnd + fenceEnd + newline + body + newline;
}

/** A file without markers is the author's own and never stale. One with a lone marker has lost its section. */
export function isStatechartStale(existing: string, section: string): boolean {
  const { section: place, hasMarker } = findMarkers(existing);
  if (!place) return hasMarker;
  return existing.slice(place.start, place.end).replaceAll("\r\n", "\n").trimEnd() !== section.trimEnd();
}
