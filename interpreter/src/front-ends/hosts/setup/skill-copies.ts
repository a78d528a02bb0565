import fs from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { calledFolders, isBundled, isInside, isSkill, MANIFEST_FILE, namesIn, realPath } from "@rsa/compiler/node";
import { orNothing, RsaError } from "@rsa/schemas";
import { readDefinition, SCHEMA_LINK } from "../../../history/definition.ts";
import { BOOTLOADER_START, bootloaderSection, ENTRY_FILE, entryPointOf } from "../entry-point.ts";
import { schemaLink } from "../schema-link.ts";
import { isCopied, isCopy, isOurLink, isUneditedCopy, LINK_ENDING, markCopy } from "./copy-marks.ts";
import { comesWithPackage, driftOf } from "./upgrades.ts";
import { writablePath } from "./writable-path.ts";

export interface Changes {
  /** What was written or removed, relative to the workspace. */
  changed: string[];
  /** What was left as the user has it. */
  notes: string[];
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
  const hidesEntry = isInternal && fs.existsSync(join(source, ENTRY_FILE));
  const root = realPath(workspace);
  const isOwn = isInside(root, source) && !relative(root, source).split(sep).includes("node_modules");
  fs.mkdirSync(dirname(target), { recursive: true });
  // On Windows a link needs a privilege, and a junction holds a path of this machine.
  const isLinked = isOwn && !hidesEntry && process.platform !== "win32" && !isCopy(source);
  if (isLinked || isInside(source, root)) {
    fs.symlinkSync(relative(dirname(target), source) + LINK_ENDING, target, "junction");
    return;
  }
  const draft = fs.mkdtempSync(join(dirname(dirname(target)), ".rsa-"));
  try {
    const filter = (path: string): boolean => isCopied(path) && !(hidesEntry && path === join(source, ENTRY_FILE));
    fs.cpSync(source, join(draft, "skill"), { recursive: true, verbatimSymlinks: true, filter });
    relink(workspace, join(draft, "skill", MANIFEST_FILE), target);
    fs.renameSync(join(draft, "skill"), target);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

/** `folder` is a path in the workspace that ends in the skill's name. */
const targetOf = (workspace: string, folder: string): string =>
  join(writablePath(workspace, dirname(folder), "folder"), basename(folder));

/** Puts a skill in place of an unedited copy, which is put back if that fails. */
function replace(target: string, put: () => void): void {
  const aside = fs.mkdtempSync(join(dirname(dirname(target)), ".rsa-"));
  try {
    fs.renameSync(target, join(aside, "skill"));
    put();
  } finally {
    if (!fs.lstatSync(target, { throwIfNoEntry: false })) fs.renameSync(join(aside, "skill"), target);
    fs.rmSync(aside, { recursive: true, force: true });
  }
}

/** Puts the skill in `source` at `folder`, or upgrades the copy that is there. */
async function addSkill(workspace: string, source: string, folder: string, into: Changes): Promise<void> {
  const skill = basename(folder);
  const target = join(workspace, folder);
  const { model } = await readDefinition(source);
  const put = (): void => place(workspace, source, targetOf(workspace, folder), model.internal);
  const isNew = !fs.existsSync(target);
  if (isNew && isOurLink(target)) fs.unlinkSync(targetOf(workspace, folder));
  if (orNothing(() => fs.lstatSync(target)) && !isSkill(target))
    throw new RsaError("exists", `${folder} is in the way, and holds no skill.yaml. Move it, and install again.`);
  const drift = isNew ? undefined : await driftOf(workspace, folder, source);
  if (drift?.kind === "outdated") {
    replace(targetOf(workspace, folder), put);
    into.notes.push(`${folder} was upgraded: ${drift.files.join(", ")}.`);
  } else if (drift) into.notes.push(drift.message);
  else if (isNew) put();
  const isWritten = isNew || drift?.kind === "outdated";
  if (isWritten) into.changed.push(folder);

  const entry = join(target, ENTRY_FILE);
  if (!model.internal && !fs.existsSync(entry)) {
    const text = entryPointOf(skill, model.description || `Run the ${skill} workflow.`);
    fs.writeFileSync(writablePath(workspace, `${folder}/${ENTRY_FILE}`, "file"), text, { flag: "wx" });
    into.changed.push(`${folder}/${ENTRY_FILE}`);
  } else if (!model.internal && !fs.readFileSync(entry, "utf8").includes(BOOTLOADER_START)) {
    into.notes.push(
      `${folder}/${ENTRY_FILE} does not lead an agent to the runtime. Add this:\n${bootloaderSection(skill)}`,
    );
  }
  if (isWritten && fs.lstatSync(target).isDirectory()) markCopy(target, comesWithPackage(source));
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

/** Removes a link that `install` made, or a copy that is as it was made. */
export function removeSkill(workspace: string, folder: string, into: Changes): void {
  const target = join(workspace, folder);
  if (isOurLink(target) || isUneditedCopy(target)) {
    if (isOurLink(target)) fs.unlinkSync(targetOf(workspace, folder));
    else fs.rmSync(targetOf(workspace, folder), { recursive: true });
    into.changed.push(folder);
  } else if (fs.lstatSync(target).isSymbolicLink()) {
    into.notes.push(`${folder} is a link without the mark of rsa install, and was kept.`);
  } else {
    into.notes.push(`${folder} may hold work of yours, and was kept. Delete it if it does not.`);
  }
}

/** The names of the reactive skills in one of a host's folders, and of our links to skills that have gone. */
export function skillsIn(workspace: string, folder: string): string[] {
  const dir = join(workspace, folder);
  return namesIn(dir).filter((name) => isSkill(join(dir, name)) || isOurLink(join(dir, name)));
}

/** Returns the folders of the skills that were copied into one of a host's folders. */
export const copiesIn = (workspace: string, folder: string): string[] =>
  skillsIn(workspace, folder)
    .map((name) => `${folder}/${name}`)
    .filter((path) => isCopy(join(workspace, path)));
