import { readSkill } from "../read.ts";
import { type Built, build, exitCodeOf, type Options, refuseCollisions } from "./build.ts";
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
  for (const dir of dirs) skills.push(await build(dir, readSkill(dir), options));
  // The process is left to end by itself, since `process.exit` would cut off what a pipe has not yet taken.
  process.exitCode = exitCodeOf(skills, options);
  await print(skills, options);
}
