// A runner's configuration can name files that run before every test. Those decide how the tests run, wherever they lie.

import { posix } from "node:path";
import { orNothing } from "@rsa/schemas";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Trees } from "../../workspace/files/trees.ts";
import { isRunnerSetting } from "./old-form.ts";
import { namesRunner } from "./scripts.ts";

/** A key of Vitest, Jest or Mocha with its value: a list in brackets, a list in YAML, or one text. */
const SETUP_KEY =
  /\b(?:setupFiles\w*|globalSetup|globalTeardown|testEnvironment|require|file)["']?\s*:\s*(\[[^\]]*\]|(?:-\s.*\s*)+|.*)/g;
const SETUP_FLAG = /(?:^|\s)(?:-r|--(?:require|import|file|setupFiles\w*))[ =](\S+)/g;
const ENDING = /(\/index)?\.[cm]?[jt]sx?$/;

const valuesOf = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, value = ""]) => value);

/** Returns the parts of a file that name setup files. In `package.json`, `require` is also a key of `exports`. */
function setupsIn(path: string, text: string): string[] {
  if (posix.basename(path) !== "package.json") return [...valuesOf(text, SETUP_KEY), ...valuesOf(text, SETUP_FLAG)];
  const { scripts = {}, jest, mocha } = JSON.parse(text.replace(/^\uFEFF/, ""));
  const lines = Object.values(scripts).map(String).filter(namesRunner);
  return [
    ...valuesOf(JSON.stringify([jest, mocha], null, 1), SETUP_KEY),
    ...lines.flatMap((line) => valuesOf(line, SETUP_FLAG)),
  ];
}

/** Returns those of the `changed` paths that the base's configuration names as setup files. */
export async function setupFilesAmong(trees: Trees, base: TreeId, changed: string[]): Promise<Set<string>> {
  const scripts = changed.filter((path) => ENDING.test(path));
  const configures = (path: string): boolean =>
    (isRunnerSetting(path) || /(^|\/)(package\.json|vite\.config\.\w+)$/.test(path)) &&
    scripts.some((script) => `./${script}`.startsWith(`./${path.slice(0, path.lastIndexOf("/") + 1)}`));
  const named = new Set<string>();
  for (const path of scripts.length > 0 ? (await trees.pathsAround(base, scripts)).filter(configures) : []) {
    const text = (await trees.read(base, path)) ?? "";
    const values = orNothing(() => setupsIn(path, text)) ?? [];
    for (const name of values
      .join(" ")
      .replaceAll("<rootDir>", ".")
      .match(/[\w@./-]+/g) ?? [])
      named.add(posix.join(posix.dirname(path), name).replace(ENDING, ""));
  }
  return new Set(scripts.filter((script) => named.has(script.replace(ENDING, ""))));
}
