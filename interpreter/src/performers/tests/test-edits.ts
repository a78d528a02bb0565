// Splits a change into its edits of the tests and the rest, so that one tree's tests can run on another tree's code.

import { dirname } from "node:path";
import type { TestName } from "@rsa/compiler/machine";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Difference } from "../../workspace/files/patterns.ts";
import type { Trees } from "../../workspace/files/trees.ts";
import { movesOf } from "./moves.ts";
import { mayMixTests, withOldTests } from "./old-form.ts";
import type { TestResult } from "./results.ts";
import { oldDocsOf, withOldRustTests } from "./rust-tests.ts";
import type { TestRuns } from "./test-runs.ts";

/** All that judging a change needs at hand. */
export interface Bench {
  trees: Trees;
  runs: TestRuns;
  /** Whether a path counts as a part of the work. */
  isWork(path: string): boolean;
  /** Whether a path is a test, or a helper, a fixture or a snapshot of one. */
  isTest(path: string): boolean;
  /** Whether a path is a file that decides which tests run, and how. */
  isSetting(path: string): boolean;
}

export interface TestEdits {
  /** The code of one tree, with the tests of the other. */
  tree: TreeId;
  /** The files whose tests differ. */
  files: Difference[];
  /** The helpers, fixtures and settings that differ. Any test may depend on these. */
  support: Difference[];
  /** The new path of each file of code that was moved, and of the tests that went along. */
  moves: Map<string, string>;
}

/** Python's doctests and Vitest's in-source tests share their file with the code, and cannot be taken out of it. */
const HAS_INLINE_TESTS = /import\.meta\.vitest|^\s*>>> /m;

/** Mocha and `node --test` take any file that they load for a test. One that exports something is code. */
export const EXPORTS: RegExp = /^\s*(export\s|(module\.)?exports\b)/m;

/** Returns the test file that a snapshot belongs to, or else the path itself. */
export const ownerOf = (path: string): string => path.replace(/__snapshots__\/([^/]+)\.snap$/, "$1");

/** Puts the tests of `from` on the code of `onto`. `results` are those known of either, and tell which files declare tests. */
export async function withTestsOf(bench: Bench, from: TreeId, onto: TreeId, results: TestResult[]): Promise<TestEdits> {
  const { trees, isTest, isSetting } = bench;
  const declaring = new Set(results.map(({ file }) => file));
  const edits: Parameters<Trees["edit"]>[1] = new Map();
  const edited: Difference[] = [];
  const differences = await trees.diff(from, onto);
  const isRustSource = (path: string): boolean => path.endsWith(".rs") && !isTest(path);
  const isMixed = (path: string): boolean => mayMixTests(path) && !(isTest(path) && path.endsWith(".rs"));
  const isOfTests = (path: string): boolean => !isMixed(path) && (isTest(path) || isSetting(path));
  const moves = await movesOf(trees, [from, onto], differences, isOfTests);
  const origins = new Map([...moves].map(([before, now]) => [now, before]));
  const withNames = new Set(results.filter((test) => !test.isWholeFile).map(({ file }) => file));
  const leftRust = differences.filter(({ path, kind }) => kind !== "added" && isRustSource(path));
  const elsewhere = oldDocsOf(
    (await Promise.all(leftRust.map(({ path }) => trees.read(from, path)))).map((text) => text ?? ""),
  );
  // Cargo refuses a whole workspace if a member's folder has tests and no manifest.
  const goneCrates = differences
    .filter(({ path, kind }) => kind === "removed" && path.endsWith("/Cargo.toml") && !isTest(path))
    .map(({ path }) => `${dirname(path)}/`);
  /** The files that took over tests of another. */
  const heirs = new Set(origins.keys());
  for (const difference of differences) {
    const { path } = difference;
    const isLeft = moves.has(path) || goneCrates.some((folder) => path.startsWith(folder));
    if (isOfTests(path)) edits.set(path, isLeft ? undefined : { from, path: origins.get(path) });
    else if (isMixed(path) || declaring.has(path)) {
      const [theirs, ours] = await Promise.all([trees.read(from, origins.get(path) ?? path), trees.read(onto, path)]);
      const either = theirs ?? ours ?? "";
      const isCode = HAS_INLINE_TESTS.test(either) || (!withNames.has(path) && EXPORTS.test(either));
      const own = isMixed(path) ? withOldTests(path, theirs, ours) : isCode ? ours : theirs;
      const text = ours && isRustSource(path) ? withOldRustTests(theirs ?? "", ours, elsewhere) : own;
      if (text !== own) heirs.add(path);
      if (text !== ours) edits.set(path, text === undefined ? undefined : { text });
    }
    if (edits.has(path)) edited.push(difference);
  }
  // `node --test` takes a helper for a test that only asserts, and other tests may depend on it.
  const mayBeHelper = new Set(
    results.filter((test) => test.isWholeFile && test.status === "passed").map(({ file }) => file),
  );
  const isOfOneFile = ({ path, kind }: Difference): boolean =>
    declaring.has(ownerOf(path)) && !heirs.has(path) && !(kind === "modified" && mayBeHelper.has(path));
  return {
    tree: edits.size > 0 ? await trees.edit(onto, edits) : onto,
    files: edited.filter(isOfOneFile),
    support: edited.filter((one) => !isOfOneFile(one)),
    moves,
  };
}

/** Returns the paths that test files have in the tree of the edits. */
export const placesOf = ({ moves }: TestEdits, files: string[]): string[] =>
  files.map((file) => moves.get(file) ?? file);

/** Returns the edited test files among those of `tests`. */
export function editedFiles({ files }: TestEdits, tests: TestName[]): string[] {
  // The test files of a Go package share their helpers.
  const unitOf = (path: string): string => (path.endsWith(".go") ? dirname(path) : ownerOf(path));
  const edited = new Set(files.map(({ path }) => unitOf(path)));
  return [...new Set(tests.map(({ file }) => file))].filter((file) => edited.has(unitOf(file))).sort();
}
