import { existsSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { StoredModel } from "@rsa/compiler/machine";
import { loadModel, storeModel } from "@rsa/compiler/machine";
import { ENTRY_FILE, sha256 } from "@rsa/compiler/node";
import { type Model, RsaError } from "@rsa/schemas";

/** What a run keeps of its skill. The ledger holds `definitionBody` of it, under that text's hash. */
export interface Definition {
  model: Model;
  /** The files that the model was read from, relative to the skill folder, and their digest. */
  source?: { files: string[]; digest: string };
}

/** A definition as JSON holds it, in the ledger and in an export. */
export type StoredDefinition = StoredModel & Pick<Definition, "source">;

/** The text that each definition was parsed from. */
const bodies = new WeakMap<Definition, string>();

function digestOf(dir: string, files: string[]): string {
  return sha256(files.map((file) => sha256(readFileSync(resolve(dir, file)))).join());
}

/** Compiles a skill folder. Findings about its graph do not stop a run, so the checker is not asked. */
export async function readDefinition(dir: string): Promise<Definition> {
  const { readSkill } = await import("@rsa/compiler/reader");
  const { model, diagnostics, inputs } = readSkill(dir);
  if (!model) {
    const { formatPretty } = await import("@rsa/compiler/diagnostics");
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    throw new RsaError("bad-skill", `The skill cannot be built.\n\n${formatPretty(errors).trimEnd()}`);
  }
  const files = inputs
    .map((file) => relative(dir, file).replaceAll("\\", "/"))
    .filter((file) => file !== "skill-release.json" && file !== ENTRY_FILE);
  const present = files.filter((file) => existsSync(resolve(dir, file)));
  return { model, source: { files: present, digest: digestOf(dir, present) } };
}

/** Returns a stored definition, with its model in today's format. */
export function parseDefinition(body: string): Definition {
  const stored = JSON.parse(body) as StoredDefinition;
  const definition = { model: loadModel(stored), source: stored.source };
  bodies.set(definition, body);
  return definition;
}

/** Returns the text to store. A definition that was stored before keeps its text, and so its hash, despite any upgrade. */
export function definitionBody(definition: Definition): string {
  return bodies.get(definition) ?? JSON.stringify({ ...storeModel(definition.model), source: definition.source });
}

/** Whether the folder holds the very files that the definition was read from. */
export function isSourceOf({ source }: Definition, dir: string): boolean {
  try {
    return source === undefined || digestOf(dir, source.files) === source.digest;
  } catch {
    return false;
  }
}
