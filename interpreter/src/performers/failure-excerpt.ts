import { stripVTControlCharacters } from "node:util";

const MOST_CHARACTERS = 2500;
const SHOWN_WHOLE = 800;
const LONGEST_LINE = 300;
const LONGEST_REPORT = 30;
const SUMMARY_LINES = 4;

/** How a tool reports one failure: a line that marks it, and the lines around it that belong to it. */
interface Report {
  mark: RegExp;
  before?: RegExp;
  /** Without either, nothing after the mark belongs to it. */
  after?: RegExp;
  until?: RegExp;
}

const REPORTS: Report[] = [
  // node:test as TAP. What a file printed as it crashed stands before it, in comments.
  { mark: /^\s*not ok \d+(?!.*# TODO)/, before: /^# /, until: /^\s*\.\.\.$/ },
  // node:test's spec reporter, and mocha
  { mark: /^(✖ failing tests:|\s+\d+ failing$)/, after: /^/ },
  // vitest, and jest
  { mark: /^ FAIL {2}\S/, until: /^⎯+\[/ },
  { mark: /^ {2}● (?!Console$)/, after: /^ {4}/ },
  // pytest, and unittest
  { mark: /^(_{3,} .* _{3,}$|[E>] {3}|\S+\.py:\d+: (\w+$|in ))/ },
  { mark: /^(FAILED|ERROR) \S+\.py\b/ },
  { mark: /^(FAIL|ERROR): \w+ \(/, until: /^(={20}|Ran \d)/ },
  // go test, which with -v prints a test's messages before its verdict
  { mark: /^\s*--- FAIL: /, before: /^ {4}(?!\s*--- )/, after: /^ {4}(?!\s*--- (PASS|SKIP))/ },
  { mark: /^panic: /, until: /^(FAIL|exit status)/ },
  { mark: /^(\S+\.go:\d+:\d+: |FAIL\t)/ },
  // cargo test
  { mark: /^---- .* stdout ----$/, until: /^(failures:|note: )/ },
];

/** For other tools, and where a runner says only that a file failed. */
const ANY_ERROR: Report = { mark: /(\b|[a-z])(Error|Exception)\b|\b(error|ERROR|FAIL(ED)?|fatal)\b/, after: /^\s+\S/ };
const SAYS_NOTHING = /^\s*'test failed'$/;

/** Blank lines, a runner's own stack frames, and its bookkeeping. */
const NOISE =
  /^\s*$|\bnode:(internal|async_hooks)|^\s*(at|❯) .*node_modules|^\s*((duration_ms|type|failureType|stack): |# Subtest: |---$|[#ℹ] (suites|cancelled|skipped|todo|duration_ms) |(Start at|Duration) {2})|^(testing|runtime)\.|^\t.*\/src\/(testing|runtime)\//;

function linesOf(lines: string[], { mark, before, after, until }: Report): number[][] {
  const belongs = (line: string | undefined): boolean =>
    line !== undefined && (until ? !until.test(line) : after?.test(line) === true);
  const reports: number[][] = [];
  for (let at = 0; at < lines.length && reports.length < MOST_CHARACTERS; at++) {
    if (!mark.test(lines[at] as string)) continue;
    let [first, last] = [at, at];
    while (at - first < LONGEST_REPORT / 2 && before?.test(lines[first - 1] ?? "")) first--;
    while (last - first < LONGEST_REPORT && belongs(lines[last + 1])) last++;
    reports.push(Array.from({ length: last - first + 1 }, (_, offset) => first + offset));
    at = last;
  }
  return reports;
}

/** The part of a command's output that shows why it failed: its first failures, and its summary. */
export function failureExcerpt(output: string): string {
  const lines = stripVTControlCharacters(output)
    .split(/\r?\n/)
    // A progress bar draws over its own line.
    .map((line) => line.slice(line.lastIndexOf("\r") + 1).trimEnd())
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line))
    .filter((line) => !NOISE.test(line));
  if (lines.join("\n").length <= SHOWN_WHOLE) return lines.join("\n");
  const known = REPORTS.flatMap((report) => linesOf(lines, report));
  const isExplained = known.length > 0 && !lines.some((line) => SAYS_NOTHING.test(line));
  const failures = [...known, ...(isExplained ? [] : linesOf(lines, ANY_ERROR))].flat();
  const fromEnd = [...lines.keys()].slice(-MOST_CHARACTERS).reverse();
  // Where no runner has said what matters, the end is the best guess.
  const wanted = [...fromEnd.slice(0, SUMMARY_LINES), ...failures, ...(known.length > 0 ? [] : fromEnd)];

  const chosen = new Set<number>();
  let room = MOST_CHARACTERS;
  for (const at of new Set(wanted)) {
    room -= (lines[at] as string).length + 1;
    if (room < 0) break;
    chosen.add(at);
  }
  const shown = [...chosen].sort((a, b) => a - b);
  return shown.map((at) => (at === 0 || chosen.has(at - 1) ? lines[at] : `…\n${lines[at]}`)).join("\n");
}
