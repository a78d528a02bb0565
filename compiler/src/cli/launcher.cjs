#!/usr/bin/env node
// The files in dist/bin are copies of this file. It loads the command's chunks with V8's code cache, since
// compiling them is much of a short command's time, and Node 20 has no such cache of its own.
const fs = require("node:fs");
const { basename, dirname, join, sep } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const COMMAND = basename(__filename, ".js");
const CHUNKS = join(__dirname, "../commands");
const CHUNKS_URL = pathToFileURL(CHUNKS).href;
// Inside the package, so that only those who can change its code can change the cache.
const CACHE = join(__dirname, "../../node_modules/.cache/rsa-statecharts", `${process.version}-${process.arch}`);

// An entry has only the functions that have run. So each of the calls that come most often has its own.
const FREQUENT = ["emit", "state", "hook", "validate"];
const isFrequent = FREQUENT.includes(process.argv[2]) && !process.argv.includes("--help");
const entryOf = (name) => `${CACHE}${sep}${name}.${isFrequent ? process.argv[2] : COMMAND}`;
// The call that made an entry may have run little of the code, so now and then a call adds what it ran.
const isLearning = Math.random() < 1 / 32;
const WORTHWHILE_GROWTH = 1.05;

// A check is over before most of what V8 11 optimises has repaid the effort, and before its heap has grown to size.
// Nor is it worth other threads' time to shorten its pauses.
// Node's own modules lose their code cache once a flag is set, so the slow ones are loaded first.
const CHECK_FLAGS =
  "--interrupt-budget=1000000 --semi-space-growth-factor=16 --min-semi-space-size=16 --initial-old-space-size=64 " +
  "--no-incremental-marking --no-parallel-scavenge";
const isCheck = COMMAND === "rsa-compile" || process.argv[2] === "validate";
if (isCheck && process.versions.v8.startsWith("11.")) {
  for (const name of ["crypto", "module", "net", "os", "worker_threads"]) require(`node:${name}`);
  require("node:v8").setFlagsFromString(CHECK_FLAGS);
}

const importPackage = (id) => import(id);
const loaded = new Map();
const unsaved = [];

/** Each call overwrites the last one's result. Fresh memory for each file would cost more than the reading. */
function reader(before = "", after = "") {
  let room = Buffer.allocUnsafeSlow(2 ** 20);
  return (path) => {
    const file = fs.openSync(path);
    try {
      const size = before.length + fs.fstatSync(file).size + after.length;
      if (size > room.length) room = Buffer.allocUnsafeSlow(size);
      const end = room.write(before) + fs.readSync(file, room, before.length, room.length - before.length);
      return room.subarray(0, end + room.write(after, end));
    } finally {
      fs.closeSync(file);
    }
  };
}
const readEntry = reader();
const readSource = reader("(function (module, exports, require, chunkUrl, importPackage, requireCached) {", "\n})");

/**
 * V8 compares only the length of the source, and may crash on damaged code. So an entry holds the source, and the code
 * twice. To compare those takes less time than to load a module that could sum them.
 */
function cachedCode(name, source) {
  try {
    const entry = readEntry(entryOf(name));
    const middle = (source.length + entry.length) >> 1;
    const code = entry.subarray(middle);
    const isWhole =
      source.equals(entry.subarray(0, source.length)) && code.equals(entry.subarray(source.length, middle));
    return isWhole && code.length > 0 ? code : undefined;
  } catch {
    return undefined;
  }
}

function saveCode(exitCode) {
  // A call that was unusable has run little of the code.
  if (unsaved.length === 0 || (isFrequent && exitCode === 2)) return;
  try {
    fs.mkdirSync(CACHE, { recursive: true });
    fs.accessSync(CACHE, fs.constants.W_OK);
    for (const { name, source, script, bytes } of unsaved) {
      const code = script.createCachedData();
      if (code.length < bytes * WORTHWHILE_GROWTH) continue;
      const draft = join(CACHE, `${name}.${crypto.randomUUID()}`);
      try {
        fs.writeFileSync(draft, Buffer.concat([source, code, code]), { flush: true });
        fs.renameSync(draft, entryOf(name));
      } finally {
        fs.rmSync(draft, { force: true });
      }
    }
  } catch {
    // A read-only installation works without the cache.
  }
}

function load(filename, name, requireHere) {
  if (!loaded.has(filename)) {
    const source = readSource(filename);
    const cachedData = cachedCode(name, source);
    const script = new Script(source.toString(), { filename, cachedData });
    const bytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
    if (bytes === 0 || isLearning) unsaved.push({ name, source: Buffer.from(source), script, bytes });
    const module = { exports: {} };
    loaded.set(filename, module);
    script.runInThisContext()(
      module,
      module.exports,
      requireHere,
      `${CHUNKS_URL}/${name}`,
      importPackage,
      requireCached,
    );
  }
  return loaded.get(filename).exports;
}

const requireChunk = (id) =>
  id.startsWith("./") ? load(CHUNKS + sep + id.slice(2), id.slice(2), requireChunk) : require(id);

/** For SQLite's driver, which must match its binary and so cannot be bundled. Node's loader is slow on its many small files. */
const requireCached = (file) =>
  require.cache[file]?.exports ?? load(file, `${basename(dirname(file))}-${basename(file)}`, requireFrom(file));

const requireFrom = (filename) => (id) => {
  const file = id.startsWith(".") && join(filename, "..", `${id}.js`);
  if (file && (loaded.has(file) || fs.existsSync(file))) return requireCached(file);
  return process.getBuiltinModule(id) ?? require("node:module").createRequire(filename)(id);
};

// At the end, the cache also gets the functions that were compiled on first call.
process.on("exit", saveCode);
// All is written by then, unless a preload has more to do. This spares Node the taking apart of its heap.
if (process.listenerCount("beforeExit") === 0) process.on("beforeExit", () => process.exit());
requireChunk(`./${COMMAND}.cjs`);
