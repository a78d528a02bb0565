import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isInside, realPath } from "@rsa/compiler/node";

export interface TestFailure {
  kind: "assertion" | "error" | "load";
  /** A short excerpt. It comes from the runner and not from its output, so nothing has redacted it. */
  message: string;
  /** For "load": the files in which the compile or import errors lie. */
  files?: string[];
}

export interface TestResult {
  /** Relative to the root, with forward slashes. */
  file: string;
  /** Unique in its file: a second test of the same name ends in " (2)". */
  name: string;
  status: "passed" | "failed" | "skipped";
  failure?: TestFailure;
  /** A file that declares no test, or that failed outside its tests. Its name is its path. */
  isWholeFile?: true;
}

export interface SuiteRun {
  /** The known runners that ran or, if none did, that the command names. With none, only the exit code is known. */
  runners: string[];
  tests: TestResult[];
  exitCode: number | null;
  /** The command could not start, or timed out. */
  error?: string;
  output: string;
  /** A build before the tests failed, so they ran on older output. Their failures still count, but no pass does. */
  failedBuild?: { reason: string; output: string };
  /** The command failed, and no reported failure explains it. */
  unexplained: boolean;
  /** Some tests or checks may not have had their turn, as after a failure of `a` in `a && b`. */
  mayHaveStoppedEarly: boolean;
}

/** Runs a command without a shell. `env` is added to the inherited one, and an undefined value removes a variable. */
export type Execute = (
  command: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv; timeoutMs?: number },
) => Promise<{ code: number | null; error?: string; output: string }>;

/** A result as a runner gives it. Without a name, it is that of the whole file. */
export interface ReportedTest extends Pick<TestResult, "file" | "status"> {
  name?: string;
  /** `places` are the files of a traceback, the innermost first. */
  failure?: TestFailure & { places?: string[] };
}

/** One start of a runner. Its log has a line of JSON for each test, as `{test}`, and lines with the other fields. */
export interface RunnerLog {
  runner: string;
  /** What its relative paths start from. */
  cwd: string;
  tests: ReportedTest[];
  /** It reached its end, and every test had its turn. */
  isComplete?: boolean;
  /** It failed for a reason that belongs to no test. */
  isUnexplained?: boolean;
}

const MOST_LINES = 20;
const MOST_CHARACTERS = 1200;
const RUNNERS_FRAME = /^\s*$|\bnode:(internal|async_hooks)|^\s*at .*(node_modules|<anonymous>\)$)|^Node\.js v/;
const PATH = /[^\s'"`()[\]:]+\.\w+/g;

/** Returns the results of all the logs, with paths, names and messages that do not depend on where the root lies. */
export function resultsOf(logs: RunnerLog[], root: string): TestResult[] {
  const fromRoot = (path: string): string => relative(root, path).replaceAll(sep, "/") || ".";
  const withoutRoot = (text: string): string =>
    text
      .replaceAll(`file://${root}/`, "")
      .replaceAll(root + sep, "")
      .replaceAll(root, ".");

  /** The root may have a space in it, so it is set aside while paths are told from words. */
  const pathsIn = (text: string): string[] =>
    (text.replaceAll(root, "/\0").match(PATH) ?? []).map((path) => path.replace(/^.*\/\0/, () => root));

  function failureOf(
    { kind, message, files, places }: NonNullable<ReportedTest["failure"]>,
    file: string,
    cwd: string,
  ): TestFailure {
    const text = stripVTControlCharacters(message);
    const lines = withoutRoot(text)
      .split(/\r?\n/)
      .filter((line) => !RUNNERS_FRAME.test(line));
    const excerpt = lines.slice(0, MOST_LINES).join("\n").slice(0, MOST_CHARACTERS);
    if (kind !== "load") return { kind, message: excerpt };
    const own = (paths: string[]): string[] =>
      paths
        .map((path) => resolve(cwd, path))
        .filter((path) => isInside(root, path) && existsSync(path))
        .map(fromRoot)
        .filter((path) => !/(^|\/)(node_modules|site-packages)\//.test(path));
    // Where a runner lists no files, the first that its message names is the one at fault.
    const found = files ? own(files) : own(places ?? pathsIn(text.slice(0, 20_000))).slice(0, 1);
    return { kind, message: excerpt, files: found.length > 0 || files ? [...new Set(found)] : [file] };
  }

  const counts = new Map<string, number>();
  const paths = new Map<string, string>();
  return logs.flatMap(({ tests, cwd }) =>
    tests.map(({ file: given, name: title, status, failure }): TestResult => {
      const path = resolve(cwd, given);
      const file = paths.get(path) ?? fromRoot(isInside(root, path) ? path : realPath(path));
      paths.set(path, file);
      const name = title === undefined ? file : withoutRoot(title);
      const count = (counts.get(`${file}\0${name}`) ?? 0) + 1;
      counts.set(`${file}\0${name}`, count);
      return {
        file,
        name: count > 1 && title !== undefined ? `${name} (${count})` : name,
        status,
        ...(failure && { failure: failureOf(failure, file, cwd) }),
        ...(title === undefined && { isWholeFile: true }),
      };
    }),
  );
}
