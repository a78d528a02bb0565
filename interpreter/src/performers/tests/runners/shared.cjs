// What the files in this folder share. They run inside the project's own processes, from a temporary folder that
// hooks.ts fills, so they import nothing but Node and each other.
const fs = require("node:fs");
const path = require("node:path");

/** `only` is a list of absolute paths, or null for all files. `nodeOption` is what was added to NODE_OPTIONS. */
const { only, nodeOption } = require("./run.json");

/** The folder of the stand-ins for `node`, `go` and `cargo`. */
const BIN = path.join(__dirname, "bin");

const isWanted = (file) => only === null || only.includes(file);

/** Opens the log of one start of a runner, and returns what adds an entry to it. results.ts describes the entries. */
function openLog(runner) {
  const file = path.join(__dirname, "logs", `${Date.now()}-${process.pid}.jsonl`);
  const log = (entry) => fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
  log({ runner, cwd: process.cwd() });
  return log;
}

/** Takes our additions out of the environment, so that a runner that a test starts is neither counted nor changed. */
function restoreEnvironment() {
  const { env } = process;
  const without = (list = "") => list.split(path.delimiter).filter((entry) => entry !== BIN && entry !== __dirname);
  const restored = {
    PATH: without(env.PATH).join(path.delimiter),
    PYTHONPATH: without(env.PYTHONPATH).join(path.delimiter),
    NODE_OPTIONS: env.NODE_OPTIONS?.replaceAll(nodeOption, "").trim(),
    PYTEST_ADDOPTS: env.RSA_PYTEST_OPTIONS
      ? env.PYTEST_ADDOPTS?.replace(env.RSA_PYTEST_OPTIONS, "")
      : env.PYTEST_ADDOPTS,
    RSA_PYTEST_OPTIONS: undefined,
  };
  for (const [name, value] of Object.entries(restored)) {
    if (value) env[name] = value;
    else delete env[name];
  }
}

/** Returns the arguments without the options that `unwanted` matches, and with `added` after the other options. */
function withOptions(args, unwanted, added) {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  // Such an option may have its value in the next argument.
  const isValue = (arg, at) => /^(\d+|true|false|all|new|none)$/.test(arg) && unwanted.test(args[at - 1] ?? "");
  const kept = args.slice(0, end).filter((arg, at) => !unwanted.test(arg) && !isValue(arg, at));
  return [...kept, ...added, ...args.slice(end)];
}

const given = [...process.argv];

/** Changes the options that this process's runner is about to read. */
function changeOptions(unwanted, added) {
  process.argv.splice(2, Infinity, ...withOptions(process.argv.slice(2), unwanted, added));
}

/** Undoes `changeOptions` once the runner has read them, since a test in this process may parse them too. */
function restoreOptions() {
  process.argv.splice(0, Infinity, ...given);
}

const hasOption = (args, name) => args.some((arg) => arg === name || arg.startsWith(`${name}=`));

/** Describes what a JavaScript test threw. */
function failureOf(error, kind) {
  const isAssertion = /assert/i.test(`${error?.name} ${error?.code}`) || /^Snapshot .* mismatched/.test(error?.message);
  const heading = error?.message ? `${error.name ?? "Error"}: ${error.message}` : String(error);
  const stack = String(error?.stack ?? "");
  const message = stack.includes(error?.message) ? stack : `${heading}\n${stack}`;
  return { kind: kind ?? (isAssertion ? "assertion" : "error"), message };
}

/** Ends this process as a child of it ended. */
function exitAs({ status, signal, error }) {
  if (error) console.error(error.message);
  if (signal) process.kill(process.pid, signal);
  process.exit(status ?? 127);
}

module.exports = {
  BIN,
  changeOptions,
  restoreOptions,
  exitAs,
  failureOf,
  hasOption,
  isWanted,
  only,
  openLog,
  restoreEnvironment,
  withOptions,
};
