// Jest: a reporter, and `prepare`, which names it on the command line.
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");
const { changeOptions, hasOption, isWanted, only, openLog, restoreOptions } = require("./shared.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

function failureOf(text, otherwise) {
  const message = stripVTControlCharacters(text);
  const isAssertion = /^\s*(\w*Error: )?(expect[.(]|assert[.(])|AssertionError/m.test(message);
  return { kind: isAssertion ? "assertion" : otherwise, message };
}

module.exports = class Reporter {
  static prepare() {
    const args = process.argv.slice(2);
    const narrows = only && !hasOption(args, "--filter");
    const added = [
      ...(hasOption(args, "--reporters") ? [] : ["--reporters=default"]),
      `--reporters=${__filename}`,
      ...(narrows ? [`--filter=${path.join(__dirname, "jest-filter.cjs")}`, "--passWithNoTests"] : []),
      "--ci",
      "--bail=0",
    ];
    const unwanted = /^(-u|-b|--(bail|ci|no-ci|update-?snapshot|watch|watch-?all))(=|$)/i;
    changeOptions(unwanted, added);
  }

  /** Jest 30 takes paths, and earlier versions take objects. Each ignores the other form. */
  static filter = (files) => ({ filtered: files.filter(isWanted).flatMap((test) => [test, { test }]) });

  constructor() {
    restoreOptions();
    this.log = openLog("jest");
  }

  onTestResult({ context }, { testFilePath: file, testResults, testExecError, failureMessage }) {
    const project = context.config.displayName?.name;
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const name = [...(project ? [project] : []), ...ancestorTitles, title].join(" > ");
      const failure = status === "failed" ? failureOf(failureMessages.join("\n"), "error") : undefined;
      this.log({ test: { file, name, status: STATUSES[status] ?? "skipped", failure } });
    }
    if (!testExecError) return;
    const failure = failureOf(failureMessage ?? testExecError.message, testResults.length > 0 ? "error" : "load");
    this.log({ test: { file, status: "failed", failure } });
  }

  onRunComplete(_contexts, { runExecError, wasInterrupted }) {
    this.log({ isComplete: !wasInterrupted, isUnexplained: Boolean(runExecError) });
  }
};
