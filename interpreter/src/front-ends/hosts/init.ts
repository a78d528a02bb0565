import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { writeOutputs } from "@rsa/compiler/command";
import { isInside, isPlainSkill, misnamedManifest } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { candidatesFor, isPath } from "../../workspace/locate.ts";
import { checkSkillName, ENTRY_FILE } from "./entry-point.ts";
import { plainScaffoldOf } from "./plain-scaffold.ts";
import { type Heads, scaffoldOf } from "./scaffold.ts";
import { installedPackage, schemaLink } from "./schema-link.ts";

const NO_MODULE =
  "# Only an app needs skill.machine.ts, which imports xstate. Remove this to have it written.\nmodule: false\n";

interface Created {
  skill: string;
  path: string;
  /** The folder of the plain skill that it starts from. */
  original?: string;
  files: string[];
}

const folderAt = (path: string): string => resolve(basename(path) === ENTRY_FILE ? dirname(path) : path);

/** Returns the folder that a name or a path means: that of a plain skill of the workspace, or else one in `skills/`. */
function folderMeant(workspace: string, target: string): string {
  if (isPath(target) || target === ENTRY_FILE) return folderAt(target);
  const plain = candidatesFor(workspace, target).find((dir) => isInside(workspace, dir) && isPlainSkill(dir));
  return plain ?? join(workspace, "skills", target);
}

const isInUse = (dir: string): boolean =>
  existsSync(dir) && (!statSync(dir).isDirectory() || readdirSync(dir).some((name) => name !== ".git"));

/**
 * Makes a skill in the workspace's `skills/`, or in the folder that `target` is a path to. It starts from the plain
 * skill in that folder, if there is one, or from the one in `from`, which is then left as it is.
 */
export function initSkill(workspace: string, target: string, from?: string): Created {
  const dir = folderMeant(workspace, target);
  const skill = checkSkillName(basename(dir));
  const original = from === undefined ? (isPlainSkill(dir) ? dir : undefined) : folderMeant(workspace, from);
  if (original !== undefined && !existsSync(join(original, ENTRY_FILE)))
    throw new RsaError("no-skill", `There is no ${ENTRY_FILE} in ${original}. Name the folder of a plain skill.`);

  // The project's own `tsc` would fail on a module whose import is not installed.
  const wantsModule = installedPackage("xstate", dir) !== undefined;
  const heads: Heads = {
    manifest: schemaLink(workspace, dir, "skill.schema.json").line,
    tests: schemaLink(workspace, dir, "skill-test.schema.json").line,
    module: wantsModule ? "" : NO_MODULE,
  };
  const scaffold = original === undefined ? scaffoldOf(skill, heads) : plainScaffoldOf(skill, dir, original, heads);
  const isTaken = (path: string): boolean => path !== ENTRY_FILE && existsSync(join(dir, path));
  if (dir === original ? Object.keys(scaffold).some(isTaken) : isInUse(dir))
    throw new RsaError("exists", `${dir} is in use, and rsa init overwrites nothing. Choose another name.`);
  const misnamed = misnamedManifest(dir);
  if (misnamed) throw new RsaError("exists", misnamed);

  for (const [path, text] of Object.entries(scaffold)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const { source, diagram } = compileSkill(dir);
  const generated = writeOutputs(dir, wantsModule ? { source, diagram } : { diagram }).map((file) => basename(file));
  return { skill, path: dir, original, files: [...Object.keys(scaffold), ...generated] };
}
