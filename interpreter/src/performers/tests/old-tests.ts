// An old test is one that ran on a baseline. It must still be there, and pass on the new code in two forms: as it is
// now, and as the baseline wrote it. Where that is not so, behaviour that a test held has changed, and a person decides.

import { posix } from "node:path";
import type { TestName } from "@rsa/compiler/machine";
import { countOf } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { TestResult } from "./results.ts";
import type { Bench, TestEdits } from "./test-edits.ts";
import { EXPORTS, editedFiles, ownerOf, placesOf, withTestsOf } from "./test-edits.ts";
import type { TestRun } from "./test-runs.ts";
import { byId, idOf } from "./test-runs.ts";
import { inLine } from "./wording.ts";

/** A tree, and how its tests ended. */
export interface Tested {
  tree: TreeId;
  run: TestRun;
}

/** An old test that no longer holds, or an edit whose effect cannot be checked. */
export interface Concern extends TestName {
  why: string;
  /** The edits of tests that bear on it. */
  diff: string;
  digest: string;
}

export interface Holding {
  concerns: Concern[];
  edits: TestEdits;
}

type Finding = TestName & { why: string };

const GONE = "no longer runs";
const REPLACED = `${GONE} under that name, and would fail`;
const SKIPPED = "is now skipped";
const EDITED = "passes only in its edited form";
const UNLOADED = `${EDITED}, since the old one no longer compiles or loads`;
const UNCHECKED = "was edited, and what that does to the tests cannot be checked";

const MOST_NAMED_ALIKE = 20;
const ASSERTS = /assert|expect|should|throw|raise|exit/i;

/** A module's or a describe's name changes when a test moves, so only the last part of a name is compared. */
const title = ({ name }: TestName): string => name.split(/ > |::|^doctest /).at(-1) as string;

/** The tests of one run that were not skipped, by their file. */
function runningByFile({ tests }: TestRun): Map<string, TestResult[]> {
  const files = new Map<string, TestResult[]>();
  for (const test of tests) {
    if (!files.has(test.file)) files.set(test.file, []);
    if (test.status !== "skipped") files.get(test.file)?.push(test);
  }
  return files;
}

const named = (tests: TestResult[] = []): TestResult[] => tests.filter(({ isWholeFile }) => !isWholeFile);

/** Returns a test of whether an old test passes in a run where its id may have changed, as a parameter's can. */
function passesIn(
  run: TestRun,
  before: Map<string, TestResult[]>,
  moves?: Map<string, string>,
): (test: TestResult) => boolean {
  const [ids, files] = [byId(run.tests), runningByFile(run)];
  return (test) => {
    const same = ids.get(idOf(test)) ?? ids.get(idOf({ ...test, file: moves?.get(test.file) ?? test.file }));
    if (same) return same.status === "passed";
    if (test.name.startsWith("doctest ")) {
      // It moves with the item that it documents.
      const moved = run.tests.filter(
        (one) => one.name.startsWith("doctest ") && title(one) === title(test) && one.file !== test.file,
      );
      const arrived = moved.filter((one) => !before.get(one.file)?.some(({ name }) => name === one.name));
      if (arrived.length > 0) return arrived.every(({ status }) => status === "passed");
    }
    const now = files.get(moves?.get(test.file) ?? test.file) ?? [];
    const isWhole = now.length > 0 && named(now).length >= named(before.get(test.file)).length;
    return isWhole && now.every(({ status }) => status === "passed");
  };
}

