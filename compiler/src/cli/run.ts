import { existsSync } from "node:fs";
import { join } from "node:path";
import { OUTPUT_FILES } from "../7-write/outputs.ts";
import { readSkill } from "../read.ts";
import { type Built, build, exitCodeOf, type Options, refuseCollisions } from "./build.ts";
import { checkOnce } from "./check-cache.ts";
import { findSkills, misnamedSkills } from "./discover.ts";
import { print, printProgress } from "./print.ts";

/** Compiles the skills at these paths, by default the current folder, prints the result and sets the exit code. */
export async function compilePaths(given: string[], options: Options): Promise<void> {
  const paths = given.length > 0 ? given : ["."];
  const dirs = findSkills(paths);
  refuseCollisions(dirs, options);
  for (const sentence of misnamedSkills(paths)) printProgress(`note: ${sentence}`);
  if (options.watch) return (await import("./watch.ts")).watch(paths, options);

  const skills: Built[] = [];
  for (const dir of dirs) skills.push(await buildOrRecall(dir, options));
  // The process is left to end by itself, since `process.exit` would cut off what a pipe has not yet taken.
  process.exitCode = exitCodeOf(skills, options);
  await print(skills, options);
}

function buildOrRecall(dir: string, options: Options): Promise<Built> {
  if (!options.check || options.out !== undefined) return build(dir, readSkill(dir), options);
  return checkOnce(dir, options, async () => {
    const read = readSkill(dir);
    // `invoke` is looked up in the workspace, and a picture is drawn by Mermaid.
    const invokes = read.model?.states.some(({ transitions }) => transitions.some(({ invoke }) => invoke));
    const looksOutside = invokes || existsSync(join(dir, OUTPUT_FILES.svg));
    return { built: await build(dir, read, options), model: looksOutside ? undefined : read.model };
  });
}
