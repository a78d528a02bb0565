import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { isInside, isSkill, writeAtomically } from "@rsa/compiler/disk";
import { RsaError } from "@rsa/schemas";
import { readDefinition } from "../runs/definition.ts";
import { resolveInside } from "../workspace/files.ts";
import { findSkill, isPath, listSkills, skillId } from "../workspace/locate.ts";
import { BOOTLOADER_START, bootloaderSection, checkSkillName, ENTRY_FILE, entryPointOf } from "./entry-point.ts";
import { type Launcher, SERVER_NAME, withLauncher } from "./hosts/config.ts";
import { HOSTS, type HostName } from "./hosts/hosts.ts";
import { jsonFormat } from "./hosts/json.ts";
import { tomlFormat } from "./hosts/toml.ts";
import { commandFile, packageFile } from "./package-files.ts";

interface Installed {
  skill: string;
  host: HostName;
  /** What was written, relative to the workspace. */
  changed: string[];
  /** What was left as the user has it. */
  notes: string[];
}

/** A host need not start a server in the project, nor with the user's PATH, and SQLite is built for this very Node. */
const launcherFor = (workspace: string): Launcher => ({
  command: process.execPath,
  args: [commandFile(), "mcp", "--workspace", workspace],
});

/** The user's own skills come before those that ship with the package. */
function sourceOf(workspace: string, skill: string): string {
  const bundled = packageFile(join("skills", skillId(skill)));
  const isBundled = !isPath(skill) && !listSkills(workspace).has(skill) && isSkill(bundled);
  return fs.realpathSync(isBundled ? bundled : findSkill(workspace, skill));
}

function planSettings(workspace: string, path: string): { file: string; before: string; after?: string } {
  const file = resolveInside(workspace, path);
  const bytes = fs.existsSync(file) ? fs.readFileSync(file) : Buffer.alloc(0);
  try {
    if (!isUtf8(bytes)) throw new SyntaxError("is not saved as UTF-8");
    const before = bytes.toString();
    const format = path.endsWith(".toml") ? tomlFormat : jsonFormat;
    return { file, before, after: withLauncher(format, before, launcherFor(workspace)) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new RsaError("bad-settings", `${path} ${error.message}. Nothing was changed: mend it, and install again.`);
  }
}

/** The project's own skill is linked, so that it has one source. Any other is copied, so that the project owns it. */
function place(workspace: string, source: string, target: string): void {
  const root = fs.realpathSync(workspace);
  const isOwn = isInside(root, source) && !relative(root, source).split(sep).includes("node_modules");
  fs.mkdirSync(dirname(target), { recursive: true });
  if (isOwn || isInside(source, root)) {
    fs.symlinkSync(relative(dirname(target), source), target, "junction");
    return;
  }
  const draft = fs.mkdtempSync(join(dirname(dirname(target)), ".rsa-"));
  try {
    const filter = (path: string): boolean => ![".git", ".rsa"].includes(basename(path));
    fs.cpSync(source, join(draft, "skill"), { recursive: true, verbatimSymlinks: true, filter });
    fs.renameSync(join(draft, "skill"), target);
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

/** Puts a skill where a host finds it, and the MCP server in the host's settings for this workspace. */
export async function installSkill(workspace: string, given: string, host: HostName): Promise<Installed> {
  const source = sourceOf(workspace, given);
  const skill = checkSkillName(skillId(given));
  const { model, source: read } = await readDefinition(source);
  const { skills, settings } = HOSTS[host];
  const { file, before, after } = planSettings(workspace, settings);
  const folder = `${skills}/${skill}`;
  const target = join(resolveInside(workspace, skills), skill);
  const changed: string[] = [];
  const notes: string[] = [];

  if (!fs.lstatSync(target, { throwIfNoEntry: false })) {
    place(workspace, source, target);
    changed.push(folder);
  } else if (!isSkill(target)) {
    throw new RsaError("exists", `${folder} is in the way, and holds no skill.yaml. Move it, and install again.`);
  } else if ((await readDefinition(target)).source?.digest !== read?.digest) {
    notes.push(`${folder} differs from ${source}, and was kept. To replace it, remove it and install again.`);
  }

  const entry = join(target, ENTRY_FILE);
  if (!fs.existsSync(entry)) {
    fs.writeFileSync(entry, entryPointOf(skill, model.description || `Run the ${skill} workflow.`), { flag: "wx" });
    changed.push(`${folder}/${ENTRY_FILE}`);
  } else if (!fs.readFileSync(entry, "utf8").includes(BOOTLOADER_START)) {
    notes.push(`${folder}/${ENTRY_FILE} does not lead an agent to the runtime. Add this:\n${bootloaderSection(skill)}`);
  }

  if (after === undefined) {
    notes.push(`${settings} has your own server named "${SERVER_NAME}", which was kept. It should run \`rsa mcp\`.`);
  } else if (after !== before) {
    writeAtomically(file, after, fs.statSync(file, { throwIfNoEntry: false })?.mode);
    changed.push(settings);
  }
  return { skill, host, changed, notes };
}
