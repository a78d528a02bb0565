import fs from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { calledFolders, isBundled, isInside, isSkill, MANIFEST_FILE, sha256 } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { hasSameSource, readDefinition, SCHEMA_LINK } from "../../../history/definition.ts";
import { resolveInside } from "../../../workspace/paths.ts";
import { BOOTLOADER_START, bootloaderSection, ENTRY_FILE, entryPointOf } from "../entry-point.ts";
import { schemaLink } from "../schema-link.ts";

export interface Changes {
  /** What was written or removed, relative to the workspace. */
  changed: string[];
  /** What was left as the user has it. */
  notes: string[];
}

/** Holds the digest of a copy as it was made, so that `uninstall` deletes nobody's edits. */
const INSTALL_MARK = ".rsa-installed";

/** No run reads these files of a skill, and a project's linter would. */
const FOR_AUTHORS = ["skill.machine.ts", "STATECHART.md", "skill.test.yaml", "skill-release.json"];

function digestOf(dir: string): string {
  const names = fs.readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const files = names.filter((name) => name !== INSTALL_MARK && fs.lstatSync(join(dir, name)).isFile());
  return sha256(files.map((name) => name + sha256(fs.readFileSync(join(dir, name)))).join());
}

/** A copy's link to the schema must lead there from its new folder. One that holds only on this machine is left out. */
function relink(workspace: string, manifest: string, folder: string): void {
  const { line, isRelative } = schemaLink(workspace, folder, "skill.schema.json");
  const text = fs.readFileSync(manifest, "utf8");
  if (!/^.*=https?:/.test(text) && fs.lstatSync(manifest).isFile())
    fs.writeFileSync(
      manifest,
      text.replace(SCHEMA_LINK, () => (isRelative ? line : "")),
    );
}

/** The project's own skill is linked, so that it has one source. Any other is copied, so that the project owns it. */
function place(workspace: string, source: string, target: string, isInternal = false): void {
  // A host offers whatever has a SKILL.md, so an internal skill that has one is copied without it.
  const entry = join(source, ENTRY_FILE);
  const hidesEntry = isInternal && fs.existsSync(entry);
  const root = fs.realpathSync(workspace);
  const isOwn = isInside(root, source) && !relative(root, source).split(sep).includes("node_modules");
  fs.mkdirSync(dirname(target), { recursive: true });
  if ((isOwn && !hidesEntry) || isInside(source, root)) {
    fs.symlinkSync(relative(dirname(target), source), target, "junction");
    return;
  }
  const draft = fs.mkdtempSync(join(dirname(dirname(target)), ".rsa-"));
  try {
    const filter = (path: string): boolean =>
      ![".git", ".rsa"].includes(basename(path)) &&
      !(FOR_AUTHORS.includes(basename(path)) && isSkill(dirname(path))) &&
      !(hidesEntry && path === entry);
    fs.cpSync(source, join(draft, "skill"), { recursive: true, verbatimSymlinks: true, filter });
    relink(workspace, join(draft, "skill", MANIFEST_FILE), target);
    fs.renameSync(join(draft, "skill"), target);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

const targetOf = (workspace: string, folder: string): string =>
  join(resolveInside(workspace, dirname(folder)), basename(folder));

/** Puts the skill in `source` at `folder`, a path in the workspace that ends in the skill's name. */
async function addSkill(workspace: string, source: string, folder: string, into: Changes): Promise<void> {
  const skill = basename(folder);
  const target = targetOf(workspace, folder);
  const definition = await readDefinition(source);
  const { model } = definition;
  const isNew = !fs.lstatSync(target, { throwIfNoEntry: false });
  if (isNew) {
    place(workspace, source, target, model.internal);
    into.changed.push(folder);
  } else if (!isSkill(target)) {
    throw new RsaError("exists", `${folder} is in the way, and holds no skill.yaml. Move it, and install again.`);
  } else if (!hasSameSource(definition, await readDefinition(target))) {
    into.notes.push(`${folder} differs from ${source}, and was kept. To replace it, remove it and install again.`);
  }

  const entry = join(target, ENTRY_FILE);
  if (!model.internal && !fs.existsSync(entry)) {
    fs.writeFileSync(entry, entryPointOf(skill, model.description || `Run the ${skill} workflow.`), { flag: "wx" });
    into.changed.push(`${folder}/${ENTRY_FILE}`);
  } else if (!model.internal && !fs.readFileSync(entry, "utf8").includes(BOOTLOADER_START)) {
    into.notes.push(
      `${folder}/${ENTRY_FILE} does not lead an agent to the runtime. Add this:\n${bootloaderSection(skill)}`,
    );
  }
  if (isNew && fs.lstatSync(target).isDirectory())
    fs.writeFileSync(join(target, INSTALL_MARK), `${digestOf(target)}\n`);
}

/** A call or `extends` finds its skill by a relative path, so each of those goes to that path from the new place. */
export async function addSkillWithChildren(
  workspace: string,
  source: string,
  folder: string,
  into: Changes,
): Promise<void> {
  const { model } = await readDefinition(source);
  if (model.internal)
    throw new RsaError("usage", `${basename(source)} is internal. Install a skill that calls or extends it.`);
  // A skill that is named as `rsa:NAME` is found in the package, from anywhere.
  const called = calledFolders(model).filter((path) => !isBundled(path));
  const isCarried = (path: string): boolean =>
    !path.startsWith("..") || called.some((other) => path.startsWith(`${other}/`));
  for (const path of called.filter((one) => !isCarried(one)))
    await addSkill(workspace, fs.realpathSync(join(source, path)), posix.join(folder, path), into);
  await addSkill(workspace, source, folder, into);
}

/** Removes a link, or a copy that is as it was made. */
export function removeSkill(workspace: string, folder: string, into: Changes): void {
  const target = targetOf(workspace, folder);
  const mark = join(target, INSTALL_MARK);
  const isUntouched = (): boolean => fs.existsSync(mark) && fs.readFileSync(mark, "utf8").trim() === digestOf(target);
  if (fs.lstatSync(target).isSymbolicLink() || isUntouched()) {
    fs.rmSync(target, { recursive: true });
    into.changed.push(folder);
  } else {
    into.notes.push(`${folder} may hold work of yours, and was kept. Delete it if it does not.`);
  }
}

/** The names of the reactive skills in one of a host's folders. */
export function skillsIn(workspace: string, folder: string): string[] {
  const dir = join(workspace, folder);
  return fs.existsSync(dir) ? fs.readdirSync(dir).filter((name) => isSkill(join(dir, name))) : [];
}

/** Returns the folders of the skills that were copied into one of a host's folders. */
export const copiesIn = (workspace: string, folder: string): string[] =>
  skillsIn(workspace, folder)
    .map((name) => `${folder}/${name}`)
    .filter((path) => fs.existsSync(join(workspace, path, INSTALL_MARK)));
