import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import type { TestName } from "@rsa/compiler/machine";
import { namesIn, sha256, writeAtomically } from "@rsa/compiler/node";
import { orNothing } from "@rsa/schemas";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Trees } from "../../workspace/files/trees.ts";
import type { RunFolders } from "../../workspace/rsa-folder.ts";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { isRunnerSetting } from "./old-form.ts";
import type { Execute, SuiteRun, TestResult } from "./results.ts";
import { withScratchCopy } from "./scratch.ts";
import type { SuiteOptions } from "./suite.ts";
import { runSuite } from "./suite.ts";

/** A run of the suite, with what only this side knows of it. */
export interface TestRun extends Omit<SuiteRun, "output"> {
  /** It is not kept in the cache. */
  output?: string;
  /** Why a scratch copy may have tested the user's own files in place of its own. */
  doubt?: string;
  /** The tests that passed only at a second try. */
  flaky?: TestName[];
  /** How long it took in the user's tree. */
  durationMs?: number;
  /** It ran in the user's tree, and no failure stood against the change. */
  isAccepted?: true;
}

type Suite = Pick<SuiteOptions, "command" | "report" | "builds" | "execute">;

export const idOf = ({ file, name }: TestName): string => `${file}\0${name}`;
export const byId = (tests: TestResult[]): Map<string, TestResult> => new Map(tests.map((test) => [idOf(test), test]));
export const failuresIn = ({ tests }: TestRun): TestResult[] => tests.filter(({ status }) => status === "failed");
export const nameOf = ({ file, name }: TestName): string => (name === file ? file : `${file}: ${name}`);

const MOST_KEPT = 300;

/** Runs the project's tests on the user's files or on a git tree, and keeps the results for all runs and worktrees. */
export class TestRuns {
  readonly #folders: RunFolders;
  readonly #trees: Trees;
  readonly #suite: Suite;
  /** Tells this run from others. */
  readonly #token: string;
  /** The trees whose whole suite this action has run itself. */
  readonly #seen = new Set<TreeId>();

  constructor(folders: RunFolders, trees: Trees, suite: Suite, token: string) {
    this.#folders = folders;
    this.#trees = trees;
    this.#suite = suite;
    this.#token = token;
  }

