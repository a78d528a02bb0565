// Which failing tests count against a change.

import type { Settings } from "@rsa/adapters/settings";
import type { TestName } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import type { TestResult } from "./results.ts";
import type { TestRun, TestRuns } from "./test-runs.ts";
import { byId, failuresIn, idOf } from "./test-runs.ts";

export interface Failures {
  /** The run, with the tests that passed at a second try as passed. */
  run: TestRun;
  /** Those that the change has to mend. */
  own: TestResult[];
  /** Those that fail on the base too, and that nobody has accepted. */
  onBase: TestResult[];
  accepted: TestResult[];
}

export const isKnownFailure = ({ tests }: Settings, { file, name }: TestName): boolean =>
  tests?.known_failures?.some((part) => file.includes(part) || name.includes(part)) === true;

/** Returns what a person's yes to a failing test is kept under. */
export const failureDigest = (test: TestName): string => sha256(`failure ${idOf(test)}`);

/** `isAccepted` says it of a test that fails on the base too. */
export async function sortFailures(
  runs: TestRuns,
  first: TestRun,
  base: TestRun,
  isAccepted: (test: TestResult) => Promise<boolean | "never">,
): Promise<Failures> {
  const old = byId(base.tests.filter(({ status }) => status !== "skipped"));

  async function sorted(run: TestRun): Promise<Failures> {
    const failures: Failures = { run, own: [], onBase: [], accepted: [] };
    for (const test of failuresIn(run)) {
      // Where the first failure ends the run, accepting it would pass tests that never ran.
      const canBeAccepted = old.get(idOf(test))?.status === "failed" && !run.mayHaveStoppedEarly;
      const verdict = canBeAccepted ? await isAccepted(test) : "never";
      failures[verdict === "never" ? "own" : verdict ? "accepted" : "onBase"].push(test);
    }
    return failures;
  }

  const failures = await sorted(first);
  const counted = [...failures.own, ...failures.onBase];
  const mayBeFlaky = (test: TestResult): boolean => old.has(idOf(test)) && test.failure?.kind !== "load";
  if (counted.length === 0 || !counted.every(mayBeFlaky)) return failures;

  const second = await runs.inPlace();
  if (second.error) return failures;
  const [before, after] = [byId(first.tests), byId(second.tests)];
  // A test that failed and then did not run has not passed.
  const unheard = counted.filter((test) => (after.get(idOf(test))?.status ?? "skipped") === "skipped");
  const tests = second.tests.map((test) => {
    const earlier = before.get(idOf(test));
    return test.status === "failed" && earlier?.status === "passed" && !second.mayHaveStoppedEarly ? earlier : test;
  });
  const flaky = tests.filter(
    (test) => test.status === "passed" && [before, after].some((one) => one.get(idOf(test))?.status === "failed"),
  );
  return unheard.length > 0
    ? failures
    : sorted({ ...second, tests, flaky: flaky.map(({ file, name }) => ({ file, name })) });
}
