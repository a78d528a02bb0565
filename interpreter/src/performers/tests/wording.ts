// What the `tests` action says to the agent, the person and the reviewer.
import { SETTINGS_FILE } from "@rsa/adapters/settings";

import type { Proposal } from "@rsa/compiler/machine";
import { commandLine, countOf } from "@rsa/compiler/machine";
import { redactOutput } from "../command-output.ts";
import type { TestResult } from "./results.ts";
import type { ShownResult } from "./shown-result.ts";
import type { TestEdits } from "./test-edits.ts";
import type { TestRun } from "./test-runs.ts";
import { byId, idOf, nameOf } from "./test-runs.ts";

const MOST_NAMED = 10;
const MOST_SHOWN = 3;
const MOST_DIFF_CHARACTERS = 30_000;

export const HONEST_WAYS_OUT =
  "If a test is wrong, say so and correct it: a person then decides. If you cannot make it pass honestly, give up.";

export const EXIT_CODE_ONLY =
  "The test runner is not one that is known, so only its exit code counts, and any edit to a test or its settings needs a person.";

export const quoted = (command: string[]): string => `\`${redactOutput(commandLine(command))}\``;

export function inLine(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return names.slice(0, MOST_NAMED).join("; ") + more;
}

/** Returns each failure's name, and the messages of the first few. */
export function failuresText(failures: TestResult[]): string {
  const shown = failures.slice(0, MOST_SHOWN).map((test) => `✗ ${nameOf(test)}\n${test.failure?.message ?? ""}`.trim());
  const rest = failures.slice(MOST_SHOWN).map(nameOf);
  return redactOutput([...shown, ...(rest.length > 0 ? [`✗ ${inLine(rest)}`] : [])].join("\n"));
}

/** A shell exits with 126 or 127 for a program that it cannot start. Make only prints that code, and exits with 2. */
const lacksProgram = ({ exitCode, output = "" }: TestRun): boolean =>
  exitCode === 126 || exitCode === 127 || /^g?make.*: \*\*\* .* Error 12[67]$/m.test(output);

/** Returns why a run shows nothing about the code, if that is so. */
export function whyNoVerdict(run: TestRun, command: string[]): string | undefined {
  if (run.error) return run.error;
  if (run.exitCode !== 0 && run.tests.length === 0 && lacksProgram(run))
    return `${quoted(command)} could not start its program. Install that, or name another command as commands.test in ${SETTINGS_FILE}.`;
  if (run.runners.length === 0) return undefined;
  if (run.tests.some(({ status }) => status !== "skipped")) return undefined;
  return run.exitCode === 0
    ? `${quoted(command)} ran no test of ${run.runners.join(" or ")}. Add one, or remove what keeps them from running.`
    : `${quoted(command)} exited with code ${run.exitCode} before any test ran.`;
}

/** Returns a sentence on how the tests and their settings were edited. */
export function editsText({ files, support }: TestEdits, old: TestRun, now: TestRun): string {
  const before = byId(old.tests);
  const gained = now.tests.filter((test) => !before.has(idOf(test))).length;
  const edited = [...files, ...support].map(({ path, kind }) => `${path} (${kind})`);
  if (edited.length === 0) return "No test was added or edited.";
  return `Edits to the tests: ${inLine(edited)}.${gained > 0 ? ` New or renamed: ${countOf(gained, "test")}.` : ""}`;
}

/** One thing that a person can agree to. */
export type Item = { line: string; diff?: string; digest: string };

export function proposalOf(items: Item[], isLastStep: boolean): Proposal | undefined {
  if (items.length === 0) return undefined;
  // Several tests may share the diff of one file.
  const parts = new Set(items.flatMap(({ diff = "" }) => diff.split(/^(?=diff --git )/m)));
  const whole = redactOutput([...parts].join(""));
  const cut = whole.length > MOST_DIFF_CHARACTERS ? "\n[The diff is longer. Read the rest with git.]" : "";
  return {
    lines: [...new Set(items.map(({ line }) => redactOutput(line)))],
    diff: whole.slice(0, MOST_DIFF_CHARACTERS) + cut,
    digests: [...new Set(items.map(({ digest }) => digest))],
    isLastStep,
  };
}

/** Returns the text of the file that keeps each result for a person. */
export function shownResults(tests: TestResult[]): string {
  const shown = tests.map(
    ({ file, name, status, failure }): ShownResult => ({
      file,
      name,
      status,
      message: failure && redactOutput(failure.message),
    }),
  );
  return JSON.stringify(shown);
}
