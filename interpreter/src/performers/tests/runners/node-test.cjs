// `node --test`: a reporter, and `prepare`, which starts Node again with it, since Node has read its options by now.
const { ChildProcess, spawnSync } = require("node:child_process");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { exitAs, failureOf, hasOption, isWanted, openLog, withOptions } = require("./shared.cjs");

function prepare() {
  const { execPath, execArgv, argv } = process;
  const given = [...execArgv, ...(process.env.NODE_OPTIONS ?? "").split(/\s+/)];
  // With two reporters, each needs a destination.
  const added = [
    ...(hasOption(given, "--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(hasOption(given, "--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
    `--test-reporter=${pathToFileURL(__filename)}`,
    "--test-reporter-destination=stderr",
  ];
  const options = withOptions(execArgv, /^--(watch|test-update-snapshots|test-bail)$/, added);
  exitAs(spawnSync(execPath, [...options, ...argv.slice(1)], { stdio: "inherit" }));
}

/** Node starts a process for each test file, and its API lets a reporter neither choose them nor tell them apart. */
function watchTestProcesses(skipped) {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    if (!options.envPairs?.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="))) return spawn.call(this, options);
    const file = path.resolve(options.args.at(-1));
    const idle = process.platform === "win32" ? [process.execPath, "-e", "0"] : ["/bin/sh", "-c", ":"];
    if (!isWanted(file)) skipped.add(file);
    const result = spawn.call(this, isWanted(file) ? options : { ...options, file: idle[0], args: idle });
    // A test's event names the file that called `test()`, which may be a helper. Output names the file that was
    // started, so a blank line marks where its events begin.
    this.stdout?.unshift(Buffer.from("\n"));
    return result;
  };
}

/** Returns the entries for a test or suite that has ended, with those of the tests inside it. */
function entriesOf({ name, skip, todo, details }, file, inner) {
  const { error, type } = details;
  const isSkipped = [skip, todo].some((mark) => mark !== undefined && mark !== false);
  const hasOwnFailure = error && error.failureType !== "subtestsFailed" && !isSkipped;
  const failure = hasOwnFailure ? failureOf(error.cause ?? error) : undefined;
  const tests = inner.map((test) => (test.name === undefined ? test : { ...test, name: `${name} > ${test.name}` }));
  if (type !== "suite")
    return [{ file, name, status: failure ? "failed" : isSkipped ? "skipped" : "passed", failure }, ...tests];
  if (!failure) return tests;
  // The suite's body or a hook threw, which fails the tests that it has.
  if (tests.length === 0) return [{ file, status: "failed", failure }];
  return tests.map((test) => (test.status === "skipped" ? test : { ...test, status: "failed", failure }));
}

async function* report(events) {
  const log = openLog("node");
  /** Tests end before their parent does. These wait for it, by depth. */
  let waiting = [];
  let [started, stderr, hasTests] = [undefined, "", false];
  for await (const { type, data } of events) {
    if (type === "test:stdout" && path.resolve(data.file) !== started)
      [started, stderr, hasTests, waiting] = [path.resolve(data.file), "", false, []];
    if (type === "test:stderr") stderr = (stderr + data.message).slice(-20_000);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { name, nesting, details } = data;
    const file = started ?? data.file;
    if (nesting === 0 && path.resolve(name) === data.file) {
      const kind = /AssertionError/.test(stderr) ? "assertion" : hasTests ? "error" : "load";
      const failure = details.error && { kind, message: stderr || details.error.message };
      if (!skipped.has(data.file)) log({ test: { file: data.file, status: failure ? "failed" : "passed", failure } });
      continue;
    }
    hasTests = true;
    const entries = entriesOf(data, file, waiting.splice(nesting + 1).flat());
    if (nesting === 0) for (const test of entries) log({ test });
    else waiting[nesting] = [...(waiting[nesting] ?? []), ...entries];
  }
  log({ isComplete: true });
  yield "";
}

const skipped = new Set();
// This changes nothing in the first process, which starts the second with `spawnSync`.
watchTestProcesses(skipped);
module.exports = Object.assign(report, { prepare });
