// Reads what a command would start, through package scripts, Makefiles and shell scripts. No result depends on this
// reading. It tells which runners ought to have run, and what a failure kept from running.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseShell } from "shell-quote";
import { globSync } from "tinyglobby";
import { parseDocument } from "yaml";

export interface Step {
  /** A known runner, or else the program's name. */
  program: string;
  isRunner: boolean;
  cwd: string;
  /** If it fails, something after it does not run. */
  blocksMore: boolean;
}

const MOST_DEPTH = 8;
export const PACKAGE_MANAGERS: string[] = ["npm", "pnpm", "yarn"];
/** Programs that run the command in their arguments. */
const WRAPPERS =
  /^(npx|pnpx|corepack|c8|nyc|cross-env|env|dotenv|time|timeout|exec|uv|poetry|pdm|pipenv|coverage|python[\d.]*|node|xvfb-run|\$\w*)$/;

export const textOf = (path: string): string =>
  existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8") : "";
const programOf = (word: string): string => basename(word).replace(/\.(cmd|exe|[cm]?js)$/, "");

function runnerOf([first = "", ...args]: string[]): string | undefined {
  const program = programOf(first)
    .replace(/^_mocha$/, "mocha")
    .replace(/^py\.test$/, "pytest");
  if (["vitest", "jest", "mocha", "pytest"].includes(program)) return program;
  if (["node", "tsx"].includes(program) && args.includes("--test")) return "node";
  if (["go", "cargo"].includes(program) && args.find((arg) => !/^[-+]/.test(arg)) === "test") return program;
  return undefined;
}

/** Splits a line of shell into its commands, each with the operator that follows it. */
function commandsOf(line: string): { words: string[]; operator?: string }[] {
  const commands: { words: string[]; operator?: string }[] = [{ words: [] }];
  for (const token of parseShell(line.replace(/\$\{[^}]*\}?|\$\(\w+\)/g, "$X"), () => "$")) {
    const last = commands.at(-1) as (typeof commands)[number];
    if (typeof token === "string") last.words.push(token);
    else if ("pattern" in token) last.words.push(token.pattern);
    else if ("op" in token && /^(&&?|\|\|?|;)$/.test(token.op)) {
      last.operator = token.op;
      commands.push({ words: [] });
    }
  }
  return commands.filter(({ words }) => words.length > 0);
}

/** Whether a line of shell starts a known runner itself, and not through another script. */
export const namesRunner = (line: string): boolean =>
  commandsOf(line).some(({ words }) => words.some((_, at) => runnerOf(words.slice(at))));

const blocking = (steps: Step[]): Step[] => steps.map((step) => ({ ...step, blocksMore: true }));

/** Joins parts of which each runs only if the one before it passed. */
const inTurn = (parts: Step[][]): Step[] =>
  parts.filter((part) => part.length > 0).flatMap((part, at, all) => (at < all.length - 1 ? blocking(part) : part));

function stepsOfLine(line: string, start: string, depth: number): Step[] {
  let cwd = start;
  return commandsOf(line).flatMap(({ words, operator }) => {
    if (words[0] === "cd") cwd = resolve(cwd, words[1] ?? ".");
    const steps = stepsOf(words, cwd, depth + 1);
    return operator === "&&" ? blocking(steps) : steps;
  });
}

/** Returns the folders of the workspaces of the package in `cwd`. */
export function workspacesOf(cwd: string): string[] {
  const { workspaces } = parseJson(textOf(join(cwd, "package.json"))) ?? {};
  const globs =
    parseDocument(textOf(join(cwd, "pnpm-workspace.yaml"))).toJSON()?.packages ?? workspaces?.packages ?? workspaces;
  const manifests = Array.isArray(globs) ? globs.map((glob) => `${glob}/package.json`) : [];
  return globSync(manifests, { cwd, absolute: true, ignore: "**/node_modules" })
    .sort()
    .map((file) => resolve(dirname(file)));
}

function stepsOfScript(name: string, cwd: string, depth: number): Step[] {
  const scripts = parseJson(textOf(join(cwd, "package.json")))?.scripts;
  const lines = scripts?.[name] ? [`pre${name}`, name, `post${name}`].map((key) => String(scripts[key] ?? "")) : [];
  return inTurn(lines.map((line) => stepsOfLine(line, cwd, depth)));
}

