import type { Model, Pointer } from "@rsa/schemas";
import type { ManifestOriginal } from "@rsa/schemas/manifest";
import type { Document } from "../1-parse/document.ts";
import type { Layer } from "../1-parse/extends.ts";
import type { SkillFiles } from "../1-parse/files.ts";
import type { PlainSkill } from "../1-parse/plain-skill.ts";
import type { SoundManifest } from "../1-parse/validate.ts";
import type { SourceText } from "../diagnostics/source-text.ts";
import type { parseExpression } from "../machine/guards/parse.ts";

import type { Outline } from "./outline.ts";
import type { Templates } from "./templates.ts";

/** The plain skill that a manifest enforces. */
export interface Original {
  written: ManifestOriginal;
  source: SourceText;
  text: PlainSkill;
  files: SkillFiles;
}

/** What every part of the resolver works with. After an error each goes on with a stand-in, as no model is kept. */
export interface Scope {
  document: Document;
  manifest: SoundManifest;
  outline: Outline;
  files: SkillFiles;
  layers: Layer[];
  original?: Original;
  templates: Templates;
  /** The skill in this folder, or why there is none. Undefined if it has errors of its own, which are reported. */
  readChild(folder: string): Model | "missing" | "circle" | "too deep" | undefined;
  children: Map<string, Model>;
  /** Each is parsed once, however often it is repeated. */
  expressions: Map<string, ReturnType<typeof parseExpression>>;
}

export function invalid({ document }: Scope, at: Pointer, message: string, help: string): void {
  document.complain({ code: "invalid-value", message, help, at });
}

export function ignored({ document }: Scope, at: Pointer, message: string, help?: string): void {
  document.complain({ code: "ignored-key", message, help, at, on: "key" });
}

/** Leaves out what is undefined, so that the model is the same after a trip through JSON. */
export function defined<Value extends object>(value: Value): Value {
  const result: Partial<Value> = {};
  for (const key in value) if (value[key] !== undefined) result[key] = value[key];
  return result as Value;
}

export function unique(items: string[] = []): string[] {
  return [...new Set(items)].filter((item) => item !== undefined);
}
