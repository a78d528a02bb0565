import { failing } from "../diagnostics/report.ts";
import type { Built } from "./build.ts";
import { lookUp } from "./check-cache.ts";
import { findSkills, misnamedSkills } from "./discover.ts";
import { type Options, refuseCollisions } from "./options.ts";
import { print, printProgress } from "./print.ts";
import { SharedChecker } from "./shared-checker.ts";

/** So many skills are in memory at once. */
const BATCH = 64;
/** Fewer skills do not repay the start of a second thread. */
const FEWEST_SHARED = 4;

/** Compiles the skills at these paths, by default the current folder, prints the result and sets the exit code. */
export async function compilePaths(given: string[], options: Options): Promise<void> {
  const paths = given.length > 0 ? given : ["."];
  const dirs = findSkills(paths);
  refuseCollisions(dirs, options);
  for (const sentence of misnamedSkills(paths)) printProgress(`note: ${sentence}`);
  if (options.watch) return (await import("./watch.ts")).watch(paths, options);

  const skills = await buildAll(dirs, options);
  // The process is left to end by itself, since `process.exit` would cut off what a pipe has not yet taken.
  process.exitCode = exitCodeOf(skills, options);
  await print(skills, options);
}

async function buildAll(dirs: string[], options: Options): Promise<Built[]> {
  const isCached = options.check && options.out === undefined;
  const skills = dirs.map((dir) => ({ dir, ...(isCached && lookUp(dir, options)) }));
  const changed = skills.filter(({ built }) => !built);
  const checker = changed.length >= FEWEST_SHARED ? SharedChecker.start(options.witnesses ?? false) : undefined;
  try {
    while (changed.length > 0) {
      // Loaded only now, so that the other thread starts meanwhile, and a check with nothing changed goes without.
      const { readSkill } = await import("../read.ts");
      const { build, looksOutside } = await import("./build.ts");
      const batch = changed.splice(0, BATCH).map((skill) => {
        const keep = skill.beforeReading?.();
        const read = readSkill(skill.dir);
        return { skill, keep, read, checked: read.model && checker?.offer(read.model) };
      });
      for (const { skill, keep, read, checked } of batch) {
        skill.built = await build(skill.dir, read, options, await checked?.());
        if (read.model && !looksOutside(skill.dir, read.model)) keep?.(skill.built, read.model);
      }
    }
  } finally {
    checker?.close();
  }
  return skills.flatMap(({ built }) => built ?? []);
}

function exitCodeOf(skills: Built[], { strict }: Options): number {
  if (skills.some(({ failure }) => failure !== undefined)) return 2;
  return skills.some(({ diagnostics }) => failing(diagnostics, strict).length > 0) ? 1 : 0;
}
