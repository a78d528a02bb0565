import ts from "typescript";
import * as xstate from "xstate";
import { printMachine } from "../../compiler/src/4-print/machine.ts";
import { readManifest } from "../../compiler/src/read.ts";

export function modelOf(manifest: string | object, files: Record<string, string> = {}) {
  const { model, diagnostics } = readManifest(typeof manifest === "string" ? manifest : JSON.stringify(manifest), {
    files,
  });
  if (!model) throw new Error(JSON.stringify(diagnostics.filter(({ severity }) => severity === "error")));
  return model;
}

/** The exports of a model's generated file, which may import nothing but xstate. */
export function loadPrinted(model) {
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  const { outputText } = ts.transpileModule(printMachine(model), { compilerOptions });
  const exports = {};
  new Function("exports", "require", outputText)(exports, (name) => (name === "xstate" ? xstate : undefined));
  return exports;
}

export function atRest(actor) {
  return xstate.waitFor(actor, (snapshot) => !snapshot.hasTag("deciding") && !snapshot.hasTag("running"));
}
