// Stands in for `cargo`. Under `cargo test` it reads the compiler's JSON, and the test harness's text, whose JSON
// form needs a nightly compiler.
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { createInterface } = require("node:readline");
const { exitAs, hasOption, only, openLog, restoreEnvironment } = require("./shared.cjs");

const [program, ...given] = process.argv.slice(2);
const testAt = given.findIndex((arg) => !/^[-+]/.test(arg));
if (!["test", "t"].includes(given[testAt])) exitAs(spawnSync(program, given, { stdio: "inherit" }));
restoreEnvironment();
const log = openLog("cargo");

/** Returns the arguments without those that change the form of the output, or stop at the first failure. */
function plain(args) {
  const valued = /^--(message-format|format|color)(=|$)/;
  const isValue = (at) => valued.test(args[at - 1] ?? "") && !args[at - 1].includes("=");
  const flag = /^(-q|-v+|--(quiet|verbose|no-?capture|show-output|(no-)?fail-fast))$/;
  return args.filter((arg, at) => !valued.test(arg) && !isValue(at) && !flag.test(arg));
}

const manifest = given.flatMap((arg, at) =>
  arg === "--manifest-path" ? [arg, given[at + 1]] : arg.startsWith("--manifest-path=") ? arg : [],
);
const described = spawnSync(program, ["metadata", "--no-deps", "--format-version=1", ...manifest], {
  encoding: "utf8",
  maxBuffer: Infinity,
});
const { packages = [], workspace_root: root = process.cwd() } =
  described.status === 0 ? JSON.parse(described.stdout) : {};
const targets = packages.flatMap((one) =>
  one.targets.map((target) => ({ ...target, folder: path.dirname(one.manifest_path) })),
);

/** Cargo can select a file only if it is a test target of its own. */
function selection() {
  const selects = given.some((arg) =>
    /^(-p|--(lib|bins?|tests?|doc|examples?|benche?s?|all-targets|package|exclude)(=|$))/.test(arg),
  );
  const takesAll = packages.length === 1 || hasOption(given, "--workspace") || hasOption(given, "--all");
  if (!only || selects || !takesAll) return [];
  const chosen = only.map((file) => targets.find((target) => target.src_path === file && target.kind[0] === "test"));
  return chosen.every((target) => target?.test && !target["required-features"])
    ? chosen.map(({ name }) => `--test=${name}`)
    : [];
}

/** Returns the file of a test's module: the deepest one on its path that has a file of its own. */
function fileOf(source, name) {
  const modules = name.split("::").slice(0, -1);
  const candidates = modules.flatMap((_, at) => {
    const stem = path.join(path.dirname(source), ...modules.slice(0, at + 1));
    return [`${stem}.rs`, path.join(stem, "mod.rs")];
  });
  return candidates.findLast((file) => fs.existsSync(file)) ?? source;
}

const sources = new Map();
const compileErrors = new Map();
/** One for each test program that ran. */
const programs = [];

function takeMessage({ reason, executable, target, message }) {
  if (executable) sources.set(path.basename(executable), target.src_path);
  if (reason !== "compiler-message") return;
  process.stderr.write(message.rendered);
  if (message.level !== "error") return;
  const failure = compileErrors.get(target.src_path) ?? { kind: "load", message: "", files: [] };
  const outermost = (span) => (span.expansion ? outermost(span.expansion.span) : span);
  failure.message += message.rendered;
  failure.files.push(
    ...message.spans.filter((span) => span.is_primary).map((span) => path.resolve(root, outermost(span).file_name)),
  );
  compileErrors.set(target.src_path, failure);
}