  /** Runs the tests on the user's own files. */
  async inPlace(only?: string[]): Promise<TestRun> {
    const began = Date.now();
    const run = await runSuite({ ...this.#suite, root: this.#folders.tree, only });
    return { ...run, durationMs: Date.now() - began };
  }

  /** Returns the results of a tree's tests: those that are kept, or else those of a run in a scratch copy. */
  async of(tree: TreeId, only?: string[], timeoutMs?: number): Promise<TestRun> {
    const keys = [[tree], [tree, this.#token], [tree, only], [tree, only, this.#token]];
    return keys.map((key) => this.#read(key)).find(Boolean) ?? this.inCopy(tree, only, timeoutMs);
  }

  /** Returns the results of a tree's tests as they are today, and not as they were kept. */
  current(tree: TreeId, kept: TestRun): Promise<TestRun> | TestRun {
    return this.#seen.has(tree) ? kept : this.inCopy(tree);
  }

  async inCopy(tree: TreeId, only?: string[], timeoutMs?: number): Promise<TestRun> {
    if (!only) this.#seen.add(tree);
    const copy = {
      root: this.#folders.tree,
      // A runner's setting that git ignores is no part of any tree, and must not shape its results.
      ignored: (await this.#trees.ignored()).filter((path) => !isRunnerSetting(path)),
      fill: async (dir: string) => void (await this.#trees.checkout(tree, dir)),
    };
    const run = await withScratchCopy(copy, async (scratch): Promise<TestRun> => {
      const execute: Execute = (command, options) => this.#suite.execute(command, { ...options, timeoutMs });
      const suite = await runSuite({ ...this.#suite, execute, env: scratch.env, root: scratch.dir, only });
      // The copy knows its doubt only once the tests have run.
      return { ...suite, failedBuild: undefined, doubt: scratch.doubt ?? suite.failedBuild?.reason };
    });
    // A test that cannot load may lack a dependency that is installed later, so other runs ask again.
    const mayBeTheMachine = run.unexplained || run.doubt || run.tests.some(({ failure }) => failure?.kind === "load");
    const key = only ? [tree, only] : [tree];
    if (!run.error && run.tests.length > 0) this.#write(mayBeTheMachine ? [...key, this.#token] : key, run);
    return run;
  }

  /** Returns the runner's settings that git ignores and that can change what runs, each with a digest of its text. */
  async ignoredSettings(): Promise<{ path: string; digest: string }[]> {
    return (await this.#trees.ignored()).filter(isRunnerSetting).flatMap((path) => {
      const text = readFileSync(join(this.#folders.tree, path), "utf8");
      const isOnlyRegistry = basename(path) === ".npmrc" && !/script-shell|node-options/.test(text);
      return isOnlyRegistry ? [] : { path, digest: sha256(`ignored ${path} ${text}`) };
    });
  }

  /**
   * Returns a run without the tests that are no part of its tree, and so run for nobody else. Those are in a file that
   * has left git since `old`, or in ignored build output whose source is not there.
   */
  async withoutStrays(run: TestRun, tree: TreeId, old = tree): Promise<TestRun> {
    const removed = (await this.#trees.diff(old, tree)).filter(({ kind }) => kind === "removed");
    const strays = new Set(removed.map(({ path }) => path));
    const scripts = new Set(run.tests.map(({ file }) => file).filter((file) => /\.[cm]?js$/.test(file)));
    const paths = scripts.size > 0 ? await this.#trees.paths(tree) : [];
    for (const path of paths) scripts.delete(path);
    const stemOf = (path: string): string => parse(path).name;
    const sources = new Set(scripts.size > 0 ? paths.map(stemOf) : []);
    const sourceless = [...scripts].filter((file) => !sources.has(stemOf(file)));
    // Where none has a source of its name, they were generated in some other way.
    if (sourceless.length < scripts.size) for (const file of sourceless) strays.add(file);
    return { ...run, tests: run.tests.filter(({ file }) => !strays.has(file)) };
  }

  /** Returns the earlier pass on these very files, if there was one. */
  accepted(tree: TreeId): TestRun | undefined {
    const run = this.#read([tree]);
    return run?.isAccepted && run;
  }

  accept(tree: TreeId, run: TestRun): void {
    this.#write([tree], { ...run, isAccepted: true });
    writeAtomically(this.#fileOf(["last pass"]), tree);
  }

  /** Lets the last pass serve for `tree` too, if `isAlike` says so of the tree that passed. */
  async reuseLastPass(tree: TreeId, isAlike: (passed: TreeId) => Promise<boolean>): Promise<void> {
    const passed = orNothing(() => readFileSync(this.#fileOf(["last pass"]), "utf8"));
    const run = passed && !this.#read([tree]) && this.accepted(passed);
    // The tree that passed may have been collected since.
    if (run && (await isAlike(passed).catch(() => false))) this.#write([tree], { ...run, isAccepted: undefined });
  }

  /** Whether another of the project's commands has passed on these very files. */
  hasPassed(tree: TreeId, command: string[]): boolean {
    return existsSync(this.#fileOf(["check", tree, command]));
  }

  notePass(tree: TreeId, command: string[]): void {
    this.#write(["check", tree, command], {});
  }

  #fileOf(key: unknown[]): string {
    const { command, report, builds } = this.#suite;
    return join(
      rsaFolderOf(this.#folders.workspace),
      ".test-results",
      sha256(JSON.stringify([1, command, report, builds, key])),
    );
  }

  #read(key: unknown[]): TestRun | undefined {
    try {
      return JSON.parse(readFileSync(this.#fileOf(key), "utf8")) as TestRun;
    } catch {
      // The tests are then run again.
      return undefined;
    }
  }

  #write(key: unknown[], { output: _, ...run }: Partial<TestRun>): void {
    const file = this.#fileOf(key);
    // Only what failed in the user's own tree is ever shown, so no message needs to be kept.
    writeAtomically(
      file,
      JSON.stringify(run, (name, value) => (name === "message" ? "" : value)),
    );
    const kept = namesIn(dirname(file)).map((name) => join(dirname(file), name));
    if (kept.length <= MOST_KEPT) return;
    const ages = new Map(kept.map((one) => [one, statSync(one, { throwIfNoEntry: false })?.mtimeMs ?? 0]));
    kept.sort((a, b) => (ages.get(b) as number) - (ages.get(a) as number));
    for (const old of kept.slice(MOST_KEPT / 2)) rmSync(old, { force: true });
  }
}
