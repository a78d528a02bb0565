import { basename } from "node:path";
import { failing } from "../diagnostics/report.ts";
import { enableProgress, reportProgress, withProgress } from "../node/progress.ts";
import type { ReadResult } from "../read.ts";
import type { Built } from "./build.ts";
import { lookUp } from "./check-cache.ts";
import { findSkills, misnamedSkills } from "./discover.ts";
import { type Options, refuseCollisions } from "./options.ts";
import { print, printProgress } from "./print.ts";

/** Compiles the skills at these paths, by default the current folder, prints the result and sets the exit code. */
export async function compilePaths(given: string[], options: Options): Promise<void> {
  const paths = given.length > 0 ? given : ["."];
  const dirs = findSkills(paths);
  refuseCollisions(dirs, options);
  for (const sentence of misnamedSkills(paths)) printProgress(`note: ${sentence}`);
  if (options.watch) return (await import("./watch.ts")).watch(paths, options);

  const against =
    options.against === undefined ? undefined : new (await import("./against.ts")).Against(options.against);
  const skills: Built[] = [];
  enableProgress();
  await withProgress("Checking", async () => {
    for (const dir of dirs) {
      await withProgress(`Checking ${basename(dir)} (${skills.length + 1} of ${dirs.length})`, async () => {
        reportProgress("");
        const { built, read } = await buildOrRecall(dir, options);
        skills.push(against?.hold(built, dir, read) ?? built);
      });
    }
  });
  // The process is left to end by itself, since `process.exit` would cut off what a pipe has not yet taken.
  process.exitCode = exitCodeOf(skills, options);
  await print(skills, options);
}

async function buildOrRecall(dir: string, options: Options): Promise<{ built: Built; read?: ReadResult }> {
  const cached = options.check && options.out === undefined ? lookUp(dir, options) : undefined;
  if (cached?.built) return { built: cached.built };
  // A check in which nothing has changed does not load the compiler.
  const { build, looksOutside } = await import("./build.ts");
  const { readSkill } = await import("../read.ts");
  const read = readSkill(dir);
  const built = await build(dir, read, options);
  if (read.model && !read.rules && !looksOutside(dir, read.model)) cached?.keep?.(built, read.model);
  return { built, read };
}

function exitCodeOf(skills: Built[], { strict }: Options): number {
  if (skills.some(({ failure }) => failure !== undefined)) return 2;
  return skills.some(({ diagnostics }) => failing(diagnostics, strict).length > 0) ? 1 : 0;
}
