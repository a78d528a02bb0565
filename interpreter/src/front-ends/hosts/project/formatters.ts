// Keeps a project's formatters and linters off what `rsa install` and runs write. Those files cannot follow each
// project's style, and a formatter that rewrites a prompt's Handlebars changes what it says.

import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { withCalled } from "@rsa/compiler/machine";
import { type Model, orNothing, RsaError } from "@rsa/schemas";
import { readDefinition } from "../../../history/definition.ts";
import type { ProjectFiles } from "../../../performers/tests/find-command.ts";
import { RECEIPT_ENDING, RECEIPTS_FOLDER } from "../../../workspace/receipt-names.ts";
import { HOST_NAMES, SKILL_FOLDERS } from "../hosts.ts";
import type { SettingsFile } from "../settings/settings-file.ts";
import { isCopy } from "../setup/copy-marks.ts";
import type { ProjectSettings } from "../setup/project-settings.ts";
import { skillsIn } from "../setup/skill-copies.ts";
import { filesWithOurs } from "./personal-files.ts";
import { editLines, editList, escapeGlob, hasMark, type RulesEdit } from "./rule-blocks.ts";
import { WORKFLOW_FILE } from "./workflow.ts";

interface Tool {
  /** The files that can tell it what to ignore. The first that exists is used, or else the first. */
  files: string[];
  /** Matches the name of its settings, or a mention of it in `package.json`, `pyproject.toml` or pre-commit's list. */
  name: RegExp;
  /** Set if its file is never one that we made. Even an empty one then turns the tool on. */
  isUsersOwn?: true;
  /** Set if it reads only code. It then gets only the rules for such files. */
  reads?: RegExp;
  /** Returns a glob, which starts at the project's top, as the tool spells it. */
  spell(glob: string): string;
  edit(file: SettingsFile, edit: RulesEdit, project: ProjectSettings): void;
}

const asLine = (glob: string): string => `/${glob.replace(/\/\*\*$/, "")}`;
const asItIs = (glob: string): string => glob;

function isBiome1(settings: SettingsFile, project: ProjectSettings): boolean {
  const { dependencies, devDependencies } = Object(orNothing(() => project.file("package.json").get()));
  const versions = [
    project.file("node_modules/@biomejs/biome/package.json").get("version"),
    { ...dependencies, ...devDependencies }["@biomejs/biome"],
    settings.get("$schema"),
  ];
  return /(\d+)\.\d/.exec(versions.join(" "))?.[1] === "1";
}

/** An override leaves `files.includes` alone, whose meaning depends on its order and on the settings that it extends. */
function editBiome(file: SettingsFile, edit: RulesEdit, project: ProjectSettings): void {
  const [key, imports] = isBiome1(file, project) ? ["include", "organizeImports"] : ["includes", "assist"];
  const overrides = file.list("overrides");
  const found = overrides.findIndex((_, index) => hasMark(file.list("overrides", index, key).join()));
  const path = ["overrides", found < 0 ? overrides.length : found];
  const off = { enabled: false };
  if (found < 0 && edit([]).length === 0) return;
  if (found < 0) file.set(path, { [key]: [], formatter: off, linter: off, [imports]: off });
  editList(file, [...path, key], edit);
  if (file.list(...path, key).length === 0) file.remove(path);
}

const SCRIPTS = /\.[cm]?[jt]sx?$/;
const PYTHON = /\.pyi?$/;

const TOOLS: Tool[] = [
  { files: [".prettierignore"], name: /prettier|oxfmt/, spell: asLine, edit: editLines },
  { files: ["biome.json", "biome.jsonc"], name: /^biome\.jsonc?$/, isUsersOwn: true, spell: asItIs, edit: editBiome },
  {
    files: ["dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc"],
    name: /^\.?dprint\.jsonc?$/,
    isUsersOwn: true,
    spell: asItIs,
    edit: (file, edit) => editList(file, ["excludes"], edit),
  },
  { files: [".markdownlintignore"], name: /markdownlint(?!-cli2)/, spell: asLine, edit: editLines },
  {
    files: [".markdownlint-cli2.jsonc"],
    name: /markdownlint-cli2/,
    spell: asItIs,
    edit: (file, edit) => editList(file, ["ignores"], edit),
  },
  { files: [".eslintignore"], name: /^\.eslintrc/, reads: SCRIPTS, spell: asLine, edit: editLines },
  { files: [".ignore"], name: /\bruff\b/, reads: PYTHON, spell: asLine, edit: editLines },
];

/** Settings that are a program, or that a new file of ours would take the place of. */
const UNEDITABLE: { settings: RegExp; replaces: string; reads?: RegExp }[] = [
  { settings: /^eslint\.config\./, replaces: ".eslintignore", reads: SCRIPTS },
  { settings: /^\.markdownlint-cli2\.(yaml|[cm]js)$/, replaces: ".markdownlint-cli2.jsonc" },
];

