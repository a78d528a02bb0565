import { existsSync, type FSWatcher, watch as watchFolder } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RsaError } from "@rsa/schemas";
import { OUTPUT_FILES } from "../6-write/outputs.ts";
import { changedAt, folderOf } from "../node/disk.ts";
import { fingerprintOf, readSkill } from "../read.ts";
import { type Built, build } from "./build.ts";
import { findSkills, foldersIn } from "./discover.ts";
import { type Options, outputDir, refuseCollisions } from "./options.ts";
import { print, printError, printProgress } from "./print.ts";

/** One save is often several changes: a backup, a draft, a rename. */
export const SETTLE_MS = 60;

/** The latest build of each skill, by its folder. */
export type Builds = Map<string, Built & { fingerprint: string }>;

/** Compiles, then compiles whatever changes, until the process is ended. */
export async function watch(paths: string[], options: Options): Promise<never> {
  const latest: Builds = new Map();
  let watchers: FSWatcher[] = [];
  let lastComplaint: string | undefined;

  for (;;) {
    let skills: string[] = [];
    const changed = new Promise<void>((wake) => {
      // The watchers are replaced each round, because folders come and go. That happens before reading, so no change
      // is missed.
      const previous = watchers;
      watchers = paths.flatMap((path) => watchTree(folderOf(path), wake));
      for (const watcher of previous) watcher.close();
    });
    try {
      const found = findSkills(paths);
      refuseCollisions(found, options);
      [skills, lastComplaint] = [found, undefined];
    } catch (error) {
      if (!(error instanceof RsaError)) throw error;
      if (error.message !== lastComplaint) printError(error.message);
      lastComplaint = error.message;
    }
    const built = await buildChanged(skills, latest, options);
    if (built.length > 0) {
      await print(built, options);
      printProgress("Watching for changes.");
    }
    await changed;
    await sleep(SETTLE_MS);
  }
}

/** Reading is cheap and sees new and deleted files, so every skill is read, and only those that differ are built. */
export async function buildChanged(skills: string[], latest: Builds, options: Options): Promise<Built[]> {
  const changed: Built[] = [];
  for (const dir of latest.keys()) if (!skills.includes(dir)) latest.delete(dir);
  for (const dir of skills) {
    const read = readSkill(dir);
    const inputs = fingerprintOf(read);
    const outputs = Object.values(OUTPUT_FILES).map((file) => join(outputDir(dir, options), file));
    if (latest.get(dir)?.fingerprint === inputs + outputs.map(changedAt)) continue;
    const built = await build(dir, read, options);
    latest.set(dir, { ...built, fingerprint: inputs + outputs.map(changedAt) });
    changed.push(built);
  }
  return changed;
}

/** Folders are watched, not files, because many editors save by renaming a new file over the old one. */
function watchTree(root: string, wake: () => void): FSWatcher[] {
  // A checkout may remove the root itself and bring it back.
  let child = root;
  while (!existsSync(dirname(child))) child = dirname(child);
  return [
    ...tryWatch(dirname(child), (name) => name === basename(child) && wake()),
    ...foldersIn(root).flatMap((folder) => tryWatch(folder, wake)),
  ];
}

function tryWatch(folder: string, onChange: (name: string | null) => void): FSWatcher[] {
  try {
    return [watchFolder(folder, (_event, name) => onChange(name)).on("error", () => onChange(null))];
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw new RsaError("cannot-watch", `${messageOf(error)}. Name the skills' folder, so that fewer are watched.`);
  }
}
