#!/usr/bin/env node
// The files in dist/bin are copies of this file. It loads a command's chunks from dist/commands with V8's code cache,
// because compiling them is much of a short command's time, and Node 20 has no such cache of its own.
const { createHash, randomUUID } = require("node:crypto");
const fs = require("node:fs");
const { basename, join } = require("node:path");
const { Script } = require("node:vm");

const COMMAND = basename(__filename, ".js");
const CHUNKS = join(__dirname, "../commands");
// All caches are inside the package, so that only those who can change its code can change them.
const CACHES = join(__dirname, "../../node_modules/.cache/rsa-statecharts");
const CODE_CACHE = join(CACHES, `${process.version}-${process.arch}`);

// An entry holds only the functions that ran in the call that wrote it, so each frequent subcommand has its own.
const FREQUENT = ["emit", "state", "hook", "validate"];
const isFrequent = FREQUENT.includes(process.argv[2]) && !process.argv.includes("--help");
const entryOf = (chunk) => join(CODE_CACHE, `${chunk}.${isFrequent ? process.argv[2] : COMMAND}`);

// A check ends before most of V8 11's optimising has paid off, so V8 is told to optimise only the hottest code.
if ((COMMAND === "rsa-compile" || process.argv[2] === "validate") && process.versions.v8.startsWith("11."))
  require("node:v8").setFlagsFromString("--interrupt-budget=1000000");

// Cached code cannot use `import`, so the build turns `import.meta.url` and `import()` into the last two names.
const wrap = (text) => `(function (module, exports, require, __filename, importPackage) {${text}\n})`;

const modules = new Map();
const uncached = [];

// V8 compares only the source's length, and may crash on damaged code. So an entry starts with a digest of both.
const DIGEST_BYTES = 32;
const digestOf = (source, code) => createHash("sha256").update(source).update(code).digest();

/** Returns the cached code for exactly this source. */
function readCode(chunk, source) {
  try {
    const entry = fs.readFileSync(entryOf(chunk));
    const code = entry.subarray(DIGEST_BYTES);
    return digestOf(source, code).equals(entry.subarray(0, DIGEST_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeCode({ chunk, source, script }) {
  const code = script.createCachedData();
  const draft = join(CODE_CACHE, randomUUID());
  try {
    fs.writeFileSync(draft, Buffer.concat([digestOf(source, code), code]), { flush: true });
    fs.renameSync(draft, entryOf(chunk));
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Runs at exit, when V8 has compiled every function that this call needed. */
function saveCaches(exitCode) {
  try {
    fs.mkdirSync(CODE_CACHE, { recursive: true });
    // The results of checks quote skills. Closing the whole folder also hides what earlier releases left in it.
    fs.chmodSync(CACHES, 0o700);
    // Exit code 2 means that the call was unusable, so it ran little of the code.
    if (!isFrequent || exitCode !== 2) uncached.forEach(writeCode);
  } catch {
    // A read-only installation works without the caches.
  }
}

function loadChunk(chunk) {
  const filename = join(CHUNKS, chunk);
  const source = wrap(fs.readFileSync(filename, "utf8"));
  const cachedData = readCode(chunk, source);
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.push({ chunk, source, script });
  const module = { exports: {} };
  modules.set(chunk, module);
  script.runInThisContext()(module, module.exports, requireFromChunk, filename, (id) => import(id));
  return module;
}

// Commander and the performers import this module, which brings Node's sockets with it. Few calls start a process.
const childProcessOnFirstUse = new Proxy({}, { get: (_, name) => require("node:child_process")[name] });

function requireFromChunk(id) {
  if (id === "node:child_process") return childProcessOnFirstUse;
  if (!id.startsWith("./")) return require(id);
  return (modules.get(basename(id)) ?? loadChunk(basename(id))).exports;
}

// Node's own report of a crash would start with a whole line of minified code.
process.on("uncaughtException", (error) => {
  console.error(error);
  process.exit(1);
});
process.on("exit", saveCaches);
requireFromChunk(`./${COMMAND}.cjs`);
