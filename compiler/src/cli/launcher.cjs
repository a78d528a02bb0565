#!/usr/bin/env node
// Both commands in dist/bin are copies of this file. It loads the command's chunks with V8's code cache, since
// compiling them is much of a short command's time, and Node 20 has no such cache of its own.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const { basename, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const CHUNKS = join(__dirname, "../commands");
// Inside the package, so that only those who can change its code can change the cache.
const CACHE = join(__dirname, "../../node_modules/.cache/rsa-statecharts", `${process.version}-${process.arch}`);

const requirePackage = createRequire(join(CHUNKS, "/"));
const importPackage = (id) => import(id);
const loaded = new Map();
const uncached = [];

/** V8 compares only the length of the source, so an entry starts with the source that it was made from. */
function cachedCode(name, source) {
  try {
    const entry = fs.readFileSync(join(CACHE, name));
    return entry.subarray(0, source.length).equals(source) ? entry.subarray(source.length) : undefined;
  } catch {
    return undefined;
  }
}

function saveCode() {
  if (uncached.length === 0) return;
  try {
    fs.mkdirSync(CACHE, { recursive: true });
    fs.accessSync(CACHE, fs.constants.W_OK);
    for (const { name, source, script } of uncached) {
      const draft = join(CACHE, `${name}.${crypto.randomUUID()}`);
      try {
        fs.writeFileSync(draft, Buffer.concat([source, script.createCachedData()]), { flush: true });
        fs.renameSync(draft, join(CACHE, name));
      } finally {
        fs.rmSync(draft, { force: true });
      }
    }
  } catch {
    // A read-only installation works without the cache.
  }
}

function load(id) {
  if (!id.startsWith("./")) return requirePackage(id);
  const name = basename(id);
  if (!loaded.has(name)) {
    const filename = join(CHUNKS, name);
    const source = fs.readFileSync(filename);
    const cachedData = cachedCode(name, source);
    const body = source.toString().replace(/^#!.*/, "");
    const wrapped = `(function (exports, require, chunkUrl, importPackage) {${body}\n})`;
    const script = new Script(wrapped, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) uncached.push({ name, source, script });
    loaded.set(name, {});
    script.runInThisContext()(loaded.get(name), load, pathToFileURL(filename).href, importPackage);
  }
  return loaded.get(name);
}

// At the end, the cache also gets the functions that were compiled on first call.
process.on("exit", saveCode);
load(`./${basename(__filename, ".js")}.cjs`);
