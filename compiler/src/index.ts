import { type CompileResult, compile } from "./compile.ts";
import { type ManifestOptions, readManifest, readSkill } from "./read.ts";

export type { Diagnostic, Model, Note } from "@rsa/schemas";
export type { Coverage, Witness } from "./3-check/check.ts";
export type { Grounds, PassedGate } from "./3-check/grounds/grounds.ts";
export type { CompileResult } from "./compile.ts";
export type { ManifestOptions } from "./read.ts";

/** Compiles a skill folder. It writes nothing and runs none of the skill's code; faults are diagnostics, not throws. */
export function compileSkill(dir: string): CompileResult {
  return compile(readSkill(dir));
}

/** Compiles the text of a manifest, with the files that it names given in memory. */
export function compileManifest(text: string, options?: ManifestOptions): CompileResult {
  return compile(readManifest(text, options));
}
