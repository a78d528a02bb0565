// Vitest: a reporter, and `prepare`, which names it on the command line.
const path = require("node:path");
const { changeOptions, failureOf, hasOption, isWanted, only, openLog, restoreOptions } = require("./shared.cjs");

function* testsOf(task, file, names, inherited) {
  const error = task.result?.errors?.[0];
  if (task.tasks) {
    // A suite's own error is that of a hook, which fails the tests that it has.
    for (const inner of task.tasks) yield* testsOf(inner, file, [...names, inner.name], error ?? inherited);
    return;
  }
  const cause = error ?? (["skip", "todo"].includes(task.mode) && !inherited ? undefined : inherited);
  const state = task.result?.state;
  const status = state === "fail" || inherited ? "failed" : state === "pass" ? "passed" : "skipped";
  yield { file, name: names.join(" > "), status, failure: status === "failed" ? failureOf(cause) : undefined };
}

/** Filters on the command line would add to the script's own, so this narrows what a project has found. */
function narrow(project) {
  const glob = project.globTestFiles?.bind(project);
  const wanted = (files) => files.filter((file) => isWanted(path.resolve(file)));
  project.globTestFiles = async (...args) => {
    const found = await glob(...args);
    if (Array.isArray(found)) return wanted(found);
    return { ...found, testFiles: wanted(found.testFiles), typecheckTestFiles: wanted(found.typecheckTestFiles) };
  };
}

module.exports = class Reporter {
  static prepare() {
    const args = process.argv.slice(2);
    if (["bench", "list", "init"].includes(args[0])) return;
    const added = [
      ...(hasOption(args, "--reporter") ? [] : ["--reporter=default"]),
      `--reporter=${path.join(__dirname, "vitest.mjs")}`,
    ];
    const unwanted = /^(-u|-w|--(bail|update|watch|run))(=|$)/;
    changeOptions(unwanted, [...added, "--run"]);
  }

  onInit(vitest) {
    restoreOptions();
    this.vitest = vitest;
    this.log = openLog("vitest");
    for (const { config } of [vitest, ...vitest.projects]) {
      config.bail = 0;
      config.snapshotOptions.updateSnapshot = "none";
      if (only) config.passWithNoTests = true;
    }
    if (only) vitest.projects.forEach(narrow);
  }

  onTestRunEnd() {
    const { log, vitest } = this;
    this.log = undefined;
    if (!log) return;
    for (const task of vitest.state.getFiles()) {
      const tests = [...testsOf(task, task.filepath, task.projectName ? [task.projectName] : [])];
      const error = task.result?.errors?.[0];
      for (const test of tests) log({ test });
      if (tests.length > 0) continue;
      const failure = error && failureOf(error, error.name === "AssertionError" ? "assertion" : "load");
      log({ test: { file: task.filepath, status: failure ? "failed" : "passed", failure } });
    }
    const isUnexplained =
      vitest.state.getUnhandledErrors().length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors;
    log({ isComplete: true, isUnexplained });
  }

  /** Vitest 2 and earlier call this one. */
  onFinished() {
    this.onTestRunEnd();
  }
};
