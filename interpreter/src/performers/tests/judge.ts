// Judges the files as they are now by their tests. The outcomes are those of the table in docs/tests.md.

import type { Settings } from "@rsa/adapters/settings";
import type { TestName, TestsResult } from "@rsa/compiler/machine";
import { countOf } from "@rsa/compiler/machine";
import type { IsAgreed } from "../../store/agreements.ts";
import type { TreeId } from "../../workspace/files/objects.ts";
import { failureExcerpt } from "../failure-excerpt.ts";
import { expectedFailures, failsWithoutChange, holdExpectedFailure } from "./expected-failure.ts";
import { failureDigest, isKnownFailure, sortFailures } from "./failures.ts";
import type { Concern, Holding, Tested } from "./old-tests.ts";
import { grouped, holdOldTests } from "./old-tests.ts";
import type { TestResult } from "./results.ts";
import type { Bench } from "./test-edits.ts";
import type { TestRun } from "./test-runs.ts";
import { byId, failuresIn, idOf, nameOf } from "./test-runs.ts";
import type { Item } from "./wording.ts";
import { EXIT_CODE_ONLY, editsText, failuresText, HONEST_WAYS_OUT, inLine, quoted, whyNoVerdict } from "./wording.ts";

/** What is judged, and against what. */
export interface Trial extends Bench {
  command: string[];
  settings: Settings;
  /** The files as they are now. */
  tree: TreeId;
  /** The trees whose tests must still hold. Failures are compared with the first. */
  baselines: TreeId[];
  isAgreed: IsAgreed;
  /** Set where only the verdict matters, which spares the run that shows whether a test fails without the change. */
  isVerifying?: boolean;
}

export interface Verdict {
  run: TestRun;
  /** What the agent has to mend. */
  fault?: { reason: string; excerpt?: string };
  /** The tests that count as failing, or that failed as expected. */
  failed: TestResult[];
  notes: string[];
  /** Those of the notes that tell of what was accepted or agreed to. */
  agreedNotes?: string[];
  /** What a person could agree to, and has not. */
  items: Item[];
  failsWithoutChange?: boolean;
}

const NO_TESTS: TestRun = { runners: [], tests: [], exitCode: 0, unexplained: false, mayHaveStoppedEarly: false };

/** What a project has in its test folder before its first test. */
const HOLDS_NO_TEST = /(^|\/)(__init__\.py|conftest\.py|\.(git)?keep|README(\.md)?)$/;

const faulty = (run: TestRun, reason: string, failed: TestResult[] = []): Verdict => ({
  run,
  fault: { reason, excerpt: failed.length > 0 ? failuresText(failed) : failureExcerpt(run.output ?? "") },
  failed,
  notes: [],
  items: [],
});

/** Returns a baseline with its results. Without a known runner there are none to get. */
async function tested(
  { trees, runs, isTest }: Trial,
  tree: TreeId,
  isKnown = true,
): Promise<Tested & { hasTests(): Promise<boolean> }> {
  const run = isKnown ? await runs.withoutStrays(await runs.of(tree), tree) : NO_TESTS;
  const hasTests = async (): Promise<boolean> =>
    run.tests.length > 0 ||
    (await trees.paths(tree)).some((path) => (isTest(path) && !HOLDS_NO_TEST.test(path)) || path.endsWith(".rs"));
  return { tree, run, hasTests };
}

