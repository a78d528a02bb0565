export const BEGIN = "<!-- BEGIN GENERATED STATECHART -->";
export const END = "<!-- END GENERATED STATECHART -->";

/** Offsets into a text. The end is before the last line's break. */
interface Span {
  start: number;
  end: number;
}

/** The places in a Markdown file that decide where the generated section goes. */
interface Markers {
  /** The first end marker that follows a begin marker, and the begin marker nearest to it. */
  section?: Span;
  hasMarker: boolean;
  firstDiagram?: Span;
  /** The fence of a code block that the file never closes. */
  openFence?: string;
}

const FENCE = /^ {0,3}(`{3,}(?!.*`)|~{3,})[ \t]*(\S*)/;

/** A marker counts only on a line of its own outside code blocks, so prose and examples can mention one. */
export function findMarkers(markdown: string): Markers {
  const markers: Markers = { hasMarker: false };
  let begin: number | undefined;
  let block: { fence: string; language: string; start: number } | undefined;

  for (const { 0: line, index: start } of markdown.matchAll(/[^\r\n\uFEFF][^\r\n]*/g)) {
    const end = start + line.length;
    const [, fence, language = ""] = FENCE.exec(line) ?? [];
    if (block) {
      // A block left open may hide a marker, and the two around it are then no pair.
      if ([BEGIN, END].includes(line.trimEnd())) begin = undefined;
      // A second opening fence shows that this block was never closed, and what it seems to hold is prose.
      if (fence?.startsWith(block.fence) && language !== "") block.language = "";
      if (!fence?.startsWith(block.fence) || language !== "") continue;
      if (block.language === "mermaid") markers.firstDiagram ??= { start: block.start, end };
      block = undefined;
    } else if (fence) {
      block = { fence, language, start };
    } else if (line.trimEnd() === BEGIN) {
      markers.hasMarker = true;
      begin = start;
    } else if (line.trimEnd() === END) {
      markers.hasMarker = true;
      if (begin !== undefined) markers.section ??= { start: begin, end };
    }
  }
  return { ...markers, openFence: block?.fence };
}
