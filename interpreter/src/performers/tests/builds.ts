// Build output that git ignores belongs to no tree, and may have been made of other code. Tests that import it prove
// nothing until it is built again.

import { dirname, join, relative, resolve, sep } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { PACKAGE_MANAGERS, stepsOf, textOf, workspacesOf } from "./scripts.ts";

/** A command to run before the tests, in a folder that is given from the project's root. */
export interface Build {
  folder: string;
  command: string[];
}

interface Package {
  folder: string;
  manifest: { name?: string; main?: unknown; exports?: unknown; scripts?: { build?: string } };
  /** The names of its dependencies. */
  needs: string[];
}

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:\/[^"']*)?)["']/g;
/** These build what a task depends on by themselves. */
const TASK_RUNNERS = ["turbo", "nx", "lerna", "wireit"];

const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

function packageIn(folder: string): Package {
  const manifest = parseJson(textOf(join(folder, "package.json"))) ?? {};
  return { folder, manifest, needs: Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }) };
}

/** Whether the test command already starts every program that a folder's `build` script does. */
function isBuiltBy(command: string[], root: string, folder: string): boolean {
  const steps = stepsOf(command, root).filter(({ isRunner }) => !isRunner);
  if (steps.some(({ program }) => TASK_RUNNERS.includes(program))) return true;
  return stepsOf(["npm", "run", "build"], folder).every(({ program }) => steps.some((one) => one.program === program));
}

/**
 * Returns the `build` scripts that have to run before a package's tests, dependencies first. Those are of the packages
 * whose ignored output a test or another workspace imports. `ignored` is as `Trees.ignored` gives it.
 */
export async function buildsNeeded(
  root: string,
  command: string[],
  files: { ignored(): Promise<string[]>; tests(): Promise<string[]> },
): Promise<Build[]> {
  const [manager = ""] = command;
  const packages = PACKAGE_MANAGERS.includes(manager) ? [...workspacesOf(root), root].map(packageIn) : [];
  if (!packages.some(({ manifest }) => manifest.scripts?.build)) return [];

  const outputs = (await files.ignored()).filter((path) => !path.includes("node_modules"));
  const isOutput = (path: string): boolean =>
    outputs.some((output) => (path + sep).startsWith(resolve(root, output) + sep));
  const imported = (outputs.length > 0 ? await files.tests() : [])
    .filter((file) => /\.[cm]?[jt]sx?$/.test(file))
    .flatMap((file) =>
      [...textOf(join(root, file)).matchAll(RELATIVE_IMPORT)].map(([, path = ""]) =>
        resolve(root, dirname(file), path),
      ),
    );
  const ownerOf = (path: string): Package | undefined => packages.find(({ folder }) => path.startsWith(folder + sep));
  const stale = new Set(imported.filter(isOutput).map(ownerOf));
  for (const one of packages) {
    const { folder, manifest } = one;
    const isUsed = imported.includes(folder) || packages.some(({ needs }) => needs.includes(manifest.name ?? ""));
    const entries = stringsIn([manifest.main, manifest.exports]).map((entry) => resolve(folder, entry));
    if (isUsed && entries.some(isOutput)) stale.add(one);
  }

  const folders = new Set<string>();
  function add(one: Package | undefined): void {
    if (!one || !stale.delete(one)) return;
    for (const name of one.needs) add(packages.find(({ manifest }) => manifest.name === name));
    const builder = [one, packages.at(-1)].find((other) => other?.manifest.scripts?.build);
    if (builder) folders.add(builder.folder);
  }
  packages.forEach(add);
  return [...folders]
    .filter((folder) => !isBuiltBy(command, root, folder))
    .map((folder) => ({ folder: relative(root, folder), command: [manager, "run", "build"] }));
}
