import { styleText } from "node:util";
import type { Remark } from "@rsa/schemas";

const WIDEST_EXCERPT = 160;
const COLOURS = { error: "red", warning: "yellow", note: "blue" } as const;
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303F\uFF01-\uFF60]/gu;

type Paint = (style: Parameters<typeof styleText>[0], text: string) => string;

/** Each diagnostic with its source line, a caret and how to mend it, and an empty line between two. */
export function formatPretty(diagnostics: readonly Remark[], { color = false } = {}): string {
  const paint: Paint = (style, text) => (color ? styleText(style, text, { validateStream: false }) : text);
  return diagnostics.map((diagnostic) => formatOne(diagnostic, paint)).join("\n\n");
}

/** Replaces control characters, which could steer the terminal. Each becomes one character, so columns stay right. */
export function printable(text: string): string {
  return text.replace(/[\t\n]/g, " ").replace(/\p{Cc}/gu, "\uFFFD");
}

function formatOne(
  { file, line, column, severity, code, message, help, excerpt, path = [] }: Remark,
  paint: Paint,
): string {
  const colour = COLOURS[severity];
  const lines = [
    `${printable(file)}:${line}:${column} ${paint(colour, `${severity}[${code}]`)} ${paint("bold", printable(message))}`,
  ];
  if (excerpt) {
    const { before, meant, after } = frame(excerpt, column - 1);
    const carets = paint(colour, "^".repeat(Math.max(1, widthOf(meant))));
    lines.push(
      `  ${paint("dim", `${line} |`)} ${before}${meant}${after}`,
      `  ${paint("dim", `${" ".repeat(String(line).length)} |`)} ${" ".repeat(widthOf(before))}${carets}`,
    );
  }
  const steps = path.map(
    (step, index) => `  ${index + 1}. ${printable(step.message)} ${paint("dim", `(line ${step.line})`)}`,
  );
  return [...lines, ...steps, `  ${paint("cyan", "help:")} ${printable(help)}`].join("\n");
}

/** Of a long line, only the part around the fault. */
function frame(
  { text, length }: NonNullable<Remark["excerpt"]>,
  start: number,
): Record<"before" | "meant" | "after", string> {
  const from = text.length > WIDEST_EXCERPT ? Math.max(0, start - WIDEST_EXCERPT / 2) : 0;
  const to = from + WIDEST_EXCERPT;
  const end = Math.min(start + length, to);
  return {
    before: (from > 0 ? "…" : "") + printable(text.slice(from, start)),
    meant: printable(text.slice(start, end)),
    after: printable(text.slice(end, to)) + (to < text.length ? "…" : ""),
  };
}

function widthOf(text: string): number {
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}
