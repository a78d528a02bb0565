// Stands in for `go`. It runs `go test` with -json, logs the results, and prints the text that they hold.
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { createInterface } = require("node:readline");
const { exitAs, hasOption, only, openLog, restoreEnvironment } = require("./shared.cjs");

const [program, ...given] = process.argv.slice(2);
const testAt = given[0] === "-C" ? 2 : 0;
if (given[testAt] !== "test") exitAs(spawnSync(program, given, { stdio: "inherit" }));
if (testAt > 0) process.chdir(given[1]);
restoreEnvironment();
const log = openLog("go");

const namesIn = (file) =>
  [...fs.readFileSync(file, "utf8").matchAll(/^func\s+((?:Test|Example|Fuzz)[^\s(]*)\s*\(/gm)].map(([, name]) => name);
const testFilesIn = (folder) =>
  fs.readdirSync(folder).flatMap((name) => (name.endsWith("_test.go") ? path.join(folder, name) : []));

/** Maps the import path of each package that the patterns name to its folder. */
function foldersOf(patterns) {
  const tags = given.flatMap((arg, at) =>
    /^--?tags=/.test(arg) ? arg : /^--?tags$/.test(arg) ? [arg, given[at + 1]] : [],
  );
  const args = ["list", "-e", "-find", ...tags, "-f", "{{.ImportPath}}\t{{.Dir}}", ...patterns];
  const lines = spawnSync(program, args, { encoding: "utf8", maxBuffer: Infinity }).stdout ?? "";
  return new Map(lines.split("\n").flatMap((line) => (/\t./.test(line) ? [line.split("\t")] : [])));
}

/** Returns the arguments for the wanted files alone, or undefined if this command runs none of them. */
function narrowed(args) {
  if (!only || hasOption(args, "-run") || args.includes("-args")) return args;
  const files = only.filter((file) => file.endsWith("_test.go") && fs.existsSync(file));
  const run = `-run=^(${files.flatMap(namesIn).join("|")})$`;
  const isPattern = (arg, at) => arg.endsWith("...") && !arg.startsWith("-") && !/^--?coverpkg$/.test(args[at - 1]);
  if (!args.some(isPattern)) return [run, ...args];
  const packages = [...foldersOf(args.filter(isPattern))]
    .filter(([, folder]) => files.some((file) => path.dirname(file) === folder))
    .map(([name]) => name);
  const first = args.findIndex(isPattern);
  const others = args.filter((arg, at) => !isPattern(arg, at));
  if (packages.length === 0 && !others.some((arg) => /^\.(\/|$)/.test(arg))) return undefined;
  return [run, ...others.toSpliced(first, 0, ...packages)];
}

/** For each package: how it ended, what it printed, and the same of each of its tests. */
const packages = new Map();
let compilerOutput = "";

function take({ Action, Package, Test, Output = "" }) {
  if (Action === "build-output") compilerOutput += Output;
  if (!Package) return;
  if (!packages.has(Package)) packages.set(Package, { output: "", tests: new Map() });
  const { tests } = packages.get(Package);
  if (Test && !tests.has(Test)) tests.set(Test, { output: "" });
  const subject = Test ? tests.get(Test) : packages.get(Package);
  if (!/^\s*(=== |--- )/.test(Output) && subject.output.length < 20_000) subject.output += Output;
  if (["pass", "fail", "skip"].includes(Action) && subject.end !== "fail") subject.end = Action;
}

const placesIn = (text) => [...text.matchAll(/^(?:\s*|.*: )(\S+\.go):\d+/gm)].map(([, file]) => path.resolve(file));
const wholeFile = (file, failure) => log({ test: { file, status: "failed", failure } });

/** Logs a package's tests, and returns whether all of them had their turn. */
function logPackage(name, { end, output, tests }, folder) {
  const files = testFilesIn(folder);
  if (/\[(build|setup) failed\]/.test(output)) {
    const own = compilerOutput.split(/^(?=# )/m).filter((part) => [name, `${name}_test`].includes(part.split(/\s/)[1]));
    const message = own.join("") || compilerOutput;
    for (const file of files) wholeFile(file, { kind: "load", message, files: placesIn(message) });
    return true;
  }
  const homes = new Map(files.flatMap((file) => namesIn(file).map((test) => [test, file])));
  const failed = [...tests].filter(([, test]) => (test.end ?? "fail") === "fail").map(([name]) => name);
  let hasCrashed = false;
  for (const [name, test] of tests) {
    if (name.startsWith("Benchmark")) continue;
    // A test that fails only through a subtest has no failure of its own.
    const hasFailed =
      failed.includes(name) && (test.output !== "" || !failed.some((other) => other.startsWith(`${name}/`)));
    const isCrash = hasFailed && (!test.end || /^panic: /m.test(test.output));
    hasCrashed ||= isCrash;
    const failure = hasFailed ? { kind: isCrash ? "error" : "assertion", message: test.output || output } : undefined;
    const status = failure ? "failed" : test.end === "skip" ? "skipped" : "passed";
    log({ test: { file: homes.get(name.split("/")[0]) ?? folder, name, status, failure } });
  }
  if (end === "pass" || end === "skip" || failed.length > 0) return !hasCrashed;
  if (tests.size > 0) log({ isUnexplained: true });
  else for (const file of files) wholeFile(file, { kind: "load", message: output });
  return tests.size === 0;
}

function finish(status, signal) {
  const folders = foldersOf([...packages.keys()]);
  const named = path.resolve(path.dirname(given.find((arg) => arg.endsWith(".go")) ?? "."));
  const complete = [...packages].map(([name, found]) => logPackage(name, found, folders.get(name) ?? named));
  // A package without tests that does not compile has no test file to blame.
  for (const file of new Set(status === 0 ? [] : placesIn(compilerOutput)))
    if (fs.existsSync(file) && testFilesIn(path.dirname(file)).length === 0)
      wholeFile(file, { kind: "load", message: compilerOutput, files: [file] });
  log({ isComplete: complete.every(Boolean) && (status === 0 || packages.size > 0) });
  process.stdout.write("", () => exitAs({ status, signal }));
}

const wantsJson = hasOption(given, "-json");
const args = narrowed(given.slice(testAt + 1).filter((arg) => !/^--?((test\.)?failfast|json)(=|$)/.test(arg)));
if (!args) {
  log({ isComplete: true });
  process.exit(0);
}
const child = spawn(program, ["test", "-json", "-failfast=false", ...args], { stdio: ["inherit", "pipe", "pipe"] });
child.stderr.setEncoding("utf8").on("data", (text) => {
  compilerOutput += text;
  process.stderr.write(text);
});
createInterface(child.stdout).on("line", (line) => {
  // Before Go 1.24, the line for a package that does not compile is plain text.
  const event = line.startsWith('{"')
    ? JSON.parse(line)
    : { Package: /^FAIL\t(\S+)/.exec(line)?.[1], Output: `${line}\n` };
  take(event);
  if (wantsJson) console.log(line);
  else if (event.Output && !/^\s*(=== |--- PASS)/.test(event.Output)) process.stdout.write(event.Output);
});
child.on("close", finish);