/** Returns globs for the files that a skill's runs write, and for their copies under `jobs/`. */
const deliverableGlobs = (model: Model): string[] =>
  withCalled(model)
    .flatMap(({ projections }) => projections.map(({ output }) => posix.normalize(output)))
    // Such an output could name the project's own files.
    .filter((output) => !output.includes("{{") || /^(\.[^/{]+|[^/{]+\/[^/{]+)\//.test(output))
    .flatMap((output) => [output, posix.join(posix.dirname(output), "jobs/{{}}", posix.basename(output))])
    .map((path) => escapeGlob(path).replace(/\{\{.*?\}\}+/g, "*"));

/** A glob for files of ours. A folder's has the names of the files in it. */
type Ours = { glob: string; names?: string[] };

async function oursOfSkill(workspace: string, folder: string): Promise<Ours[]> {
  const dir = join(workspace, folder);
  const written = await readDefinition(dir).then(
    ({ model }) => deliverableGlobs(model),
    (error: unknown) => (error instanceof RsaError ? [] : Promise.reject(error)),
  );
  const names = isCopy(dir) && readdirSync(dir, { recursive: true, encoding: "utf8" });
  return [...(names ? [{ glob: `${escapeGlob(folder)}/**`, names }] : []), ...written.map((glob) => ({ glob }))];
}

/** Returns all that is installed now, what its runs will write, and the JSON files in which `tools` get our rules. */
async function oursIn(project: ProjectSettings, tools: Tool[]): Promise<Ours[]> {
  const { workspace } = project;
  const folders = SKILL_FOLDERS.flatMap((home) => skillsIn(workspace, home).map((name) => `${home}/${name}`));
  const ofSkills = (await Promise.all(folders.map((folder) => oursOfSkill(workspace, folder)))).flat();
  // The settings of a host that nobody named may be broken, which must stop nothing.
  const ofHosts = HOST_NAMES.flatMap((host) => orNothing(() => filesWithOurs(project, host)) ?? []).map(
    ({ name }) => name,
  );
  const ofProject = [SETTINGS_FILE, WORKFLOW_FILE].filter((name) => project.file(name).text !== "");
  const ofRuns = [".rsa/**", `${RECEIPTS_FOLDER}/*${RECEIPT_ENDING}`];
  const ours = [
    ...(ofHosts.length > 0 ? [...ofRuns, ...ofProject, ...ofHosts] : []).map((glob) => ({ glob })),
    ...ofSkills,
  ];
  const ofTools = tools.map((tool) => fileOf(project, tool)).filter((name) => /\.jsonc?$/.test(name));
  return ours.length > 0 ? [...ours, ...ofTools.map((glob) => ({ glob }))] : [];
}

const globsFor = (ours: Ours[], reads: RegExp | undefined): string[] =>
  ours.flatMap(({ glob, names = [glob] }) => (!reads || names.some((name) => reads.test(name)) ? glob : []));

const fileOf = ({ workspace }: ProjectSettings, { files }: Tool): string =>
  files.find((name) => existsSync(join(workspace, name))) ?? (files[0] as string);

/**
 * Adds rules for each tool that the project uses, and returns what a person has to add for one that cannot be told.
 * Earlier rules stay, since they may be for a teammate's host.
 */
export async function hideFromFormatters(project: ProjectSettings, { paths, read }: ProjectFiles): Promise<string[]> {
  const atTop = paths.filter((path) => !path.includes("/"));
  const mentions = ["package.json", "pyproject.toml", ".pre-commit-config.yaml"].flatMap((path) => read(path) ?? []);
  const traces = [...atTop.filter((name) => !/\.(md|txt)$/.test(name)), ...mentions];
  const uneditable = UNEDITABLE.flatMap((one) =>
    atTop.flatMap((name) => (one.settings.test(name) ? { ...one, name } : [])),
  );
  const tools = TOOLS.filter(
    ({ name, files }) =>
      traces.some((trace) => name.test(trace)) && !uneditable.some(({ replaces }) => files.includes(replaces)),
  );
  const ours = await oursIn(project, tools);
  const steps: string[] = [];
  for (const tool of tools) {
    const [name, added] = [fileOf(project, tool), globsFor(ours, tool.reads).map(tool.spell)];
    try {
      tool.edit(project.file(name), (rules) => [...rules, ...added], project);
    } catch (error) {
      if (!(error instanceof RsaError)) throw error;
      steps.push(`${name} got no rules for the installed files. ${error.message}`);
    }
  }
  for (const { name, reads } of uneditable) {
    const missing = globsFor(ours, reads).filter((glob) => !read(name)?.includes(glob));
    if (missing.length > 0) steps.push(`Add ${JSON.stringify(missing)} to "ignores" in ${name}.`);
  }
  return steps;
}

/** Takes back the rules for all that is no longer installed. A copy that was kept keeps its own. */
export async function showToFormatters(project: ProjectSettings): Promise<void> {
  const tools = TOOLS.filter((tool) => orNothing(() => hasMark(project.file(fileOf(project, tool)).text)));
  const ours = await oursIn(project, tools);
  for (const tool of tools) {
    const wanted = globsFor(ours, tool.reads).map(tool.spell);
    const file = project.file(fileOf(project, tool));
    file.isKept = tool.isUsersOwn === true;
    tool.edit(file, (rules) => rules.filter((rule) => wanted.includes(rule)), project);
  }
}