function stepsOfPackageManager(program: string, args: string[], start: string, depth: number): Step[] {
  const valued = /^(--prefix|-C|--dir|--cwd|--filter|-F|--workspace|workspace)$/;
  const isValue = (at: number): boolean =>
    valued.test(args[at - 1] ?? "") || (program === "npm" && args[at - 1] === "-w");
  const cwd = resolve(start, args.find((_, at) => /^(--prefix|-C|--dir|--cwd)$/.test(args[at - 1] ?? "")) ?? ".");
  const at = args.findIndex(
    (arg, at) => !isValue(at) && !/^(-|(run|run-script|workspaces?|foreach|exec|x)$)/.test(arg),
  );
  const name = args[at] === "t" ? "test" : (args[at] ?? "");
  const isAcross = args.some((arg) => /^(-ws?|-r|-F|--recursive|--filter|(--)?workspaces?)(=|$)/.test(arg));
  const parts = (isAcross ? workspacesOf(cwd) : [cwd]).map((folder) => stepsOfScript(name, folder, depth));
  // npm goes on to the next workspace after a failure. The others stop, and their order is their own. Setting pnpm's
  // `bail` in the environment is no mend, since a failing script then exits with 0.
  const goesOn = program === "npm" || args.includes("--no-bail") || parts.filter((part) => part.length > 0).length < 2;
  const steps = goesOn ? parts.flat() : blocking(parts.flat());
  return steps.length > 0 || at < 0 ? steps : stepsOf(args.slice(at), cwd, depth + 1);
}

/** Finds a Makefile's rule: the whole of it, with its prerequisites and its recipe. */
export function ruleOf(makefile: string, target: string): RegExpExecArray | null {
  const name = target.replace(/[^\w/-]/g, "\\$&");
  return new RegExp(
    `^(?:[\\w./-]+ +)*${name}(?: +[\\w./-]+)* *:(?![:=])(.*)((?:\\r?\\n(?:\\r?\\n|#.*\\r?\\n)*\\t.*(?:(?<=\\\\)\\r?\\n.*)*)*)`,
    "m",
  ).exec(makefile);
}

export const MAKEFILES: string[] = ["GNUmakefile", "makefile", "Makefile"];

const stepsOfLines = (text: string, cwd: string, depth: number): Step[] =>
  inTurn(
    text
      .replace(/\\\r?\n/g, " ")
      .split(/\r?\n/)
      .map((line) => stepsOfLine(line.replace(/^[\s@+-]+/, ""), cwd, depth)),
  );

function stepsOfMake(targets: string[], cwd: string, depth: number): Step[] {
  const makefile = MAKEFILES.map((name) => textOf(join(cwd, name))).find(Boolean) ?? "";
  const variable = (whole: string, name: string): string =>
    name === "MAKE" ? "make" : (new RegExp(`^${name}\\s*[:?]*=(.*)`, "m").exec(makefile)?.[1]?.trim() ?? whole);
  const stepsOfTarget = (target: string): Step[] => {
    const [, needs = "", recipe = ""] = ruleOf(makefile, target) ?? [];
    const earlier = stepsOfMake(needs.replace(/#.*/, "").match(/\S+/g) ?? [], cwd, depth + 1);
    return inTurn([earlier, stepsOfLines(recipe.replace(/\$[({](\w+)[)}]/g, variable), cwd, depth)]);
  };
  return depth > MOST_DEPTH || targets.length === 0 ? [] : inTurn(targets.map(stepsOfTarget));
}

/** Returns the programs that a command would start, in their order. */
export function stepsOf(command: string[], cwd: string, depth = 0): Step[] {
  const words = command.slice(command.findIndex((word) => !/^\w+=/.test(word)));
  const [first = "", ...args] = words;
  const program = programOf(first);
  const runner = runnerOf(words);
  const itself = [{ program: runner ?? program, isRunner: runner !== undefined, cwd, blocksMore: false }];
  if (runner || depth > MOST_DEPTH) return itself;
  if (PACKAGE_MANAGERS.includes(program)) return stepsOfPackageManager(program, args, cwd, depth);
  if (program === "node" && args[0] === "--run") return stepsOfScript(args[1] ?? "", cwd, depth);
  if (program === "make") {
    const folder = args.find((_, at) => args[at - 1] === "-C");
    return stepsOfMake(
      args.filter((arg) => !/^-|=/.test(arg) && arg !== folder),
      resolve(cwd, folder ?? "."),
      depth,
    );
  }
  const isShell = ["sh", "bash"].includes(program);
  if (isShell && /^-\w*c$/.test(args[0] ?? "")) return stepsOfLine(args[1] ?? "", cwd, depth);
  // It runs one command on all the files that it finds.
  const globbed = program === "glob" && args.find((_, at) => /^(-c|--cmd)$/.test(args[at - 1] ?? ""));
  if (globbed) return stepsOfLine(globbed, cwd, depth);
  if (isShell || first.endsWith(".sh"))
    return stepsOfLines(textOf(resolve(cwd, isShell ? (args[0] ?? "") : first)), cwd, depth);
  const inner = args.findIndex((arg, at) => runnerOf(args.slice(at)) || PACKAGE_MANAGERS.includes(arg));
  return WRAPPERS.test(program) && inner >= 0 ? stepsOf(args.slice(inner), cwd, depth + 1) : itself;
}
