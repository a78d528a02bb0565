// Runs one guard module in a process of its own: receives its arguments, and sends back its answer.
const { pathToFileURL } = require("node:url");

const describe = (error) => (error instanceof Error ? error.message : String(error));

async function answer({ file, args }) {
  // `node -e` makes these global, which would hide that a module is written for the wrong module system.
  for (const name of ["module", "exports", "require", "__filename", "__dirname"]) delete globalThis[name];
  let exported;
  try {
    exported = await import(pathToFileURL(file).href);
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
