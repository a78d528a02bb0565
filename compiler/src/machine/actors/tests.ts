// The runtime action of the kind `tests`, as far as a machine, a checker or a diagram knows it.
import type { ActionTask } from "@rsa/schemas";
import { describeSince } from "./file-gate.ts";

export type TestsTask = Extract<ActionTask, { kind: "tests" }>;

export type TestName = { file: string; name: string };

/** What a guard can read of the action's result. `TESTS_TYPES` declares the same for a generated module. */
export type TestsResult = {
  kind: "tests";
  outcome: "success" | "failure";
  /** On a failure: nothing is left to mend, but a person has to agree to the change. */
  needs_person: boolean;
  /** On a failure: a test of the expected failure that `fixes` names still fails. */
  still_failing: boolean;
  /** How many tests passed. */
  passed: number;
  /** The tests that count as failing. After an expected failure, those that were expected to. */
  failed: TestName[];
  /** What a reviewer should know, in sentences. */
  notes: string[];
  base?: string;
  command?: string[];
  /** The git tree of the files that were tested. */
  tree?: string;
  fails_without_change?: boolean;
  error?: string;
  log?: string;
};

export const TESTS_TYPES = `export type TestsResult = { kind: "tests"; outcome: "success" | "failure";
  needs_person: boolean; still_failing: boolean; passed: number; failed: { file: string; name: string }[];
  notes: string[]; base?: string; command?: string[]; tree?: string; fails_without_change?: boolean;
  error?: string; log?: string };`;

export const TESTS_TASK_TYPE = `{ kind: "tests"; expect: "pass" | "failure"; since: string[]; fixes?: string; named?: ParsedExpression;
    before: string[]; checks: string[]; timeoutMs: number }`;

/** Returns a result in which nothing was found. */
export const plainTestsResult = (outcome: TestsResult["outcome"]): TestsResult => ({
  kind: "tests",
  outcome,
  needs_person: false,
  still_failing: false,
  passed: 0,
  failed: [],
  notes: [],
});

/** Returns the flags that a failure of this action can set, each with its label in the simulator. */
export const failureFlagsOf = ({ expect, fixes }: TestsTask): Record<string, string> => ({
  ...(expect === "pass" && { needs_person: "Needs a person" }),
  ...(fixes !== undefined && { still_failing: "Still fails" }),
});

/** Returns what the action asks of the tests, in sentences without a full stop. */
export function describeTests({ expect, since, fixes, named, before, checks }: TestsTask): string[] {
  const baselines = since.map((one) => describeSince(one).replace("since ", "")).join(" and ");
  const ifSet = (names: string[]): string => `Where the project has them, its commands ${names.join(" and ")}`;
  return [
    before.length > 0 && `${ifSet(before)} run first`,
    expect === "pass"
      ? `They must pass, and the tests of ${baselines} must still hold unless a person agrees`
      : `A test that is new or edited since ${baselines} must fail${named ? `, or the old one that ${named.source} names` : ""}`,
    fixes !== undefined && `The tests that failed in ${fixes} must now pass`,
    checks.length > 0 && `${ifSet(checks)} must pass too`,
  ].filter((sentence) => sentence !== false);
}
