import { relative, sep } from "node:path";
import type { Place, Remark } from "@rsa/schemas";
import { CATALOGUE, type Fault } from "./catalogue.ts";

export type { Fault };

/** Offsets into a text. */
export type Span = readonly [start: number, end: number];

/** A path as diagnostics give it. */
export function displayPath(path: string): string {
  return relative(".", path).replaceAll(sep, "/") || ".";
}

/** The same text, however the file was saved. */
export function withoutBomOrCr(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** A file's text, which turns offsets into lines and columns. */
export class SourceText {
  readonly file: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = withoutBomOrCr(text);
  }

  get #starts(): number[] {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    return this.#lineStarts;
  }

  /** The offset at which a line, counted from 1, starts. */
  lineStart(line: number): number {
    return this.#starts[line - 1] ?? this.text.length;
  }

  place(offset: number): Place {
    let [line, last] = [1, this.#starts.length];
    while (line < last) {
      const middle = Math.ceil((line + last) / 2);
      if (this.lineStart(middle) <= offset) line = middle;
      else last = middle - 1;
    }
    return { file: this.file, line, column: offset - this.lineStart(line) + 1 };
  }

  diagnose({ code, message, help, severity }: Fault, [start, end]: Span = [0, 0]): Remark {
    const place = this.place(start);
    const lineEnd = (this.#starts[place.line] ?? this.text.length + 1) - 1;
    const text = this.text.slice(this.lineStart(place.line), lineEnd);
    return {
      code,
      severity: severity ?? CATALOGUE[code].severity,
      message,
      help: help ?? CATALOGUE[code].help,
      ...place,
      ...(text && { excerpt: { text, length: Math.max(1, Math.min(end, lineEnd) - start) } }),
    };
  }
}
