#!/usr/bin/env node
// Both commands in dist/bin are copies of this file. It loads the command's chunks with V8's code cache, since
// compiling them is much of a short command's time, and Node 20 has no such cache of its own.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const { basename, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");
const { crc32 } = require("node:zlib");

const CHUNKS = join(__dirname, "../commands");
// Inside the package, so that only those who can change its code can change the cache.
const CACHE = join(__dirname, "../../node_modules/.cache/rsa-statecharts", `${process.version}-${process.arch}`);

const requirePackage = createRequire(join(CHUNKS, "/"));
const importPackage = (id) => import(id);
const loaded = new Map();
const uncached = [];

/** V8 compares only the length of the source, and may crash on damaged code. So an entry starts with a sum of both. */
const SUM_BYTES = 4;
const sumOf = (source, code) => Buffer.from(Uint32Array.of(crc32(code, crc32(source))).buffer);

function cachedCode(name, source) {
  try {
    const entry = fs.readFileSync(join(CACHE, name));
    const code = entry.subarray(SUM_BYTES);
    return sumOf(source, code).equals(entry.subarray(0, SUM_BYTES)) ? code : undefined;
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
        const code = script.createCachedData();
        fs.writeFileSync(draft, Buffer.concat([sumOf(source, code), code]), { flush: true });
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
