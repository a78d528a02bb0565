// A plain skill is a SKILL.md of prose. These functions find its sections and its sentences.

import type { Span } from "../diagnostics/source-text.ts";
import { BOOTLOADER_END, BOOTLOADER_START } from "../node/entry-file.ts";
import { fencedStart } from "./front-matter.ts";

/** The words that mark a sentence as a rule. */
const RULE_WORDS = /\b(must|never|always|do\s+not|don['’]t)\b/gi;
const FENCE = /^\s*(`{3,}|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})[ \t]+(.*?)[ \t\r#]*$/;
/** What Markdown or a formatter may put between two words. */
const BETWEEN_WORDS = "[\\s*_`>]*";
/** Matches from the last character of a clause: a mark ends it, or a line after which the sentence does not go on. */
const CLAUSE_END = /^([.!?;:]|.[*_` \t\r]*([^\p{L}\p{N}\s*_`]|$|\n(?![ \t>]*[*_`]*\p{Ll})))/u;
/** A line such as "Never:", which only introduces a list. */
const LABEL = /^\W*[\w'’ ]{1,8}:\W*$/;
/** What stands before a line's words. The group matches if the line starts a list item or a table's row. */
const LINE_START = /^[ \t>]*([-*+] +|\d+[.)] +|\|)?/;
/** Splits after a full stop, unless a small letter follows, as it does after "e.g.". */
const BETWEEN_SENTENCES = /(?<=[.!?][*_`)"”]{0,4}\s)(?=\s{0,8}[^\s\p{Ll}>])/u;

const blanked = (text: string): string => text.replace(/[^\n]/g, " ");
const wordsOf = (text: string): string[] => text.split(/[\s*_`>]+/).filter(Boolean);

/** Returns where the front matter and the bootloader's section stand. Neither is the author's instruction. */
function asides(text: string): Span[] {
  const [start, end] = [text.indexOf(BOOTLOADER_START), text.indexOf(BOOTLOADER_END)];
  const bootloader: Span[] = start >= 0 && end > start ? [[start, end + BOOTLOADER_END.length]] : [];
  return [...bootloader, [0, fencedStart(text)?.end ?? 0]];
}

/** Returns each line outside code blocks, with its offset. */
function* proseLines(text: string): Generator<[line: string, offset: number]> {
  let [offset, fence] = [0, ""];
  for (const line of text.split("\n")) {
    const mark = FENCE.exec(line)?.[1];
    if (fence === "" && mark === undefined) yield [line, offset];
    else if (fence === "") fence = mark as string;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = "";
    offset += line.length + 1;
  }
}

/** Returns where each paragraph, list item and table row stands. Headings and labels are left out. */
function paragraphsOf(text: string): Span[] {
  const paragraphs: Span[] = [];
  for (const [line, offset] of proseLines(text)) {
    const [start, item] = LINE_START.exec(line) as RegExpExecArray;
    if (line.slice(start.length).trim() === "" || HEADING.test(line) || LABEL.test(line)) continue;
    const last = paragraphs.at(-1);
    if (last?.[1] === offset - 1 && !item) paragraphs[paragraphs.length - 1] = [last[0], offset + line.length];
    else paragraphs.push([offset + start.length, offset + line.length]);
  }
  return paragraphs;
}

/** Returns each sentence, with its offset. A sentence may go over several lines. */
function* sentencesOf(text: string): Generator<[sentence: string, offset: number]> {
  for (let [offset, end] of paragraphsOf(text))
    for (const sentence of text.slice(offset, end).split(BETWEEN_SENTENCES)) {
      yield [sentence, offset];
      offset += sentence.length;
    }
}

export class PlainSkill {
  /** The instructions alone. */
  readonly body: string;
  /** The file's text with all else blanked out, so that offsets hold. */
  readonly #inPlace: string;
  readonly #headings: { title: string; level: number; offset: number }[];

  constructor(text: string) {
    const replacing = (by: (aside: string) => string): string =>
      asides(text).reduce(
        (rest, [start, end]) => rest.slice(0, start) + by(rest.slice(start, end)) + rest.slice(end),
        text,
      );
    this.body = replacing(() => "")
      .replace(/^\s*\n/, "")
      .trimEnd();
    this.#inPlace = replacing(blanked);
    this.#headings = [...proseLines(this.body)].flatMap(([line, offset]) => {
      const [, marks, title = ""] = HEADING.exec(line) ?? [];
      return marks ? { title: wordsOf(title).join(" "), level: marks.length, offset } : [];
    });
  }

  get titles(): string[] {
    return this.#headings.map(({ title }) => title);
  }

  /** Returns the sections under a heading of this title, each with its subsections. */
  sections(title: string): string[] {
    const wanted = wordsOf(title.replace(/^#+ /, "")).join(" ");
    return this.#headings.flatMap((heading, index) => {
      const next = this.#headings.slice(index + 1).find(({ level }) => level <= heading.level);
      return heading.title === wanted ? this.body.slice(heading.offset, next?.offset).trimEnd() : [];
    });
  }

  /** Returns where a sentence stands, word for word. Line breaks and Markdown's emphasis make no difference. */
  find(sentence: string): Span[] {
    // Emphasis may end before a comma, so each mark counts as a word.
    const tokens = sentence.match(/[\p{L}\p{N}]+|[^\s*_`>]/gu) ?? [];
    const words = tokens.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    if (words.length === 0) return [];
    const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${words.join(BETWEEN_WORDS)}(?![\\p{L}\\p{N}])`, "gu");
    return [...this.#inPlace.matchAll(pattern)].map(({ 0: found, index }) => [index, index + found.length]);
  }

  /** Returns the sentences that read as a rule outside these spans, each with the place of the word that marks it. */
  rulesOutside(quoted: Span[]): { sentence: string; span: Span }[] {
    // A quotation that breaks off, such as the word "Never" alone, does not give the rule.
    const listed = quoted.filter(([, end]) => CLAUSE_END.test(this.#inPlace.slice(end - 1)));
    return [...sentencesOf(this.#inPlace)].flatMap(([sentence, offset]) => {
      const spans = [...sentence.matchAll(RULE_WORDS)].map(
        ({ 0: word, index }): Span => [offset + index, offset + index + word.length],
      );
      const span = spans.find(([at]) => !listed.some(([start, end]) => start <= at && at < end));
      return span ? { sentence: sentence.replace(/\r?\n[ \t>]*/g, " ").trim(), span } : [];
    });
  }
}
