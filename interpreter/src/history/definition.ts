import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import type { StoredModel } from "@rsa/compiler/machine";
import { loadModel, storeModel } from "@rsa/compiler/machine";
import { calledFolders, ENTRY_FILE, isBundled, isInside, referencedFolder, sha256 } from "@rsa/compiler/node";
import { type Model, RsaError } from "@rsa/schemas";

/** What a run keeps of its skill. The ledger holds `definitionBody` of it, under that text's hash. */
export interface Definition {
  model: Model;
  /** The files that the model was read from, relative to the skill folder or as `rsa:NAME/FILE`, and their digest. */
  source?: {
    files: string[];
    digest: string;
    /** The digest without the manifest's link to the schema, which differs in an installed copy. */
    unlinked?: string;
  };
}

/** A definition as JSON holds it, in the ledger and in an export. */
export type StoredDefinition = StoredModel & Pick<Definition, "source">;

/** The text that each definition was parsed from. */
const bodies = new WeakMap<Definition, string>();

/** The comment that points an editor to a file's schema. */
export const SCHEMA_LINK = /^# yaml-language-server: \$schema=.*\r?\n/;

function digestOf(dir: string, files: string[], skipsLink = false): string {
  const contents = files.map((file) => readFileSync(referencedFolder(dir, file)));
  return sha256(
    contents.map((bytes) => sha256(skipsLink ? bytes.toString("latin1").replace(SCHEMA_LINK, "") : bytes)).join(),
  );
}

/** Whether two definitions were read from the same files, wherever those were installed. */
export const hasSameSource = ({ source: a }: Definition, { source: b }: Definition): boolean =>
  !!a && !!b && (a.digest === b.digest || (a.unlinked !== undefined && a.unlinked === b.unlinked));

/** Compiles a skill folder. Findings about its graph do not stop a run, so the checker is not asked. */
export async function readDefinition(dir: string): Promise<Definition> {
  const { readSkill } = await import("@rsa/compiler/reader");
  const { model, diagnostics, inputs } = readSkill(dir);
  if (!model) {
    const { formatPretty } = await import("@rsa/compiler/diagnostics");
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    throw new RsaError("bad-skill", `The skill cannot be built.\n\n${formatPretty(errors).trimEnd()}`);
  }
  // The package may be somewhere else when the run goes on.
  const bundled = calledFolders(model).filter(isBundled);
  const nameOf = (file: string): string => {
    const skill = bundled.find((reference) => isInside(referencedFolder(dir, reference), file));
    return skill ? `${skill}/${relative(referencedFolder(dir, skill), file)}` : relative(dir, file);
  };
  const files = inputs
    .filter((file) => existsSync(file))
    .map((file) => nameOf(file).replaceAll("\\", "/"))
    .filter((file) => file !== "skill-release.json" && file !== ENTRY_FILE);
  return { model, source: { files, digest: digestOf(dir, files), unlinked: digestOf(dir, files, true) } };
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