function takeLine(line) {
  const [, executable, crate] = /^ +(?:Running .*?([^\\/( ]+?)\)?|Doc-tests (\S+))$/.exec(line) ?? [];
  const library = targets.find(
    ({ name, doctest }) => doctest && name.replaceAll("-", "_") === crate?.replaceAll("-", "_"),
  );
  const source = library?.src_path ?? sources.get(executable);
  if (source) return programs.push({ source, library, tests: new Map(), depth: 0, output: "" });
  const current = programs.at(-1);
  if (!current) return;
  current.output = `${current.output}${line}\n`.slice(-4000);
  // A harness that a test starts prints between these two lines of its own.
  if (/(^|\.\.\. )running \d+ tests?$/.test(line) && !current.failing)
    [current.depth, current.hasHarness] = [current.depth + 1, true];
  if (line.startsWith("test result: ") && !current.failing) current.depth--;
  if (/^error: (doc)?test failed/.test(line)) current.hasFailed = true;
  const [, name, rest] = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (.*)$/.exec(line) ?? [];
  if (name && !current.failing && current.depth - Number(/^running \d+ tests?$/.test(rest)) === 1) {
    current.open = { output: "" };
    current.tests.set(name, current.open);
  }
  // What a test's child process prints can come between the test's name and its verdict.
  const verdict = current.depth === 1 && /(?:^|\.\.\. )(ok|FAILED|ignored)(,.*)?$/.exec(line)?.[1];
  if (verdict && current.open) [current.open.verdict, current.open] = [verdict, undefined];
  const heading = current.tests.get(/^---- (.+) stdout ----$/.exec(line)?.[1]);
  if (heading || line === "failures:") current.failing = heading;
  else if (current.failing) current.failing.output += `${line}\n`;
}

function failureOf(message) {
  if (/Couldn't compile the test/.test(message)) return { kind: "load", message };
  return {
    kind:
      /^assertion|did not panic/m.test(message) || /\bnote: test did not panic/.test(message) ? "assertion" : "error",
    message,
  };
}

function logProgram({ source, library, tests, hasHarness, hasFailed, output }) {
  // A doctest is named by its item. Those of one item are told apart by their order, and not by their lines.
  const inOrder = [...tests].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  for (const [id, test] of inOrder) {
    const [, written, item] = (library && /^(.+?) - (.*?) ?\(line \d+\)$/.exec(id)) || [];
    const file = written
      ? [root, library.folder].map((folder) => path.resolve(folder, written)).find(fs.existsSync)
      : fileOf(source, id);
    const status = { ok: "passed", ignored: "skipped" }[test.verdict] ?? "failed";
    const failure = status === "failed" ? failureOf(test.output || output) : undefined;
    log({ test: { file: file ?? source, name: written ? `doctest ${item}`.trim() : id, status, failure } });
  }
  const isExplained = inOrder.some(([, { verdict }]) => verdict !== "ok" && verdict !== "ignored");
  if (hasFailed && !isExplained) log({ test: { file: source, status: "failed", failure: failureOf(output) } });
  else if (!hasHarness && !library) log({ test: { file: source, status: "passed" } });
}

function finish(status, signal) {
  for (const [file, failure] of compileErrors) log({ test: { file, status: "failed", failure } });
  programs.forEach(logProgram);
  log({ isComplete: (status === 0 || programs.length > 0) && programs.every(({ depth }) => depth === 0) });
  process.stdout.write("", () => exitAs({ status, signal }));
}

const added = ["--no-fail-fast", "--message-format=json", "--color=never", ...selection()];
const args = [...plain(given.slice(0, testAt)), "test", ...added, ...plain(given.slice(testAt + 1))];
const env = { ...process.env, CARGO_TERM_QUIET: "false", CARGO_TERM_VERBOSE: "false", RUST_TEST_NOCAPTURE: "0" };
// Cargo names each program on stderr, and its tests follow on stdout. One pipe keeps them in order.
const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", program, ...args], {
  env,
  stdio: ["inherit", "pipe", "inherit"],
});
createInterface(child.stdout).on("line", (line) => {
  if (programs.length === 0 && line.startsWith('{"reason":')) return takeMessage(JSON.parse(line));
  console.log(line);
  takeLine(line);
});
child.on("close", finish);
