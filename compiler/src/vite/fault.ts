import { resolve } from "node:path";
import type { ErrorPayload } from "vite";
import type { Built } from "../cli/build.ts";
import { formatPretty } from "../diagnostics/pretty.ts";
import { failing } from "../diagnostics/report.ts";

export const PLUGIN_NAME = "rsa-statecharts";

/** All that fails these skills, as Vite prints it and shows it in its overlay. Its place is the first diagnostic's. */
export function faultOf(skills: Iterable<Built>, strict: boolean): ErrorPayload["err"] | undefined {
  const all = [...skills];
  const failures = all.flatMap(({ failure }) => failure ?? []);
  const errors = all.flatMap(({ diagnostics }) => failing(diagnostics, strict));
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
