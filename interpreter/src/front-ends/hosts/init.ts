import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { compileSkill } from "@rsa/compiler";
import { writeOutputs } from "@rsa/compiler/command";
import { isInside } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { isPath } from "../../workspace/locate.ts";
import { checkSkillName } from "./entry-point.ts";
import { PACKAGE_NAME, packageFile } from "./package-files.ts";
import { scaffoldOf } from "./scaffold.ts";

const SCHEMA = "schemas/skill.schema.json";

interface Created {
  skill: string;
  path: string;
  files: string[];
}

function installedSchema(dir: string): string | undefined {
  const file = join(dir, "node_modules", PACKAGE_NAME, SCHEMA);
  if (existsSync(file)) return file;
  return dir === dirname(dir) ? undefined : installedSchema(dirname(dir));
}

/** Relative where the project holds the package, so that it resolves in every checkout. */
function schemaReference(workspace: string, dir: string): string {
  const own = packageFile(SCHEMA);
  const local = installedSchema(dir) ?? (isInside(workspace, own) ? own : undefined);
  return local === undefined ? pathToFileURL(own).href : encodeURI(relative(dir, local).replaceAll(sep, "/"));
}

/** Makes a skill in the workspace's `skills/`, or in the folder that `target` is a path to. */
export function initSkill(workspace: string, target: string): Created {
  const skill = checkSkillName(isPath(target) ? basename(resolve(target)) : target);
  const dir = isPath(target) ? resolve(target) : join(workspace, "skills", skill);
  if (existsSync(dir) && (!statSync(dir).isDirectory() || readdirSync(dir).some((name) => name !== ".git"))) {
    throw new RsaError("exists", `${dir} is in use, and rsa init overwrites nothing. Choose another name.`);
  }
  const scaffold = scaffoldOf(skill, schemaReference(workspace, dir));
  for (const [path, text] of Object.entries(scaffold)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { flag: "wx" });
  }
  const { source, diagram } = compileSkill(dir);
  const generated = writeOutputs(dir, { source, diagram }).map((file) => basename(file));
  return { skill, path: dir, files: [...Object.keys(scaffold), ...generated] };
}
