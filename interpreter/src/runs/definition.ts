import { existsSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { ENTRY_FILE } from "@rsa/compiler/entry-file";
import { type Model, RsaError } from "@rsa/schemas";
import { checksum } from "../checksum.ts";
import { sha256 } from "../workspace/files.ts";

/** What a run keeps of its skill. It is stored under its hash, as JSON. */
export interface Definition {
  model: Model;
  /** The files that the model was read from, relative to the skill folder, their digest, and a quicker checksum. */
  source?: { files: string[]; digest: string; checksum?: number };
}

const MODEL_FORMATS: Model["format"][] = [1, 2];

function digestOf(dir: string, files: string[]): string {
  return sha256(files.map((file) => sha256(readFileSync(resolve(dir, file)))).join());
}

const checksumOf = (dir: string, files: string[]): number =>
  checksum(files.map((file) => readFileSync(resolve(dir, file))));

/** Compiles a skill folder. Findings about its graph do not stop a run, so the checker is not asked. */
export async function readDefinition(dir: string): Promise<Definition> {
  const { readSkill } = await import("@rsa/compiler/read");
  const { model, diagnostics, inputs } = readSkill(dir);
  if (!model) {
    const { formatPretty } = await import("@rsa/compiler/diagnostics/pretty");
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    throw new RsaError("bad-skill", `The skill cannot be built.\n\n${formatPretty(errors).trimEnd()}`);
  }
  const files = inputs
    .map((file) => relative(dir, file).replaceAll("\\", "/"))
    .filter((file) => file !== "skill-release.json" && file !== ENTRY_FILE);
  const present = files.filter((file) => existsSync(resolve(dir, file)));
  return { model, source: { files: present, digest: digestOf(dir, present), checksum: checksumOf(dir, present) } };
}

export function parseDefinition(body: string): Definition {
  const definition = JSON.parse(body) as Definition;
  if (MODEL_FORMATS.includes(definition.model?.format)) return definition;
  throw new RsaError(
    "storage",
    `This skill was compiled to format ${definition.model?.format} by a newer rsa-statecharts. Upgrade the package.`,
  );
}

/** Whether the folder holds the very files that the definition was read from. */
export function isSourceOf({ source }: Definition, dir: string): boolean {
  try {
    return source === undefined || digestOf(dir, source.files) === source.digest;
  } catch {
    return false;
  }
}

/** Only for a view's notice. The checksum is enough for that, and spares a command the loading of `node:crypto`. */
export function sourceHasChanged(definition: Definition, dir: string): boolean {
  const { source } = definition;
  if (source?.checksum === undefined) return !isSourceOf(definition, dir);
  try {
    return checksumOf(dir, source.files) !== source.checksum;
  } catch {
    return true;
  }
}
