// Remembers what `--check` found for a skill, until one of the skill's files or the compiler changes.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Model, orNothing } from "@rsa/schemas";
import { calledFolders } from "../node/called-folders.ts";
import { writeAtomically } from "../node/disk.ts";
import { sha256 } from "../node/hash.ts";
import { referencedFolder } from "../node/skill-references.ts";
import type { Built } from "./build.ts";
import type { Options } from "./options.ts";

const CODE = fileURLToPath(new URL(".", import.meta.url));
/** It is inside the package, so that only those who can change the checker can change its results. */
const CACHE = join(CODE, "../../node_modules/.cache/rsa-statecharts/checks");

/** Entries are named by this many digits of a hash, so the cache cannot grow without end. */
const NAME_LENGTH = 3;
const MOST_FILES = 500;
const MOST_BYTES = 16 * 2 ** 20;
const MOST_WITNESSES = 500;

interface Entry {
  /** The skill's folder, and those of the skills below it. */
  folders: string[];
  digest: string;
  built: Built;
}

let compiler: string | undefined;

/** Returns a text that changes when our code, or the one library that the checker does not bundle, is replaced. */
function compilerStamp(): string {
  const files = [
    ...readdirSync(CODE).map((name) => join(CODE, name)),
    createRequire(import.meta.url).resolve("fast-check"),
  ];
  return JSON.stringify([process.version, files.map((file) => [file, statSync(file).ctimeMs])]);
}

/** Hashes every name and byte in the folders. Undefined if they are too large, or hold a link, which may lead anywhere. */
function digestOf(folders: string[], question: string): string | undefined {
  compiler ??= compilerStamp();
  const hash = createHash("sha256").update(compiler).update(question);
  const pending = [...folders];
  let [files, bytes] = [0, 0];
  for (const folder of pending) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const size = entry.isFile() ? statSync(path).size : -1;
      bytes += size;
      if (++files > MOST_FILES || bytes > MOST_BYTES || !(entry.isFile() || entry.isDirectory())) return undefined;
      hash.update(JSON.stringify([path, size]));
      if (entry.isFile()) hash.update(readFileSync(path));
      else pending.push(path);
    }
  }
  return hash.digest("hex");
}

interface Found {
  /** The last result, if nothing has changed since. */
  built?: Built;
  /** Stores a new result, which must depend on nothing outside the skill's own folders. */
  keep?(built: Built, model: Model): void;
}

/** Call it before the skill is read, so that `keep` can tell whether a file changed during the check. */
export function lookUp(dir: string, { witnesses }: Options): Found {
  // Diagnostics name their files from the current folder.
  const question = JSON.stringify([dir, process.cwd(), witnesses]);
  const file = join(CACHE, sha256(question).slice(0, NAME_LENGTH));
  // A cache that cannot be read or written costs time, and nothing else.
  const stored = orNothing((): Entry | undefined => {
    const [sum, text = ""] = readFileSync(file, "utf8").split("\n");
    return sum === sha256(text) ? JSON.parse(text) : undefined;
  });
  const known = stored?.folders[0] === dir ? stored.folders : [dir];
  const digest = orNothing(() => digestOf(known, question));
  if (stored && stored.digest === digest) return { built: stored.built };

  function keep(built: Built, model: Model): void {
    if (built.failure !== undefined || (witnesses && built.witnesses.length > MOST_WITNESSES)) return;
    // A result is reused only if its files were the same before and after the check. A new child's folder was not
    // hashed before, so that takes a second check.
    const folders = [dir, ...calledFolders(model).map((folder) => referencedFolder(dir, folder))];
    const isSteady = digest !== undefined && digest === digestOf(folders, question);
    const entry: Entry = {
      folders,
      digest: isSteady ? digest : "",
      built: { ...built, witnesses: witnesses ? built.witnesses : [] },
    };
    const text = JSON.stringify(entry);
    // Diagnostics quote the skill's lines, so only the owner may read them.
    writeAtomically(file, `${sha256(text)}\n${text}`, 0o600);
  }
  return { keep: (built, model) => orNothing(() => keep(built, model)) };
}
