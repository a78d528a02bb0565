// Holds the order of the folders that docs/architecture.md lists: each imports only those before it.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const LAYERS = [...read("docs/architecture.md").matchAll(/^\| `(\w+\/[\w/-]*)` \|/gm)].map(([, folder]) => folder);
const WORKSPACES = ["schemas", "compiler", "adapters", "interpreter"];

/** The index of the longest listed folder that holds the file. */
const layerOf = (file) =>
  LAYERS.indexOf(LAYERS.filter((folder) => file.startsWith(folder)).sort((a, b) => b.length - a.length)[0]);

const sources = WORKSPACES.flatMap((workspace) =>
  readdirSync(join(ROOT, workspace, "src"), { recursive: true }).map((file) => `${workspace}/src/${file}`),
).filter((file) => /\.tsx?$/.test(file) && !/\.test\.ts$|\/fixtures\//.test(file));

function resolved(file, specifier) {
  if (specifier.startsWith(".")) return relative(ROOT, join(ROOT, dirname(file), specifier));
  const [, workspace, entry] = /^@rsa\/(\w+)(.*)/.exec(specifier) ?? [];
  if (!workspace || entry.endsWith(".json")) return undefined;
  return join(workspace, JSON.parse(read(`${workspace}/package.json`)).exports[`.${entry}`]);
}

const imports = sources.flatMap((file) =>
  [...read(file).matchAll(/^(?:(?:import|export) [^;`]*?from )"([^"]+)";$|\bimport\("([^"]+)"\)/gm)].map(
    ([, specifier, dynamic]) => ({
      file,
      specifier: specifier ?? dynamic,
      target: resolved(file, specifier ?? dynamic),
    }),
  ),
);

test("every source file lies in a listed folder", () => {
  expect(sources.filter((file) => layerOf(file) < 0)).toEqual(["interpreter/src/index.ts"]);
});

test("no folder imports one that comes after it", () => {
  const wrong = imports.filter(({ file, target }) => layerOf(file) >= 0 && target && layerOf(target) > layerOf(file));
  expect(imports.length).toBeGreaterThan(1000);
  expect(wrong.map(({ file, target }) => `${file} imports ${target}`)).toEqual([]);
});

test("the machine imports nothing of Node, so that it runs in a browser", () => {
  const inMachine = imports.filter(({ file }) => file.startsWith("compiler/src/machine/"));
  expect(inMachine.filter(({ specifier }) => specifier.startsWith("node:"))).toEqual([]);
});

test("each workspace lists its exports, with no wildcard for source files", () => {
  const targets = WORKSPACES.flatMap((workspace) =>
    Object.values(JSON.parse(read(`${workspace}/package.json`)).exports),
  );
  expect(targets.filter((target) => target.includes("*"))).toEqual(["./*.json"]);
});
