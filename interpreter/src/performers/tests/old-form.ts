// Tells which parts of a project are its tests, so that they can be put back as the base wrote them.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { matcherOf } from "../../workspace/files/patterns.ts";
import { withOldRustTests } from "./rust-tests.ts";
import { MAKEFILES, namesRunner, ruleOf } from "./scripts.ts";

/** The default of `paths.tests`. */
export const DEFAULT_TEST_PATHS: string[] = [
  "**/{test,tests,spec,__tests__,testdata,test-data,test_data}/**",
  "**/{__snapshots__,__mocks__,__fixtures__,fixtures,test-utils,test_utils,testutil,testutils,test-helpers}/**",
  "**/{test,tests}.{js,cjs,mjs,jsx,ts,cts,mts,tsx,py,rs}",
  "**/test[-_]*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,py}",
  "**/*[-_.]{test,spec,test-d}.{js,cjs,mjs,jsx,ts,cts,mts,tsx}",
  "**/*_test.{py,go,rs}",
  "**/*_tests.{py,rs}",
  "**/*.{snap,snapshot,golden}",
  "!**/{__pycache__,node_modules}/**",
];

const RUNNER_SETTINGS = [
  "**/{vitest,jest}.{config,workspace,projects,setup}.*",
  "**/{vitest,jest}.*.{config,setup}.*",
  "**/{.mocharc,.mocharc.*,mocha.opts,setupTests.*,node.config.json,.c8rc,.c8rc.*,.nycrc,.nycrc.*,.taprc,ava.config.*}",
  "**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,conftest.py,pytest.py,sitecustomize.py,usercustomize.py}",
  "**/{.npmrc,.cargo/config,.cargo/config.toml,.config/nextest.toml}",
];

let matchesSetting: ((path: string) => boolean) | undefined;

/** Whether a whole file configures a runner. */
export function isRunnerSetting(path: string): boolean {
  matchesSetting ??= matcherOf(RUNNER_SETTINGS);
  return matchesSetting(path);
}

/** Whether a command names a file as its script or its configuration. A known runner's other arguments may be code. */
export function isSettingOf(command: string[], path: string): boolean {
  if (command.includes("make") && /^(GNU)?makefile$/i.test(path)) return true;
  const at = command.findIndex((word) => posix.normalize(word) === path);
  if (at < 0) return false;
  return (
    /^(-c|-r|--(config|require|import))$/.test(command[at - 1] ?? "") || !namesRunner(command.slice(0, at).join(" "))
  );
}

type Table = Record<string, unknown>;
type Restore = (base: string | undefined, text: string) => string;

const valueAt = (table: unknown, keys: string[]): unknown =>
  keys.reduce((value, key) => (value as Table | undefined)?.[key], table);

/** Gives `now` the values that `old` has at these keys, and returns whether any differed. */
function restoreKeys(old: Table, now: Table, paths: string[][]): boolean {
  const differing = paths.filter((keys) => !isDeepStrictEqual(valueAt(old, keys), valueAt(now, keys)));
  for (const keys of differing) {
    let parent = now;
    for (const key of keys.slice(0, -1)) {
      parent[key] ??= {};
      parent = parent[key] as Table;
    }
    const [key, value] = [keys.at(-1) as string, valueAt(old, keys)];
    if (value === undefined) delete parent[key];
    else parent[key] = value;
  }
  return differing.length > 0;
}

const restorePackage: Restore = (base, text) => {
  const [old, now] = [parseJson(base ?? "") ?? {}, JSON.parse(text.replace(/^\uFEFF/, ""))];
  // A new workspace keeps its scripts, since the root's command may fail without them.
  const scripts = Object.entries(base === undefined ? {} : { ...now.scripts, ...old.scripts })
    .filter(([name, line]) => /^(pre|post)?test($|[:_-])/.test(name) || namesRunner(String(line)))
    .map(([name]) => ["scripts", name]);
  const settings = ["jest", "mocha", "c8", "nyc", "ava", "tap"].map((key) => [key]);
  return restoreKeys(old, now, [...scripts, ...settings]) ? `${JSON.stringify(now, null, 2)}\n` : text;
};

const restoreToml =
  (...paths: string[]): Restore =>
  (base = "", text) => {
    const read = (toml: string): Table => parseToml(toml.replace(/^\uFEFF/, ""), { integersAsBigInt: true });
    const now = read(text);
    return restoreKeys(
      read(base),
      now,
      paths.map((path) => path.split(".")),
    )
      ? stringifyToml(now, { numbersAsFloat: true })
      : text;
  };

/** For a file whose test part is one stretch of text, which may stand at its end. */
const restoreStretch =
  (find: (text: string) => string | undefined): Restore =>
  (base = "", text) => {
    const [old = "", now] = [find(base), find(text)];
    if (old.trim() === (now ?? "").trim()) return text;
    return now === undefined ? `${text}\n${old}\n` : text.replace(now, () => `${old}\n`);
  };

const restoreIni = restoreStretch((text) => /^\[(tool:)?pytest\].*(\r?\n(?!\[).*)*/m.exec(text)?.[0]);
const restoreMakefile = restoreStretch((text) => ruleOf(text, "test")?.[0]);

/** Returns the property `test: {…}` of a Vite configuration. */
function testProperty(text: string): string | undefined {
  const start = text.search(/(?<=[{,\n]\s*)test\s*:\s*\{/);
  const tokens = text.slice(start).matchAll(/\/\/.*|\/\*[\s\S]*?\*\/|(["'`])(?:(?!\1)[^\\]|\\.)*\1|[{}]/g);
  let depth = 0;
  for (const { 0: token, index } of start < 0 ? [] : tokens) {
    depth += Number(token === "{") - Number(token === "}");
    if (depth === 0) return text.slice(start, start + index + 1);
  }
  return undefined;
}

const restoreVite: Restore = (base, text) => {
  const [old, now] = [testProperty(base ?? ""), testProperty(text)];
  if (old === now) return text;
  return now === undefined ? (base as string) : text.replace(now, () => old ?? "test: {}");
};

function restorerOf(path: string): Restore | undefined {
  const name = posix.basename(path);
  if (name === "package.json") return restorePackage;
  if (name === "pyproject.toml") return restoreToml("tool.pytest");
  if (name === "Cargo.toml")
    return restoreToml("test", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "profile.test");
  if (name === "setup.cfg" || name === "tox.ini") return restoreIni;
  if (MAKEFILES.includes(name)) return restoreMakefile;
  if (/^vite\.config\.[cm]?[jt]s$/.test(name)) return restoreVite;
  return name.endsWith(".rs") ? (base = "", text) => withOldRustTests(base, text) : undefined;
}

/** Whether a file may hold tests or a runner's settings beside other things. */
export const mayMixTests = (path: string): boolean => restorerOf(path) !== undefined;

/** Returns the new file with only its test parts as the base wrote them. A file that is gone stays gone. */
export function withOldTests(
  path: string,
  baseText: string | undefined,
  newText: string | undefined,
): string | undefined {
  if (newText === undefined || newText === baseText) return newText;
  try {
    return restorerOf(path)?.(baseText, newText) ?? newText;
  } catch {
    // A manifest that cannot be parsed has no parts. Its runner will say what is wrong with it.
    return newText;
  }
}
