import type { Remark } from "@rsa/schemas";
import { closest, quote } from "../machine/model/wording.ts";
import { CATALOGUE, type Code } from "./catalogue.ts";
import type { SourceText, Span } from "./source-text.ts";

export const IGNORE = "rsa-ignore";
const DIRECTIVE = /^(?:#|\{\{~?!-*)\s*rsa-ignore(?![\w-])[ \t]*([\w-]*)[\s:]*(.*)/;
/** The one error that a comment silences. Only `--against` can tell whether such a comment is used. */
const WEAKENED = "weakened";
/** The most unused comments that are reported. */
const MOST_UNUSED = 200;

interface Ignore {
  code: string;
  reason: string;
  source: SourceText;
  span: Span;
  isUsed: boolean;
}

const keyOf = (file: string, line: number, code: string): string => `${code}:${line}:${file}`;

/** The `rsa-ignore` comments of a skill's files. */
export class Ignores {
  readonly #byTarget = new Map<string, Ignore>();

  /** Takes all the comments of a file, in order. One that stands alone is for the next line that is no such comment. */
  add(source: SourceText, comments: Span[]): void {
    const targets = new Map<number, number>();
    for (const span of comments.toReversed()) {
      const { line } = source.place(span[0]);
      const next = source.place(span[1]).line + 1;
      const around =
        source.text.slice(source.lineStart(line), span[0]) + source.text.slice(span[1], source.lineStart(next));
      if (!/\S/.test(around)) targets.set(line, targets.get(next) ?? next);
      const [, code, reason = ""] = DIRECTIVE.exec(source.text.slice(...span)) ?? [];
      if (code === undefined) continue;
      const key = keyOf(source.file, targets.get(line) ?? line, code);
      if (!this.#byTarget.has(key))
        this.#byTarget.set(key, {
          code,
          reason: reason.trim().replace(/\s+/g, " "),
          source,
          span,
          isUsed: code === WEAKENED,
        });
    }
  }

  /** Whether a comment silences the remark. That comment then counts as used. */
  silence({ file, line, code, severity }: Remark): boolean {
    const ignore = severity === "error" ? undefined : this.#byTarget.get(keyOf(file, line, code));
    if (ignore) ignore.isUsed = true;
    return ignore !== undefined;
  }

  /** The reason of the comment that is for this weakening, if there is one. */
  reasonFor({ file, line }: Remark): string | undefined {
    return this.#byTarget.get(keyOf(file, line, WEAKENED))?.reason;
  }

  /** The reasons of all comments that are for a weakening. */
  reasons(): string[] {
    return [...this.#byTarget.values()].flatMap(({ code, reason }) => (code === WEAKENED ? reason : []));
  }

  /** Counts a file's comments as used. A skill that extends another may have replaced the lines that they are for. */
  excuse(source: SourceText): void {
    for (const ignore of this.#byTarget.values()) if (ignore.source === source) ignore.isUsed = true;
  }

  unused(): Remark[] {
    const unused = [...this.#byTarget.values()].filter(({ isUsed }) => !isUsed).slice(-MOST_UNUSED);
    return unused.map(({ code, source, span }) => source.diagnose({ code: "unused-ignore", ...whyUnused(code) }, span));
  }
}

function whyUnused(code: string): { message: string; help?: string } {
  if (!Object.hasOwn(CATALOGUE, code)) {
    const meant = closest(code, Object.keys(CATALOGUE));
    const help = meant ? `Did you mean ${quote(meant)}?` : `Write \`${IGNORE} CODE: reason\`, with the finding's code.`;
    return { message: code ? `There is no code ${quote(code)}.` : "This comment names no code.", help };
  }
  return CATALOGUE[code as Code].severity === "error"
    ? { message: `${quote(code)} is an error, which no comment silences.`, help: "Remove the comment." }
    : { message: `There is no ${quote(code)} here to silence.` };
}
