// What a command takes from its skill and its context, and what it gives back as data.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type CommandTask, skillFilesOf } from "@rsa/compiler/machine";
import { bundledSkillsFolder, sha256 } from "@rsa/compiler/node";
import { type JsonObject, LIMITS, type SkillFile } from "@rsa/schemas";
import { computedPaths } from "../workspace/computed-paths.ts";
import { resolveInside } from "../workspace/paths.ts";
import { MOST_BYTES_READ, storable, textOf, tooLong, valueFrom } from "./values.ts";

const OUTPUT = "The command's output";

/** Gives the absolute path of a file of the run's skill. */
export type SkillFileAt = (path: string) => string;

/** Returns the words that start a program. Our own commands are this installation's, and need not be on the PATH. */
export function programWords(command: string | SkillFile, fileAt: SkillFileAt): string[] {
  if (typeof command !== "string") {
    const file = fileAt(command.skillFile);
    return /\.[cm]?js$/.test(file) ? [process.execPath, file] : [file];
  }
  const isOurs = command === "rsa" || command === "rsa-compile";
  return isOurs ? [process.execPath, join(bundledSkillsFolder(), `../dist/bin/${command}.js`)] : [command];
}

/** Returns, for the ledger, the digest of each file of the skill that the command uses. */
export function skillFileDigests(task: CommandTask, fileAt: SkillFileAt): JsonObject {
  const digests = skillFilesOf(task).map((path) => [path, sha256(readFileSync(fileAt(path)))]);
  return digests.length > 0 ? { skill_files: Object.fromEntries(digests) } : {};
}

export function folderOfCommand({ cwd = "." }: CommandTask, context: JsonObject, tree: string): string {
  const [path = ".", another] = typeof cwd === "string" ? [cwd] : computedPaths(cwd, { context }, tree);
  if (another !== undefined) throw new Error("The command was not run, since its cwd gives several folders.");
  return resolveInside(tree, path);
}

/** A command's standard output, byte for byte. */
export class StandardOutput {
  readonly #chunks: Buffer[] = [];
  #bytes = 0;

  readonly add = (chunk: Buffer): void => {
    this.#bytes += chunk.length;
    if (this.#bytes <= MOST_BYTES_READ) this.#chunks.push(chunk);
  };

  /** Returns the details that a successful command has beside its plain ones. Throws if one of them cannot be whole. */
  async details({ stdout, match }: CommandTask): Promise<JsonObject> {
    if (stdout === undefined) return {};
    if (this.#bytes > MOST_BYTES_READ) throw tooLong(OUTPUT);
    const value = await valueFrom(textOf(Buffer.concat(this.#chunks), OUTPUT), stdout, match, OUTPUT);
    return { value: storable(stdout === "text" ? String(value).trim() : value, OUTPUT) };
  }
}

/** Throws unless the output that an expression will read is whole. */
export function checkWhole(output: string): void {
  // Nothing is left out of an output of this size.
  const limit = LIMITS.payloadBytes / 2;
  if (output.length > limit) throw tooLong(OUTPUT, limit);
}
