// A test that is seen to fail before the code is written, and that must pass afterwards.

import type { TestName, TestsResult } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Concern, Tested } from "./old-tests.ts";
import { holdOldTests } from "./old-tests.ts";
import type { TestResult } from "./results.ts";
import type { Bench } from "./test-edits.ts";
import { editedFiles, ownerOf, placesOf, withTestsOf } from "./test-edits.ts";
import type { TestRun } from "./test-runs.ts";
import { byId, failuresIn, idOf } from "./test-runs.ts";

/** It leaves a scratch copy time to compile what the user's tree had compiled already. */
const LEAST_PATIENCE_MS = 20_000;

/** Returns the failures that the agent's own test shows, in a run on the user's files. `asWritten` is the code with the start's tests. */
export async function expectedFailures(
  bench: Bench,
  start: Tested,
  tree: TreeId,
  isNamed?: (test: TestName) => boolean,
): Promise<{ run: TestRun; expected: TestResult[]; isEdited: boolean; asWritten: TreeId }> {
  const known = await withTestsOf(bench, start.tree, tree, start.run.tests);
  // Before the run, a new test file cannot be told from a new helper. It is run as if it were a test.
  const added = known.support.filter(({ path, kind }) => kind === "added" && !bench.isSetting(path));
  const files = [...editedFiles(known, start.run.tests), ...added.map(({ path }) => path)];
  const only = isNamed || added.length < known.support.length || files.length === 0 ? undefined : files;
  let run = await bench.runs.inPlace(only);
  if (
    only &&
    failuresIn(run).length === 0 &&
    added.some(({ path }) => !run.tests.some(({ file }) => file === ownerOf(path)))
  )
    run = await bench.runs.inPlace();

  const edits = await withTestsOf(bench, start.tree, tree, [...start.run.tests, ...run.tests]);
  const touched = new Set([...edits.files, ...edits.support].map(({ path }) => ownerOf(path)));
  const before = byId(start.run.tests);
  const failures = failuresIn(run).flatMap((test) => {
    const { file, failure } = test;
    if (failure?.kind !== "load") return touched.has(file) || edits.support.length > 0 ? [test] : [];
    const places = (failure.files ?? [file]).filter((one) => touched.has(one));
    // A compiler fails a whole package or crate, of which only the files with the error have to pass later.
    if (test.isWholeFile && /\.(go|rs)$/.test(file)) return places.map((one) => ({ ...test, file: one, name: one }));
    return places.length > 0 ? [test] : [];
  });
  const fresh = failures.filter((test) => (before.get(idOf(test))?.status ?? "skipped") === "skipped");
  // An old test fails by its edit only if it still passes as it was written. Otherwise the code was broken.
  const old = failures.filter((test) => before.get(idOf(test))?.status === "passed");
  const asWritten =
    old.length > 0
      ? byId((await bench.runs.of(edits.tree, [...new Set(old.map(({ file }) => file))])).tests)
      : undefined;
  const edited = old.filter((test) => asWritten?.get(idOf(test))?.status === "passed");
  const named = failuresIn(run).filter((test) => before.get(idOf(test))?.status === "failed" && isNamed?.(test));
  const expected = [...byId([...fresh, ...edited, ...named]).values()];
  return { run, expected, isEdited: touched.size > 0, asWritten: edits.tree };
}

/** A file that failed only by not loading has shown nothing yet. So it must not skip every test that it has gained. */
function neverRun(seen: TestResult[], start: Tested, now: Tested): Concern[] {
  const before = byId(start.run.tests);
  const gained = now.run.tests.filter(
    (test) => !before.has(idOf(test)) && seen.some(({ file, isWholeFile }) => isWholeFile && file === test.file),
  );
  if (!seen.every(({ isWholeFile }) => isWholeFile) || gained.some(({ status }) => status !== "skipped")) return [];
  return gained.map(({ file, name }) => {
    const digest = sha256(JSON.stringify(["never run", file, name, now.tree]));
    return { file, name, why: "was to fail first, and is skipped or expected to fail", diff: "", digest };
  });
}

/** Returns what speaks against the tests of an expected failure, which may have been edited since they failed. */
export async function holdExpectedFailure(
  bench: Bench,
  seen: TestsResult,
  start: Tested,
  now: Tested,
): Promise<Concern[]> {
  // A compile error may also lie in a helper, which runs no test of its own.
  const isHelper = ({ file, name }: TestName): boolean =>
    name === file && !now.run.tests.some((one) => one.file === file);
  const tests = seen.failed
    .filter((test) => !isHelper(test) || !/\.(go|rs)$/.test(test.file) || seen.failed.every(isHelper))
    .map((test): TestResult => ({ ...test, status: "failed", ...(test.name === test.file && { isWholeFile: true }) }));
  const run = { ...now.run, tests, doubt: start.run.doubt, mayHaveStoppedEarly: false };
  const files = [...new Set(tests.map(({ file }) => file))];
  const { concerns } = await holdOldTests(bench, { tree: seen.tree as TreeId, run }, now, files);
  if (concerns.length === 0) return neverRun(tests, start, now);
  if (tests.length === 0 || start.run.doubt) return concerns;

  // The form that was seen to fail had a slip. The last form will do if it fails on the start's code as a test should.
  const last = await withTestsOf(bench, now.tree, start.tree, [...start.run.tests, ...now.run.tests]);
  const [before, after] = [byId(start.run.tests), byId(now.run.tests)];
  const onOldCode = await bench.runs.of(last.tree, placesOf(last, editedFiles(last, now.run.tests)));
  const proofs = failuresIn(onOldCode).filter(
    (test) => test.failure?.kind === "assertion" && after.get(idOf(test))?.status === "passed",
  );
  const isProved = (concern: Concern): boolean =>
    proofs.some((test) => idOf(test) === idOf(concern) || (!after.has(idOf(concern)) && !before.has(idOf(test))));
  return concerns
    .filter((concern) => !isProved(concern))
    .map((concern) => ({ ...concern, why: `was seen to fail, and ${concern.why}` }));
}

/** Whether a test that passes now fails on the baseline's code. Undefined where that could not be found out. */
export async function failsWithoutChange(bench: Bench, old: Tested, now: Tested): Promise<boolean | undefined> {
  const after = byId(now.run.tests);
  const passesNow = (test: TestResult): boolean =>
    test.isWholeFile === true || after.get(idOf(test))?.status === "passed";
  const edits = await withTestsOf(bench, now.tree, old.tree, [...old.run.tests, ...now.run.tests]);
  for (const test of now.run.tests) after.set(idOf({ ...test, file: edits.moves.get(test.file) ?? test.file }), test);
  const files = editedFiles(edits, now.run.tests);
  if (edits.tree === now.tree) return false;
  if (files.length + edits.support.length === 0) {
    // A kept failure may have come from an outage that is over, so it has to be seen again.
    const hasMended = (run: TestRun): boolean => failuresIn(run).some(passesNow);
    return hasMended(old.run) && hasMended(await bench.runs.current(old.tree, old.run));
  }
  // The test for a hang may never end on the old code. No verdict rests on this run, so nobody waits long for it.
  const patienceMs = LEAST_PATIENCE_MS + 3 * (now.run.durationMs ?? 0);
  const run = await bench.runs.of(edits.tree, files.length > 0 ? placesOf(edits, files) : undefined, patienceMs);
  return run.doubt || run.error || run.tests.length === 0 ? undefined : failuresIn(run).some(passesNow);
}
