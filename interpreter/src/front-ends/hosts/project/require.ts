import { posix } from "node:path";
import { canonicalJson, RsaError } from "@rsa/schemas";
import { requirementsIn } from "../../../workspace/requirements.ts";
import type { SettingsFile } from "../settings/settings-file.ts";

const CODE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|php|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|exs?|dart|sql)$/;
const NOT_THE_PRODUCT = /^(\.|(docs?|examples?|skills|vendor|node_modules)\/|[^/]+\.config\.\w+$)/;

/** Returns globs for each folder at the project's top that holds code, and for the code that lies at the top itself. */
function codeGlobs(paths: string[]): string[] {
  const code = paths.filter((path) => CODE.test(path) && !NOT_THE_PRODUCT.test(path));
  const globOf = (path: string): string =>
    path.includes("/") ? `${path.split("/")[0]}/**` : `*${posix.extname(path)}`;
  return [...new Set(code.map(globOf))].sort();
}

/**
 * Lets a run of `skill` change the files in `globs`, and returns them. Without globs the skill joins the first rule, or
 * else gets one for the project's code.
 */
export function addRequirement(
  file: SettingsFile,
  skill: string,
  globs: string[] | undefined,
  paths: string[],
): string[] {
  const rules = requirementsIn(file.text, file.name);
  const wanted = globs ?? (rules.find(({ skills }) => skills.includes(skill)) ?? rules[0])?.paths ?? codeGlobs(paths);
  if (wanted.length === 0)
    throw new RsaError("not-configured", "No code was found to require a run for. Name it: --require 'src/**'.");
  const index = rules.findIndex((rule) => canonicalJson(rule.paths) === canonicalJson(wanted));
  const skills = rules[index]?.skills;
  if (skills) file.set(["require", index, "skills"], [...new Set([...skills, skill])]);
  else file.set(["require", rules.length], { paths: wanted, skills: [skill] });
  // This throws, before anything is saved, if a glob leads out of the project.
  requirementsIn(file.text, file.name);
  return wanted;
}
