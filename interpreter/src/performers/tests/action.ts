// The runtime action of the kind `tests`: it finds the base, its settings and the command, and has the change judged.

import type { Settings } from "@rsa/adapters/settings";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import type { TestsResult, TestsTask } from "@rsa/compiler/machine";
import { BASE, commandLine, countOf, evaluate, STANDARD_PATHS, START } from "@rsa/compiler/machine";
import { isInside, withProgress } from "@rsa/compiler/node";
import type { Globs } from "@rsa/schemas";
import type { IsAgreed } from "../../store/agreements.ts";
import { resolveBase } from "../../workspace/files/base.ts";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Difference } from "../../workspace/files/patterns.ts";
import { listed, matcherOf } from "../../workspace/files/patterns.ts";
import type { Trees } from "../../workspace/files/trees.ts";
import { withTrees } from "../../workspace/files/trees.ts";
import type { BaseSettings } from "../base-settings.ts";
import { baseDigest, baseSettings, testCommandOf, trustedBase } from "../base-settings.ts";
import type { ActionPorts, Attempt, TestsPorts } from "../command.ts";
import { runCommand } from "../command.ts";
import { redactOutput } from "../command-output.ts";
import { failureExcerpt } from "../failure-excerpt.ts";
import type { Build } from "./builds.ts";
import { buildsNeeded } from "./builds.ts";
import type { Trial, Verdict } from "./judge.ts";
import { judgeFailure, judgePass } from "./judge.ts";
import { baseAtStart, withBaseEdits } from "./moved-base.ts";
import { DEFAULT_TEST_PATHS, isRunnerSetting, isSettingOf } from "./old-form.ts";
import type { Execute } from "./results.ts";
import { setupFilesAmong } from "./setup-files.ts";
import type { Bench } from "./test-edits.ts";
import { idOf, TestRuns } from "./test-runs.ts";
import { failuresText, inLine, proposalOf, quoted, shownResults } from "./wording.ts";

const NO_COMMAND = `No test command was found. Add a test script to the project, or name one in ${SETTINGS_FILE}: {"commands": {"test": ["PROGRAM", "ARGUMENT"]}}.`;

const NO_TESTS_TO_RUN = "The project has no test command, so no test was run.";

const MOST_RECORDED = 100;

/** One performance of the action. */
class TestsAction {
  readonly #task: TestsTask;
  readonly #action: ActionPorts;
  readonly #ports: TestsPorts;
  readonly #trees: Trees;
  /** What each command in the user's own tree printed. */
  readonly #log: string[] = [];
  /** The digests of the yeses that it has gone by. */
  readonly #reliedOn = new Set<string>();

  constructor(task: TestsTask, action: ActionPorts, trees: Trees) {
    this.#task = task;
    this.#action = action;
    this.#ports = action.tests as TestsPorts;
    this.#trees = trees;
  }