/** `seen` is the result of an earlier expected failure, and `start` the tree that it was new since. */
export async function judgePass(trial: Trial, fixes?: { seen: TestsResult; start: TreeId }): Promise<Verdict> {
  const { runs, command, tree, settings, isAgreed } = trial;
  const first = runs.accepted(tree) ?? (await runs.inPlace());
  const noVerdict = whyNoVerdict(first, command);
  if (noVerdict) return faulty(first, noVerdict);

  const olds: Awaited<ReturnType<typeof tested>>[] = [];
  const isKnown = first.runners.length > 0;
  for (const baseline of new Set(trial.baselines)) olds.push(await tested(trial, baseline, isKnown));
  const base = olds[0] as Tested;
  const mustPass = new Set(fixes?.seen.failed.map(idOf));
  const isAccepted = async (test: TestResult): Promise<boolean | "never"> =>
    mustPass.has(idOf(test)) ? "never" : isKnownFailure(settings, test) || isAgreed(failureDigest(test));
  // A kept failure may have come from an outage that is over. Nobody is asked to accept it before it is seen again.
  const failedBefore = byId(failuresIn(base.run));
  for (const test of failuresIn(first).filter((one) => failedBefore.has(idOf(one))))
    if (!(await isAccepted(test))) base.run = await runs.current(base.tree, base.run);
  const { run, own, onBase, accepted } = await sortFailures(runs, first, base.run, isAccepted);
  if (own.length > 0) {
    const isOld = run.mayHaveStoppedEarly && own.every((test) => byId(failuresIn(base.run)).has(idOf(test)));
    const why = isOld
      ? " That is so on the base too, but cannot be accepted, since the command stops at a failure."
      : "";
    const others = onBase.length > 0 ? ` Others fail as they do on the base: ${inLine(onBase.map(nameOf))}.` : "";
    return faulty(run, `${countOf(own.length, "test")} failed.${why}${others} ${HONEST_WAYS_OUT}`, [...own, ...onBase]);
  }
  const failedBuild = first.failedBuild ?? run.failedBuild;
  if (failedBuild) return faulty({ ...run, output: failedBuild.output }, failedBuild.reason);
  if (isKnown ? run.unexplained : run.exitCode !== 0) {
    const though = isKnown ? ", though no test failed that would explain it" : "";
    const too = base.run.unexplained ? " It does so on the base too." : "";
    return faulty(run, `${quoted(command)} exited with code ${run.exitCode}${though}.${too} ${HONEST_WAYS_OUT}`);
  }
  // Where old tests are lost that way, a person hears of it below. A new one would be lost unseen.
  const ids = byId(run.tests);
  const isCutShort = run.exitCode === 0 && run.mayHaveStoppedEarly && !base.run.mayHaveStoppedEarly;
  if (isCutShort && base.run.tests.every((test) => ids.has(idOf(test))))
    return faulty(
      run,
      `${quoted(command)} exited with code 0 before its runner had finished. Remove what ends the process.`,
    );
  if (onBase.length === 0) runs.accept(tree, run);

  const now = { tree, run };
  const holdings: Holding[] = [];
  for (const old of olds)
    holdings.push(await holdOldTests(trial, old, { tree, run: await runs.withoutStrays(run, tree, old.tree) }));
  const single: Concern[] = [];
  for (const [index, { concerns: found }] of holdings.entries())
    if (found.length > 0 && (await olds[index]?.hasTests())) single.push(...found);
  if (fixes)
    single.push(...(await holdExpectedFailure(trial, fixes.seen, await tested(trial, fixes.start, isKnown), now)));
  const concerns = grouped(single);
  // What git ignores is no part of a pull request.
  for (const { path, digest } of isKnown || trial.isVerifying ? [] : await runs.ignoredSettings())
    concerns.push({ file: path, name: path, why: "decides how the tests run, and git ignores it", diff: "", digest });
  const open: Concern[] = [];
  for (const concern of concerns) if (!(await isAgreed(concern.digest))) open.push(concern);
  const lineOf = (concern: Concern): string => `${nameOf(concern)} ${concern.why}`;
  const items: Item[] = [
    ...open.map((concern) => ({ ...concern, line: lineOf(concern) })),
    ...onBase.map((test) => ({ line: `${nameOf(test)} fails, as it does on the base`, digest: failureDigest(test) })),
  ];
  if (onBase.length > 0) {
    const reason = `${countOf(onBase.length, "test")} failed, as on the base too. Mend that, or ask a person to accept it.`;
    return { ...faulty(run, reason, onBase), items };
  }

  const fails = isKnown && !fixes && !trial.isVerifying ? await failsWithoutChange(trial, base, now) : undefined;
  const agreed = [...new Set(concerns.filter((concern) => !open.includes(concern)).map(lineOf))];
  const agreedNotes = [
    accepted.length > 0 && `Accepted, since it fails on the base too: ${inLine(accepted.map(nameOf))}.`,
    agreed.length > 0 && `A person agreed that ${inLine(agreed)}.`,
  ].filter((note) => note !== false);
  const notes = [
    !isKnown && EXIT_CODE_ONLY,
    base.run.doubt && `The old tests could not be run on their own: ${base.run.doubt}`,
    editsText((holdings[0] as Holding).edits, base.run, run),
    run.flaky?.length && `Flaky, since it passed only once in two runs: ${inLine(run.flaky.map(nameOf))}.`,
    ...agreedNotes,
    fails !== undefined && `${fails ? "A" : "No"} test fails without the change.`,
  ];
  return {
    run,
    failed: [],
    notes: notes.filter((note) => typeof note === "string"),
    agreedNotes,
    items,
    failsWithoutChange: fails,
  };
}

/** `named` is a part of the name of an old failing test that counts too. */
export async function judgeFailure(trial: Trial, named?: string): Promise<Verdict> {
  const { command, settings } = trial;
  const start = await tested(trial, trial.baselines[0] as TreeId);
  const isNamed = (test: TestName): boolean =>
    nameOf(test).includes(named as string) && !isKnownFailure(settings, test);
  const { run, expected, isEdited, asWritten } = await expectedFailures(
    trial,
    start,
    trial.tree,
    named ? isNamed : undefined,
  );
  const noVerdict = whyNoVerdict(run, command);
  if (noVerdict) return faulty(run, noVerdict);

  if (run.runners.length === 0) {
    if (run.exitCode === 0) return { ...faulty(NO_TESTS, `${quoted(command)} passed. Write a test that fails.`), run };
    if (start.run.exitCode !== 0 && !named && (await start.hasTests()))
      return faulty(run, `${quoted(command)} failed before any test was written, so its failure shows nothing.`);
    if (!isEdited && !named) return faulty(run, "No test was added or edited since the start.");
    if (start.run.exitCode === 0 && (await trial.runs.of(asWritten)).exitCode !== 0)
      return faulty(
        run,
        "The old tests fail on this code too, so the failure is not the new test's. Take the code back.",
      );
    return { run, failed: [], notes: [`${quoted(command)} failed, as expected.`, EXIT_CODE_ONLY], items: [] };
  }
  if (expected.length > 0)
    return { run, failed: expected, notes: [`${countOf(expected.length, "test")} failed, as expected.`], items: [] };

  const others = failuresIn(run);
  const reason = named
    ? `No new test fails, and no old one that is named ${JSON.stringify(named)} and is not a known failure.`
    : isEdited
      ? "No new or edited test fails. Write one that fails for want of the change, and take back any code that passes it."
      : "No test was added or edited since the start.";
  if (others.length === 0) return { ...faulty(NO_TESTS, reason), run };
  return faulty(run, `${reason} These failures are of other tests, or lie in the code.`, others);
}