/** Returns a test of whether an old test whose id is gone was moved or renamed: as many tests run as before. */
function isReplaced(old: Tested, now: Tested, renames: Map<string, string>): (test: TestResult) => boolean {
  const [before, after, oldIds, ids] = [
    runningByFile(old.run),
    runningByFile(now.run),
    byId(old.run.tests),
    byId(now.run.tests),
  ];
  const gained = [...after.values()].flat().filter((test) => !oldIds.has(idOf(test)));
  const gone = new Map<string, Set<TestResult>>();
  function goneFrom(file: string): Set<TestResult> {
    const lost = (before.get(file) ?? []).filter((test) => !ids.has(idOf(test)));
    const titles = new Set(lost.map(title));
    const homes = new Set([
      file,
      renames.get(file),
      ...gained.filter((one) => titles.has(title(one))).map((one) => one.file),
    ]);
    const arrived = gained.filter((one) => homes.has(one.file));
    if (arrived.length > 0 && named(arrived).length >= named(lost).length) return new Set();
    // Those whose title is found again are not the ones to ask about.
    const count = (tests: TestResult[], like: TestResult): number =>
      tests.filter((one) => title(one) === title(like)).length;
    return new Set(lost.filter((test) => count(named(arrived), test) < count(lost, test)));
  }
  return (test) => {
    if (!gone.has(test.file)) gone.set(test.file, goneFrom(test.file));
    return !gone.get(test.file)?.has(test);
  };
}

/** Returns the old tests that do not hold. `only` keeps any extra run to these files. */
async function testsNotHeld(
  bench: Bench,
  old: Tested,
  now: Tested,
  edits: TestEdits,
  only?: string[],
): Promise<Finding[]> {
  const before = runningByFile(old.run);
  const oldTests = [...before.values()].flat();
  const edited = editedFiles(edits, oldTests);
  const files = edits.support.length > 0 ? only : edited;
  const isRunAgain = ({ file }: TestName): boolean => !old.run.doubt && (files?.includes(file) ?? true);
  const ids = byId(now.run.tests);
  const passesNow = passesIn(now.run, before, edits.moves);

  let unheld = oldTests.filter(
    (test) => ids.get(idOf(test))?.status !== "failed" && (isRunAgain(test) || !passesNow(test)),
  );
  const unloaded = new Set<string>();
  // A second try keeps a flaky test from calling a person.
  for (const attempt of ["of", "inCopy"] as const) {
    const again = [...new Set(unheld.filter(isRunAgain).map(({ file }) => file))];
    if (again.length === 0) break;
    const only = attempt === "of" ? files : again;
    const run = await bench.runs[attempt](edits.tree, only && placesOf(edits, only));
    for (const test of run.tests) if (test.isWholeFile && test.failure?.kind === "load") unloaded.add(test.file);
    const passes = passesIn(run, before, edits.moves);
    unheld = unheld.filter((test) => !isRunAgain(test) || !passes(test));
  }
  // A test that fails in every scratch copy, and was not edited, says nothing of the change.
  const suspects = unheld.filter((test) => test.status === "failed" && passesNow(test) && !edited.includes(test.file));
  if (suspects.length > 0) {
    const passes = passesIn(await bench.runs.of(now.tree, [...new Set(suspects.map(({ file }) => file))]), before);
    unheld = unheld.filter((test) => !suspects.includes(test) || passes(test));
  }

  const isMissing = oldTests.some((test) => !ids.has(idOf(test)));
  const replaced = isReplaced(old, now, isMissing ? await bench.trees.renames(old.tree, now.tree) : new Map());
  const failsAsWritten = new Set(unheld);
  // Some runners take a helper for a test. It may go, as long as no test needs it.
  const helpers = new Set<TestResult>();
  for (const test of oldTests.filter((one) => one.isWholeFile && one.status === "passed" && !ids.has(idOf(one)))) {
    const text = await bench.trees.read(old.tree, test.file);
    if (text !== undefined && (EXPORTS.test(text) || !ASSERTS.test(text))) helpers.add(test);
  }
  return oldTests.flatMap((test) => {
    if (helpers.has(test) && !failsAsWritten.has(test)) return [];
    const { file, name } = test;
    const status = ids.get(idOf(test))?.status;
    if (status === "skipped") return { file, name, why: SKIPPED };
    if (status === undefined && !replaced(test)) return { file, name, why: GONE };
    if (!failsAsWritten.has(test)) return [];
    return {
      file,
      name,
      why: unloaded.has(edits.moves.get(file) ?? file) ? UNLOADED : status === undefined ? REPLACED : EDITED,
    };
  });
}

