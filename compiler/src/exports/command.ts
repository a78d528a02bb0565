// The parts of `rsa-compile` that `rsa` uses too.

export { writeOutputs } from "../6-write/outputs.ts";
export { findSkills, foldersIn } from "../cli/discover.ts";
export { fromRepositoryRoot } from "../cli/from-root.ts";
export { compilePaths } from "../cli/run.ts";
