import type { Model } from "@rsa/schemas";
import { xmlText } from "./escape.ts";
import { drawPages } from "./split.ts";

const MARGIN = 24;
const TITLE_SIZE = 20;

/** The chart as one SVG file. The diagrams of a split chart stand one under another, each with its heading. */
export async function renderSvg(model: Model): Promise<string> {
  const mermaid = await (await import("./renderer.ts")).createRenderer();
  const parts: string[] = [];
  let right = 0;
  let top = MARGIN;

  for (const [index, { title, text }] of drawPages(model).entries()) {
    if (title) {
      const font = `font-family="Arial, sans-serif" font-size="${TITLE_SIZE}" font-weight="bold" fill="#1f2328"`;
      parts.push(`<text x="${MARGIN}" y="${top + TITLE_SIZE}" ${font}>${xmlText(title)}</text>`);
      right = Math.max(right, title.length * TITLE_SIZE * 0.75);
      top += 2 * TITLE_SIZE;
    }
    const { svg, width, height } = await mermaid.render(`statechart-${index + 1}`, text);
    parts.push(`<svg x="${MARGIN}" y="${top}" width="${width}" height="${height}">${svg}</svg>`);
    right = Math.max(right, width);
    top += Math.ceil(height) + MARGIN;
  }

  const width = Math.ceil(right) + 2 * MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${top}" viewBox="0 0 ${width} ${top}">`,
    `<title>${xmlText(model.name)}</title>`,
    `<rect width="100%" height="100%" fill="#ffffff"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n");
}