  async perform(): Promise<Attempt> {
    const { folders, files, token, verifies } = this.#ports;
    const isAgreed = this.#isAgreed;
    const trees = this.#trees;
    const bases = await resolveBase(folders.tree, files.base ?? {});
    const base = bases.given ?? bases.usual;
    const trusted = await trustedBase(bases, isAgreed);
    const trustedTree = await trees.ofCommit(trusted.commit);
    const { settings, unagreed }: BaseSettings = this.#ports.settings
      ? { settings: this.#ports.settings }
      : await baseSettings(trees, trustedTree, folders, isAgreed);
    const command =
      settings.commands?.test ??
      (await testCommandOf(trees, trustedTree)) ??
      (await testCommandOf(trees, await trees.snapshot()));

    let verdict: Partial<Verdict> & { tree?: TreeId } = { fault: { reason: NO_COMMAND } };
    const builds = command && (await this.#builds(command, settings, trustedTree));
    const suite = { command: command ?? [], report: settings.tests?.report, builds, execute: this.#execute };
    const runs = new TestRuns(folders, trees, suite, token);
    if (command) verdict = await this.#judge(runs, command, settings, await trees.ofCommit(base.commit));
    else if (verifies && !verifies.needsTests)
      verdict = { fault: await this.#runCommands(runs, settings, this.#task.checks), notes: [NO_TESTS_TO_RUN] };

    const { fault, run, failed = [], notes = [], items = [] } = verdict;
    if (bases.given && trusted !== base && this.#task.expect === "pass") {
      const line = `The base ${base.name} leaves these commits unjudged: ${inLine(bases.given.hides)}`;
      items.push({ line, digest: baseDigest(base) });
    }
    const needsPerson = !fault && items.length > 0;
    const ignored =
      unagreed && `${SETTINGS_FILE} differs from the base's, and counts only once a person has agreed to it.`;
    if (unagreed && (fault || needsPerson)) items.push({ ...unagreed, line: `${SETTINGS_FILE} counts as it is now` });

    if (run?.tests.length) this.#action.keepLog(shownResults(run.tests), "tests.json");
    const passed = run?.tests.filter(({ status }) => status === "passed").length ?? 0;
    const isPass = !fault && command && this.#task.expect === "pass";
    const lead =
      isPass &&
      `${quoted(command)} passed${passed > 0 ? ` ${countOf(passed, "test")}` : ""}, against the base ${base.name}.`;
    const mustPass = new Set(
      this.#seen()?.failed.flatMap((test) => [idOf(test), ...(test.name === test.file ? [test.file] : [])]),
    );
    const details: Omit<TestsResult, "kind" | "outcome"> = {
      needs_person: needsPerson,
      still_failing:
        !!fault &&
        (failed.some((test) => mustPass.has(idOf(test)) || mustPass.has(test.file)) ||
          (!!this.#seen() && run?.runners.length === 0 && run.exitCode !== 0)),
      passed,
      failed: failed.slice(0, MOST_RECORDED).map(({ file, name }) => ({ file, name })),
      notes: [lead, ...notes, !fault && ignored].filter((note) => typeof note === "string").map(redactOutput),
      base: base.name,
      command: command?.map(redactOutput),
      tree: verdict.tree,
      fails_without_change: verdict.failsWithoutChange,
      error: fault && redactOutput([fault.reason, ignored].filter(Boolean).join(" ")),
      log: this.#log.length > 0 ? this.#action.keepLog(this.#log.join("\n")) : undefined,
    };
    return {
      passed: !fault && !needsPerson,
      details: JSON.parse(JSON.stringify(details)),
      excerpt: fault ? fault.excerpt : this.#task.expect === "failure" ? failuresText(failed) : undefined,
      proposal: proposalOf(items, needsPerson),
      reliesOn: this.#reliedOn.size > 0 ? [...this.#reliedOn] : undefined,
      agreedNotes: verdict.agreedNotes?.map(redactOutput),
    };
  }

  async #builds(command: string[], settings: Settings, base: TreeId): Promise<Build[]> {
    const named = settings.tests?.build;
    if (named) return named.length > 0 ? [{ folder: "", command: named }] : [];
    const isTest = matcherOf(settings.paths?.tests ?? DEFAULT_TEST_PATHS);
    return buildsNeeded(this.#ports.folders.tree, command, {
      ignored: () => this.#trees.ignored(),
      tests: async () => (await this.#trees.paths(base)).filter(isTest),
    });
  }

  /** A verdict holds only for files that stood still. Tests that rewrite a file get a second run, in which they should not. */
  async #judge(
    runs: TestRuns,
    command: string[],
    settings: Settings,
    base: TreeId,
  ): Promise<Partial<Verdict> & { tree?: TreeId }> {
    const trees = this.#trees;
    const { expect, since, before, checks } = this.#task;
    const isWork = matcherOf(settings.paths?.work ?? (STANDARD_PATHS.get("work") as Globs));
    const workIn = async (from: TreeId, to: TreeId): Promise<Difference[]> =>
      (await trees.diff(from, to)).filter(({ path }) => isWork(path));
    const { folders, files } = this.#ports;
    const earlier = since.some((name) => name !== BASE) || this.#task.fixes !== undefined;
    const first = earlier ? await baseAtStart(folders.tree, files.base ?? {}) : undefined;
    const move: [TreeId, TreeId] = [first ? await trees.ofCommit(first) : base, base];
    const baselineOf = async (name: string): Promise<TreeId> => {
      const id = name === BASE ? undefined : this.#ports.files.baselines[name];
      if (name !== BASE && id === undefined)
        throw new Error(`The tests are compared with those at ${name}, where the run has not been.`);
      const tree = id === undefined ? base : await withBaseEdits(trees, await trees.ofBaseline(id), move, "theirs");
      // The base's results then serve for this baseline too.
      return tree !== base && (await workIn(base, tree)).length === 0 ? base : tree;
    };
    const baselines = await Promise.all(since.map(baselineOf));
    // The base is often the last change that passed, with the deliverable that its run then wrote.
    await runs.reuseLastPass(base, async (passed) => (await workIn(passed, base)).length === 0);
    const isListedSetting = matcherOf(settings.paths?.test_settings ?? []);
    let setupFiles = new Set<string>();
    const bench: Bench = {
      trees,
      runs,
      isWork,
      isTest: matcherOf(settings.paths?.tests ?? DEFAULT_TEST_PATHS),
      isSetting: (path) =>
        setupFiles.has(path) || isRunnerSetting(path) || isListedSetting(path) || isSettingOf(command, path),
    };

    const unformatted = await this.#runCommands(runs, settings, before);
    if (unformatted) return { fault: unformatted };
    let tree = this.#ports.verifies?.tree ?? (await trees.snapshot());
    for (let isSecond = false; ; isSecond = true) {
      const edited = (await trees.diff(base, tree)).filter(({ kind }) => kind !== "added");
      setupFiles = await setupFilesAmong(
        trees,
        base,
        edited.map(({ path }) => path),
      );
      const trial: Trial = {
        ...bench,
        command,
        settings,
        tree,
        baselines,
        isAgreed: this.#isAgreed,
        isVerifying: !!this.#ports.verifies,
      };
      const seen = this.#seen();
      if (this.#task.fixes !== undefined && !seen?.tree) throw new Error("No test has been seen to fail yet.");
      const fixes = seen && {
        seen: { ...seen, tree: await withBaseEdits(trees, seen.tree as TreeId, move, "ours") },
        start: await baselineOf(this.#ports.files.baselines[START] ? START : BASE),
      };
      const verdict = expect === "pass" ? await judgePass(trial, fixes) : await judgeFailure(trial, this.#named());
      if (!verdict.fault) verdict.fault = await this.#runCommands(runs, settings, checks, tree);
      if (verdict.fault || this.#log.length === 0) return { ...verdict, tree };

      const after = await trees.snapshot();
      const changed = (await workIn(tree, after)).filter(({ kind }) => kind !== "added");
      if (changed.length === 0) {
        // What the tests themselves have left behind is no reason to run them again.
        if (
          expect === "pass" &&
          (await workIn(tree, after)).every(({ path }) => !bench.isTest(path) && !bench.isSetting(path))
        )
          runs.accept(after, verdict.run);
        return { ...verdict, tree };
      }
      const mend = "If the tests write them, have git ignore them, or leave them out of paths.work in the settings.";
      if (isSecond) return { fault: { reason: `Files changed while the tests ran: ${listed(changed)}. ${mend}` } };
      tree = after;
    }
  }

  /** Runs those of the named commands that the project has, and returns the first failure. */
  async #runCommands(
    runs: TestRuns,
    { commands = {} }: Settings,
    names: string[],
    known?: TreeId,
  ): Promise<Verdict["fault"]> {
    for (const name of names.filter((one) => Object.hasOwn(commands, one))) {
      const command = commands[name] as string[];
      if (runs.hasPassed(known ?? (await this.#trees.snapshot()), command)) continue;
      const { code, error, output } = await this.#execute(command, { cwd: this.#ports.folders.tree, env: {} });
      const reason = error ?? `The ${name} command, ${quoted(command)}, exited with code ${code}.`;
      if (code !== 0) return { reason, excerpt: failureExcerpt(output) };
      runs.notePass(known ?? (await this.#trees.snapshot()), command);
    }
    return undefined;
  }

  readonly #isAgreed: IsAgreed = async (digest) => {
    const isAgreed = await this.#ports.isAgreed(digest);
    if (isAgreed) this.#reliedOn.add(digest);
    return isAgreed;
  };

  readonly #execute: Execute = async (command, { cwd, env, timeoutMs = Infinity }) => {
    const { lost, variables } = this.#action;
    const ending = await runCommand(command, {
      cwd,
      env: { ...variables, ...env },
      timeoutMs: Math.min(timeoutMs, this.#task.timeoutMs),
      lost,
    });
    // Nothing of a run that was stopped may be kept as a result.
    lost.throwIfAborted();
    if (isInside(this.#ports.folders.tree, cwd))
      this.#log.push(`$ ${redactOutput(commandLine(command))}\n${ending.output}`);
    return ending;
  };

  /** Returns the result of the expected failure that this action is to see fixed. */
  #seen(): TestsResult | undefined {
    const { fixes } = this.#task;
    const result = fixes === undefined ? undefined : (this.#action.context[fixes] as TestsResult | undefined);
    return result?.outcome === "success" ? result : undefined;
  }

  #named(): string | undefined {
    const result = this.#task.named && evaluate(this.#task.named, { context: this.#action.context });
    return result && "value" in result && typeof result.value === "string" ? result.value.trim() : undefined;
  }
}

export const performTests = (task: TestsTask, ports: ActionPorts, trees: Trees): Promise<Attempt> =>
  withProgress("Comparing the tests with the old ones", () => new TestsAction(task, ports, trees).perform());

export const runTests = (task: TestsTask, ports: ActionPorts): Promise<Attempt> =>
  withTrees((ports.tests as TestsPorts).folders, (trees) => performTests(task, ports, trees));
