#!/usr/bin/env node
// Both commands in dist/bin are copies of this file. It loads the command's chunks with V8's code cache, since
// compiling them is much of a short command's time, and Node 20 has no such cache of its own.
const fs = require("node:fs");
const { basename, dirname, join, sep } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const CHUNKS = join(__dirname, "../commands");
const CHUNKS_URL = pathToFileURL(CHUNKS).href;
// Inside the package, so that only those who can change its code can change the cache.
const CACHE = join(__dirname, "../../node_modules/.cache/rsa-statecharts", `${process.version}-${process.arch}`);

// An entry has only the functions that its first call ran. So each of the calls that come most often has its own.
const FREQUENT = ["emit", "state", "hook"];
const use = FREQUENT.includes(process.argv[2]) && !process.argv.includes("--help") ? `.${process.argv[2]}` : "";

const importPackage = (id) => import(id);
const loaded = new Map();
const uncached = [];

/**
 * V8 compares only the length of the source, and may crash on damaged code. So an entry holds the source, and the code
 * twice. To compare those takes less time than to load a module that could sum them.
 */
function cachedCode(name, source) {
  try {
    const entry = fs.readFileSync(CACHE + sep + name + use);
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
  if (uncached.length === 0 || (use && exitCode === 2)) return;
  try {
    fs.mkdirSync(CACHE, { recursive: true });
    fs.accessSync(CACHE, fs.constants.W_OK);
    for (const { name, source, script } of uncached) {
      const draft = join(CACHE, `${name}.${crypto.randomUUID()}`);
      try {
        const code = script.createCachedData();
        fs.writeFileSync(draft, Buffer.concat([source, code, code]), { flush: true });
        fs.renameSync(draft, join(CACHE, name + use));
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
    const source = fs.readFileSync(filename);
    const cachedData = cachedCode(name, source);
    const body = source.toString().replace(/^#!.*/, "");
    const wrapped = `(function (module, exports, require, chunkUrl, importPackage, requireCached) {${body}\n})`;
    const script = new Script(wrapped, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) uncached.push({ name, source, script });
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
requireChunk(`./${basename(__filename, ".js")}.cjs`);
