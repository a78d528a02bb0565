import { existsSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { ENTRY_FILE, sha256 } from "@rsa/compiler/node";
import { type Model, RsaError } from "@rsa/schemas";

/** What a run keeps of its skill. It is stored under its hash, as JSON. */
export interface Definition {
  model: Model;
  /** The files that the model was read from, relative to the skill folder, and their digest. */
  source?: { files: string[]; digest: string };
}

const MODEL_FORMATS: Model["format"][] = [1, 2];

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
