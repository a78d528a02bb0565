import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { commandLine } from "@rsa/compiler/machine";
import { messageOf } from "@rsa/schemas";
import type { Build } from "./builds.ts";
import { installHooks, readLogs } from "./hooks.ts";
import { readReports, stampReports } from "./reports.ts";
import { type Execute, type RunnerLog, resultsOf, type SuiteRun } from "./results.ts";
import { type Step, stepsOf } from "./scripts.ts";
import { withTemporaryFolder } from "./temporary.ts";

export interface SuiteOptions {
  root: string;
  command: string[];
  /** A path or glob of JUnit XML or TAP. With it, results come from there alone, and no runner is changed. */
  report?: string;
  /** What has to run first. */
  builds?: Build[];
  /** The test files that matter. Others may run too. */
  only?: string[];
  /** Variables to add, such as those of a scratch copy. Ours are built on them, so `execute` must not set them again. */
  env?: NodeJS.ProcessEnv;
  execute: Execute;
}

/** No watch mode, no written snapshot, no result from a cache, and no link to a runner around us. */
const UNATTENDED: NodeJS.ProcessEnv = {
  CI: "true",
  UPDATE_SNAPSHOT: undefined,
  INSTA_UPDATE: "no",
  TURBO_FORCE: "true",
  NX_SKIP_NX_CACHE: "true",
  // Python would take its bytecode for that of a file of the same size that is written in the same second.
  PYTHONDONTWRITEBYTECODE: "1",
  NODE_TEST_CONTEXT: undefined,
  MOCHA_WORKER_ID: undefined,
};

const hasFailure = (log: RunnerLog): boolean => log.tests.some(({ status }) => status === "failed");

/** Whether a runner's failure may have kept a later step from running. It may, where the scripts do not show its step. */
function blocksMore(log: RunnerLog, logs: RunnerLog[], steps: Step[]): boolean {
  const named = steps.filter(({ program, isRunner }) => isRunner && program === log.runner);
  const here = named.filter(({ cwd }) => cwd === log.cwd);
  const turn = logs.filter(({ runner, cwd }) => runner === log.runner && cwd === log.cwd).indexOf(log);
  return here[turn]?.blocksMore ?? (named.length === 0 || named.some((step) => step.blocksMore));
}

type Ending = Awaited<ReturnType<Execute>>;

function runOf({ code, error, output }: Ending, logs: RunnerLog[], root: string, expected: string[]): SuiteRun {
  const seen = logs.map(({ runner }) => runner);
  const isExplained = logs.some(hasFailure) && !logs.some((log) => log.isUnexplained);
  return {
    runners: [...new Set(seen.length > 0 ? seen : expected)],
    tests: resultsOf(logs, root),
    exitCode: code,
    ...(error !== undefined && { error }),
    output,
    unexplained: code !== 0 && (code === null || !isExplained),
    mayHaveStoppedEarly: logs.some((log) => !log.isComplete) || (code !== 0 && (code === null || !isExplained)),
  };
}

async function runWithReport({ root, command, execute, env }: SuiteOptions, report: string): Promise<SuiteRun> {
  const before = stampReports(root, report);
  const ending = await execute(command, { cwd: root, env: { ...env, ...UNATTENDED } });
  const expected = [/\.tap$/.test(report) ? "tap" : "junit"];
  try {
    return runOf(ending, readReports(root, report, before), root, expected);
  } catch (cause) {
    return runOf({ ...ending, error: ending.error ?? messageOf(cause) }, [], root, expected);
  }
}

function runWithHooks({ root, command, only, execute, env }: SuiteOptions): Promise<SuiteRun> {
  return withTemporaryFolder(async (folder) => {
    const steps = stepsOf(command, root);
    const named = steps.filter(({ isRunner }) => isRunner);
    const hooked = installHooks(folder, { root, command, only, env: { ...process.env, ...env } });
    const ending = await execute(hooked.command, {
      cwd: root,
      env: { ...env, ...UNATTENDED, ...hooked.env },
    });
    const logs = readLogs(folder, named.find(({ program }) => program === "pytest")?.cwd ?? root);
    const run = runOf(
      ending,
      logs,
      root,
      named.map(({ program }) => program),
    );
    run.mayHaveStoppedEarly ||=
      ending.code !== 0 && logs.some((log) => hasFailure(log) && blocksMore(log, logs, steps));
    return run;
  });
}

/** A plain `pytest` means the one in the project's virtual environment, even if nobody has activated that. */
function withVirtualEnvironment({ root, command, env }: SuiteOptions): NodeJS.ProcessEnv | undefined {
  const { PATH, VIRTUAL_ENV } = { ...process.env, ...env };
  const bin = [".venv", "venv", ".pixi/envs/default"]
    .map((name) => join(root, name, "bin"))
    .find((path) => existsSync(join(path, "pytest")));
  return command[0] === "pytest" && bin && !VIRTUAL_ENV ? { ...env, PATH: bin + delimiter + PATH } : env;
}

/** Runs the builds, and returns the first that fails. One whose folder this tree lacks is left out. */
async function failedBuild({ root, builds = [], env, execute }: SuiteOptions): Promise<SuiteRun["failedBuild"]> {
  for (const { folder, command } of builds.filter((one) => existsSync(join(root, one.folder)))) {
    const ending = await execute(command, { cwd: join(root, folder), env: { ...env, ...UNATTENDED } });
    const reason = `\`${commandLine(command)}\` failed${folder && ` in ${folder}`}, so the tests ran on an older build. Mend the build, or change tests.build in ${SETTINGS_FILE}.`;
    if (ending.code !== 0) return { reason, output: ending.output };
  }
  return undefined;
}

/** Runs a project's test command, and reads the result of each test. */
export async function runSuite(given: SuiteOptions): Promise<SuiteRun> {
  const options = { ...given, root: realpathSync(given.root), env: withVirtualEnvironment(given) };
  const build = await failedBuild(options);
  // A test that is written first may break the build too, and must still be seen to fail.
  const run = await runTests(options);
  return build ? { ...run, failedBuild: build } : run;
}

async function runTests(options: SuiteOptions): Promise<SuiteRun> {
  if (options.report !== undefined) return runWithReport(options, options.report);
  const run = await runWithHooks(options);
  // A runner may know the wanted files by other names, as when they are compiled first.
  const hasMissed = options.only && run.runners.length > 0 && run.tests.length === 0 && run.error === undefined;
  return hasMissed ? runWithHooks({ ...options, only: undefined }) : run;
}
