// Runs one guard module in a process of its own: receives its arguments, and sends back its answer.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { compileFunction } = require("node:vm");

const describe = (error) => (error instanceof Error ? error.message : String(error));

/** The text of a `.js` file that has no `import` or `export`. It can only be CommonJS. */
function commonJsIn(file) {
  try {
    const source = readFileSync(file, "utf8");
    return file.endsWith(".js") && compileFunction(source.replace(/^#!.*/, "")) ? source : undefined;
  } catch {
    return undefined;
  }
}

/** Node would go by the `type` of whatever project the skill was installed in. */
function requireAsWritten(file) {
  const load = createRequire(file);
  const usual = load.extensions[".js"];
  load.extensions[".js"] = (module, name) => {
    const source = /[\\/]node_modules[\\/]/.test(name) ? undefined : commonJsIn(name);
    return source === undefined ? usual(module, name) : module._compile(source, name);
  };
  return load(file);
}

async function answer({ file, args }) {
  // `node -e` makes these global, which would hide that a module is written for the wrong module system.
  for (const name of ["module", "exports", "require", "__filename", "__dirname"]) delete globalThis[name];
  let exported;
  try {
    exported = commonJsIn(file) ? { default: requireAsWritten(file) } : await import(pathToFileURL(file).href);
  } catch (error) {
    return { loadError: describe(error) };
  }
  const { default: main } = exported;
  const guard = [main, main?.default, exported.guard, main?.guard, exported.check, main?.check].find(
    (candidate) => typeof candidate === "function",
  );
  if (!guard) return { noExport: true };
  const result = await guard(args);
  return { result: result ?? null, context: args.context };
}

// Leaves room for a promise that never settles to be stopped by the caller, and not to end the process quietly.
process.on("message", async (request) => {
  try {
    process.send(await answer(request));
  } catch (error) {
    process.send({ error: describe(error) });
  }
});
