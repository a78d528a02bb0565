import type { FileChange, FilePattern, FileRule, Globs, JoinedPattern, ProjectList } from "@rsa/schemas";
import { givenVerdict } from "./given.ts";
import { ACTOR_REQUEST, type GateKind, type GateVerdict, PARSED_EXPRESSION } from "./kind.ts";

/** The `since` of a rule whose baseline is taken when the run starts. */
export const START = "#start";

/** The `since` of a rule that holds the files against the change's base: where its branch left the base branch. */
export const BASE = "#base";

const POINTS = new Map([
  [START, "the start"],
  [BASE, "the base"],
]);

/** Whether a `since` names a state, and not the start or the base. */
export const namesState = (since: string): boolean => !POINTS.has(since);

/** The lists that `use` takes where neither the project nor the manifest has one. `work` leaves out what tools write. */
export const STANDARD_PATHS: ReadonlyMap<string, Globs> = new Map([
  ["work", ["**", "!.docs/**", "!.coverage", "!**/{__pycache__,.*_cache,.hypothesis}/**"]],
]);

export const PATTERN_KEYS = ["changed", "unchanged", "only"] as const;

const TYPES = `/** Each rule must hold of the files that differ from its baseline: the entry into \`since\`, "#start" or "#base". */
export type FilesRequest = ActorRequest & { files: FileRule[] };
export type FileRule = { changed?: FilePattern; unchanged?: FilePattern; only?: FilePattern;
  kinds?: ("added" | "modified" | "removed")[]; since: string };
export type FilePattern = string[] | PathList | { parts: (string | PathList | { from: ParsedExpression })[] };
export type PathList = { use: string; default?: string[] };
export type FilesVerdict = { passed: boolean; reason?: string };`;

export const describeKinds = (kinds?: FileChange[]): string => kinds?.join(" or ") ?? "changed";
export const describeSince = (since: string): string => `since ${POINTS.get(since) ?? since}`;

/** Returns the parts of any pattern. */
export const partsOf = (pattern: FilePattern): JoinedPattern["parts"] =>
  Array.isArray(pattern) ? pattern : "use" in pattern ? [pattern] : pattern.parts;

/** Returns a pattern with each part as one text: a glob, a list's name, or an expression in braces. */
export const wordsOfPattern = (
  pattern: FilePattern,
  nameOf = (list: ProjectList) => `the project's ${list.use}`,
): string[] =>
  partsOf(pattern).map((part) =>
    typeof part === "string" ? part : "use" in part ? nameOf(part) : `{${part.from.source}}`,
  );

export function describePattern(written: FilePattern): string {
  const pattern = wordsOfPattern(written);
  const spared = pattern.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const taken = pattern.filter((glob) => !glob.startsWith("!")).join(", ");
  return spared.length > 0 ? `${taken} (except ${spared.join(", ")})` : taken;
}

/** A rule in words. `show` gives those for a pattern. */
export function describeFileRule({ changed, unchanged, only, kinds, since }: FileRule, show = describePattern): string {
  const verb = describeKinds(kinds);
  const demands = [
    changed && `a file in ${show(changed)} was ${verb}`,
    unchanged && `no file in ${show(unchanged)} was ${verb}`,
    only && `only files in ${show(only)} were ${verb}`,
  ];
  return `${demands.filter(Boolean).join(", and ")} ${describeSince(since)}`;
}

const describeFileRules = (rules: FileRule[]): string => rules.map((rule) => describeFileRule(rule)).join("; ");

/** A transition's `files`. */
export const fileGate: GateKind<{ files: FileRule[] }, GateVerdict> = {
  types: { input: "FilesRequest", output: "FilesVerdict", declarations: [ACTOR_REQUEST, PARSED_EXPRESSION, TYPES] },
  verb: "comparing",
  subjectOf: ({ files }) => files && { files },
  exits: () => [{ answer: { passed: true } }],
  noIsFalseGuard: true,
  reasonAgainst({ passed, reason = "The files are not as the gate asks." }, { guard, guardModule, guardMessage }) {
    if (passed) return undefined;
    return guardMessage && !guard && !guardModule ? `${reason} ${guardMessage}` : reason;
  },

  event: "GUARD_EVALUATED",
  // A replay finds the recorded answer by this text, so it must never change.
  question: ({ files }) => describeFileRules(files),
  record(answer) {
    const verdict = "output" in answer ? answer.output : undefined;
    return { passed: verdict?.passed === true, verdict };
  },
  replay: (recorded) => recorded?.verdict,

  given: givenVerdict("files"),
  outputs: () => [{ passed: true }, { passed: false }],
  assume: ({ files }, { passes }) => ({
    output: { passed: passes },
    assumes: `${passes ? "" : "it is not so that "}${describeFileRules(files)}`,
  }),
  offer: ({ files }) => ({
    title: "Does the file gate pass?",
    subjects: files.map((rule) => `It passes only if ${describeFileRule(rule)}.`),
    outcomes: [
      { label: "Passes", answer: { output: { passed: true } } },
      { label: "Does not pass", answer: { output: { passed: false } } },
      { label: "Git fails", answer: { error: "git failed (simulated)." } },
    ],
  }),
};

const LONGEST_LIST = 60;

/** Returns a pattern for an agent to read. A project's list is spelled out only if that is short and says something. */
export function describeList(pattern: FilePattern, globs: Globs | undefined): string {
  const whole = describePattern(globs ?? pattern);
  return Array.isArray(pattern) || (whole.length <= LONGEST_LIST && !globs?.includes("**"))
    ? whole
    : describePattern(pattern);
}
