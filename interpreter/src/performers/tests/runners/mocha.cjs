// Mocha takes one reporter, which stays the project's. `prepare` has Mocha require a file that calls `attach`.
const fs = require("node:fs");
const path = require("node:path");
const { changeOptions, failureOf, isWanted, openLog, restoreOptions } = require("./shared.cjs");

function prepare() {
  const added = ["--require", path.join(__dirname, "mocha-attach.cjs"), "--no-bail", "--watch=false"];
  changeOptions(/^(-b|-w|--bail|--watch)(=|$)/, added);
}

const testsIn = (suite) => [...(suite.tests ?? []), ...(suite.suites ?? []).flatMap(testsIn)];

function turnBailOff(suite) {
  suite.bail(false);
  suite.suites.forEach(turnBailOff);
}

/** Logs what a runner finds. A failing hook fails the tests of its suite that it kept from running, or else all. */
function listen(runner, log) {
  const outcomes = new Map();
  const set = (test, status, error) =>
    outcomes.set(test, {
      file: test.file,
      name: test.titlePath().join(" > "),
      status,
      failure: status === "failed" ? failureOf(error) : undefined,
    });
  let isUnexplained = false;
  runner.on("pass", (test) => set(test, "passed"));
  runner.on("pending", (test) => set(test, "skipped"));
  runner.on("fail", (runnable, error) => {
    if (runnable.type === "test" && runnable.file) return set(runnable, "failed", error);
    const all = runnable.type === "hook" ? testsIn(runnable.parent) : [];
    const unrun = all.filter((test) => !outcomes.has(test));
    for (const test of unrun.length > 0 ? unrun : all) set(test, "failed", error);
    isUnexplained ||= all.length === 0;
  });
  let isComplete = false;
  runner.once("end", () => (isComplete = true));
  // A test can still fail after the end, and one that ends the process leaves no end.
  process.once("exit", () => {
    for (const test of outcomes.values()) log({ test });
    log({ isComplete, isUnexplained });
  });
}

function attach() {
  if (process.env.MOCHA_WORKER_ID !== undefined) return;
  const exported = require(fs.realpathSync(process.argv[1]).replace(/^(.*[\\/]mocha)[\\/](bin|lib)[\\/].*$/, "$1"));
  const { prototype } = exported.default ?? exported;
  const { loadFilesAsync, run } = prototype;
  restoreOptions();
  const log = openLog("mocha");
  let unloaded = 0;

  // Mocha would give up at the first file that cannot load. Unwanted files load too, since they may hold root hooks.
  prototype.loadFilesAsync = async function (...args) {
    const { files, suite } = this;
    const count = () => suite.tests.length + suite.suites.length;
    for (const name of files) {
      const [file, before] = [path.resolve(name), count()];
      this.files = [name];
      try {
        await loadFilesAsync.apply(this, args);
        if (count() === before && isWanted(file)) log({ test: { file, status: "passed" } });
      } catch (error) {
        if (!isWanted(file)) continue;
        console.error(error);
        unloaded++;
        const failure = failureOf(error, error?.name === "AssertionError" ? "assertion" : "load");
        log({ test: { file, status: "failed", failure } });
      }
    }
    this.files = files;
  };

  prototype.run = function (done) {
    const isKept = ({ file }) => !file || isWanted(path.resolve(file));
    if (this.options.parallel) this.files = this.files.filter((file) => isKept({ file }));
    this.suite.suites = this.suite.suites.filter(isKept);
    this.suite.tests = this.suite.tests.filter(isKept);
    turnBailOff(this.suite);
    const runner = run.call(this, (failures) => done?.(failures + unloaded));
    listen(runner, log);
    return runner;
  };
}

module.exports = { attach, prepare };