/** Returns the edits that need a person because no result shows what they do. Adding a test is not one of them. */
function uncheckedEdits({ isSetting }: Bench, { run }: Tested, now: Tested, { files, support }: TestEdits): Finding[] {
  // A runner that ended well and found no test has shown that there is none.
  const isSilent = run.tests.length === 0 && (run.runners.length === 0 || run.exitCode !== 0);
  const isBlind = isSilent || now.run.runners.length === 0 || run.doubt || run.error;
  if (!isBlind && !run.mayHaveStoppedEarly) return [];
  const seen = new Set(isBlind ? [] : run.tests.map(({ file }) => file));
  return [...files, ...support]
    .filter(({ path, kind }) => !seen.has(ownerOf(path)) && (kind !== "added" || isSetting(path)))
    .map(({ path }) => ({ file: path, name: path, why: UNCHECKED }));
}

/** Holds the tests of a baseline against the files as they are now. */
export async function holdOldTests(bench: Bench, old: Tested, now: Tested, only?: string[]): Promise<Holding> {
  const edits = await withTestsOf(bench, old.tree, now.tree, [...old.run.tests, ...now.run.tests]);
  const findings = [...(await testsNotHeld(bench, old, now, edits, only)), ...uncheckedEdits(bench, old, now, edits)];

  const diffs = new Map<string, string>();
  for (const { file, why } of findings) {
    if (diffs.has(file)) continue;
    const own = [...edits.files, ...edits.support].filter(({ path }) =>
      [file, edits.moves.get(file)].includes(ownerOf(path)),
    );
    // A fixture that is added later is no reason to ask again, unless there is no other cause.
    const likely = why === UNCHECKED ? own : [...own, ...edits.support.filter(({ kind }) => kind !== "added")];
    const paths = (likely.length > 0 ? likely : [...edits.files, ...edits.support]).map(({ path }) => path);
    diffs.set(file, paths.length > 0 ? await bench.trees.patch(edits.tree, now.tree, [...new Set(paths)]) : "");
  }
  // Where no edit of a test is the cause, the code is, and the yes holds for this very change alone.
  const work = [...diffs.values()].includes("") ? await bench.trees.diff(old.tree, now.tree) : [];
  const paths = work.map(({ path }) => path).filter(bench.isWork);
  const change = paths.length > 0 ? await bench.trees.patch(old.tree, now.tree, paths) : "";
  const concerns = findings.map((finding) => {
    const diff = diffs.get(finding.file) as string;
    const shown = (diff || change).replace(/^(index |@@ ).*\n/gm, "") || now.tree;
    return { ...finding, diff, digest: sha256(JSON.stringify(["test", finding, shown])) };
  });
  return { concerns, edits };
}

/** Makes one concern of the many alike that a file has, or a package that no longer compiles. Nobody would read them all. */
export function grouped(concerns: Concern[]): Concern[] {
  const groups = new Map<string, Map<string, Concern>>();
  for (const concern of concerns) {
    const key = `${concern.why.endsWith(UNLOADED) ? posix.dirname(concern.file) : concern.file}\0${concern.why}`;
    groups.set(key, (groups.get(key) ?? new Map()).set(concern.digest, concern));
  }
  return [...groups.values()].flatMap((group) => {
    const all = [...group.values()];
    if (all.length <= MOST_NAMED_ALIKE) return all;
    const name = `each of ${countOf(all.length, "test")} (${inLine(all.map((one) => one.name))})`;
    const { file, why } = all[0] as Concern;
    return {
      file: all.every((one) => one.file === file) ? file : `${posix.dirname(file)}/`,
      name,
      why,
      diff: [...new Set(all.map(({ diff }) => diff))].join(""),
      digest: sha256([...group.keys()].sort().join()),
    };
  });
}
