import { parse as parseJson } from "jsonc-parser";
import { MAKEFILES, ruleOf } from "./scripts.ts";

/** A project's files, on disk or in a git tree. */
export interface ProjectFiles {
  read(path: string): string | undefined;
  paths: string[];
}

export interface CheckCommands {
  format?: string[];
  lint?: string[];
  typecheck?: string[];
}

interface Manifest {
  scripts?: Record<string, unknown>;
  packageManager?: unknown;
  workspaces?: unknown;
}

const manifestOf = (files: ProjectFiles, path = "package.json"): Manifest => parseJson(files.read(path) ?? "") ?? {};
const has = (files: ProjectFiles, ...paths: string[]): boolean => paths.some((path) => files.paths.includes(path));
const says = (files: ProjectFiles, path: string, pattern: RegExp): boolean => pattern.test(files.read(path) ?? "");

/** The script that `npm init` writes does not count. */
const hasScript = ({ scripts }: Manifest, name: string): boolean =>
  typeof scripts?.[name] === "string" && !/^\s*$|no test specified/.test(scripts[name]);

export function packageManagerOf(files: ProjectFiles): string {
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(String(manifestOf(files).packageManager))?.[1];
  if (declared) return declared;
  if (has(files, "pnpm-lock.yaml", "pnpm-workspace.yaml")) return "pnpm";
  if (has(files, "yarn.lock")) return "yarn";
  return has(files, "bun.lock", "bun.lockb") ? "bun" : "npm";
}

function packageTests(files: ProjectFiles): string[] | undefined {
  const manager = packageManagerOf(files);
  // `bun test` is Bun's own runner, and not the script.
  if (hasScript(manifestOf(files), "test")) return manager === "bun" ? ["bun", "run", "test"] : [manager, "test"];
  if (!manifestOf(files).workspaces && !has(files, "pnpm-workspace.yaml")) return undefined;
  if (!files.paths.some((path) => path.endsWith("/package.json") && hasScript(manifestOf(files, path), "test")))
    return undefined;
  if (manager === "pnpm") return ["pnpm", "-r", "test"];
  if (manager === "yarn" && has(files, ".yarnrc.yml")) return ["yarn", "workspaces", "foreach", "-A", "run", "test"];
  // Yarn 1 fails on a workspace without the script, and npm can run what it installed.
  return ["npm", "test", "--workspaces", "--if-present"];
}

const hasPytestSettings = (files: ProjectFiles): boolean =>
  has(files, "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py") ||
  says(files, "pyproject.toml", /^\s*\[tool\.pytest\b/m) ||
  says(files, "setup.cfg", /^\[tool:pytest\]/m) ||
  says(files, "tox.ini", /^\[pytest\]/m);

function goTests(files: ProjectFiles): string[] | undefined {
  const used = [...(files.read("go.work") ?? "").matchAll(/^\s*(?:use\s+)?(\.[^\s)]*)/gm)];
  if (used.length > 0) return ["go", "test", ...used.map(([, folder]) => `${folder?.replace(/\/$/, "")}/...`)];
  return has(files, "go.mod") ? ["go", "test", "./..."] : undefined;
}

function cargoTests(files: ProjectFiles): string[] | undefined {
  if (!has(files, "Cargo.toml")) return undefined;
  const takesAll = says(files, "Cargo.toml", /^\[workspace\]/m) && !says(files, "Cargo.toml", /^default-members/m);
  return ["cargo", "test", ...(takesAll ? ["--workspace"] : [])];
}

function make(files: ProjectFiles, ...targets: string[]): string[] | undefined {
  const makefile = MAKEFILES.map((name) => files.read(name)).find(Boolean) ?? "";
  const target = targets.find((name) => ruleOf(makefile, name));
  return target ? ["make", target] : undefined;
}

/** Returns the command that runs a project's tests, as far as its files tell. */
export function findTestCommand(files: ProjectFiles): string[] | undefined {
  const hasPythonTests = files.paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  // Such a recipe repeats the suite in other environments, where its results cannot be told apart.
  const usesEnvironments = MAKEFILES.some((name) =>
    /\b(tox|nox|hatch|pixi|conda|docker|podman)\b|--python\b/.test(ruleOf(files.read(name) ?? "", "test")?.[0] ?? ""),
  );
  return (
    packageTests(files) ??
    (hasPytestSettings(files) || (hasPythonTests && usesEnvironments) ? ["pytest"] : undefined) ??
    goTests(files) ??
    cargoTests(files) ??
    make(files, "test", "tests", "check") ??
    (hasPythonTests ? ["pytest"] : undefined)
  );
}

/** Returns the commands that format, lint and check the types of a project, as far as its files tell. */
export function findCheckCommands(files: ProjectFiles): CheckCommands {
  const script = (...names: string[]): string[] | undefined => {
    const name = names.find((one) => hasScript(manifestOf(files), one));
    return name ? [packageManagerOf(files), "run", name] : undefined;
  };
  const when = (holds: boolean, ...command: string[]): string[] | undefined => (holds ? command : undefined);
  const configures = (tool: string, ...own: string[]): boolean =>
    has(files, ...own) || says(files, "pyproject.toml", new RegExp(`^\\[tool\\.${tool}\\b`, "m"));
  const [isGo, isRust] = [has(files, "go.mod"), has(files, "Cargo.toml")];
  const found = {
    format:
      script("format", "fmt") ??
      make(files, "format", "fmt") ??
      when(configures("black"), "black", ".") ??
      when(configures("ruff\\.format"), "ruff", "format") ??
      when(isGo, "go", "fmt", "./...") ??
      when(isRust, "cargo", "fmt"),
    lint:
      script("lint", "check:lint") ??
      make(files, "lint") ??
      when(configures("ruff", "ruff.toml", ".ruff.toml"), "ruff", "check") ??
      when(has(files, ".flake8"), "flake8") ??
      when(isGo, "go", "vet", "./...") ??
      when(isRust, "cargo", "clippy"),
    typecheck:
      script("typecheck", "type-check", "check:types", "check:type", "types", "tsc") ??
      make(files, "typecheck") ??
      when(
        configures("mypy", "mypy.ini", ".mypy.ini"),
        "mypy",
        ...(says(files, "pyproject.toml", /^files\s*=/m) ? [] : ["."]),
      ) ??
      when(configures("pyright", "pyrightconfig.json"), "pyright"),
  };
  return Object.fromEntries(Object.entries(found).filter(([, command]) => command));
}
