import { resolve } from "node:path";
import type { Built } from "../cli/build.ts";
import { formatPretty } from "../diagnostics/pretty.ts";

export const PLUGIN_NAME = "rsa-statecharts";

/** What Vite prints in the terminal and shows in its overlay. */
export interface Fault {
  message: string;
  stack: string;
  plugin: string;
  id?: string;
  loc?: { file: string; line: number; column: number };
}

/** All that fails these skills, if anything does. Its place is the first diagnostic's. */
export function faultOf(skills: Iterable<Built>, strict: boolean): Fault | undefined {
  const all = [...skills];
  const failures = all.flatMap(({ failure }) => failure ?? []);
  const errors = all.flatMap(({ diagnostics }) => diagnostics).filter(({ severity }) => strict || severity === "error");
  const message = [formatPretty(errors), ...failures].filter(Boolean).join("\n\n");
  if (message === "") return undefined;
  const [first] = errors;
  const loc = first && { file: resolve(first.file), line: first.line, column: first.column };
  // The fault is the skill's, so a stack would only be noise.
  return { message, stack: "", plugin: PLUGIN_NAME, ...(loc && { id: loc.file, loc }) };
}

export function throwIfFaulty(skills: Iterable<Built>, strict: boolean): void {
  const fault = faultOf(skills, strict);
  // Given a place, Vite would print the source line a second time.
  if (fault) throw Object.assign(new Error(), fault, { loc: undefined });
}
