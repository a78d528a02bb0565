// A scratch copy has its own copy of everything, dependencies included. Those are kept between runs and brought up to
// date, so that only the first copy of a project pays for them. A run takes them by a rename, so no two share them.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { isInside, realPath, sha256 } from "@rsa/compiler/node";
import { type CopyFolders, intoCopy, linkTypeOf, mirror, NEVER_COPIED, statsOf, targetOf } from "./mirror.ts";
import siteCustomize from "./sitecustomize.py?raw";
import { privateFolder, withTemporaryFolder } from "./temporary.ts";

export interface ScratchCopy {
  dir: string;
  /** The variables with which commands must run there. */
  env: NodeJS.ProcessEnv;
  /** Why a run there may have used the code of the user's tree. Read it after the run, which may show a reason. */
  readonly doubt?: string;
  /** Ignored paths that were too large to copy, or are repositories of their own. */
  leftOut: string[];
}

export interface ScratchOptions {
  root: string;
  /** The ignored paths of the user's tree, as `git ls-files -oi --exclude-standard --directory` lists them. */
  ignored: string[];
  /** Writes the tracked files into an empty folder. */
  fill(dir: string): Promise<void>;
}

/** The most that an ignored path may hold, unless it holds dependencies. */
const MOST_BYTES = 256 * 2 ** 20;
const NO_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};

const holdsDependencies = (path: string): boolean =>
  ["node_modules", "vendor", ".yarn"].includes(basename(path)) ||
  ["pyvenv.cfg", "conda-meta"].some((name) => fs.existsSync(join(path, name)));
const isCargoOutput = (path: string): boolean =>
  fs.existsSync(join(path, ".rustc_info.json")) ||
  (basename(path) === "target" && fs.existsSync(join(path, "../Cargo.toml")));

function* entriesUnder(folder: string): Generator<[string, fs.Dirent]> {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    yield [join(folder, entry.name), entry];
    if (entry.isDirectory()) yield* entriesUnder(join(folder, entry.name));
  }
}

function isTooMuch(path: string): boolean {
  const stats = statsOf(path);
  let bytes = stats?.size ?? 0;
  try {
    for (const [inner, { name }] of stats?.isDirectory() ? entriesUnder(path) : []) {
      bytes += statsOf(inner)?.size ?? 0;
      if (name === ".git" || bytes > MOST_BYTES) return true;
    }
  } catch {
    // It holds a folder that this user cannot read, such as a container's data.
    return true;
  }
  return bytes > MOST_BYTES;
}

/** Returns whether a folder could be moved. It cannot if another run was first. */
function move(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/** Leads the tracked links into the copy, and returns whether it holds Rust. */
function settleTrackedFiles(trees: CopyFolders): boolean {
  const entries = [...entriesUnder(trees.dir)];
  const isRust = entries.some(([, { name }]) => name === "Cargo.toml");
  const now = new Date();
  for (const [path, entry] of entries) {
    // Cargo goes by times, so every file must be newer than what an earlier copy built.
    if (isRust && entry.isFile()) fs.utimesSync(path, now, now);
    if (!entry.isSymbolicLink()) continue;
    const target = targetOf(path, path, trees);
    const type = linkTypeOf(path);
    fs.rmSync(path);
    fs.symlinkSync(target, path, type);
  }
  return isRust;
}

/** Gives the copy a repository of its own, which borrows the user's objects and cannot push. */
async function addRepository({ root, dir }: CopyFolders, clone: string): Promise<void> {
  const git = (...args: string[]): Promise<unknown> =>
    promisify(execFile)("git", ["-c", "core.hooksPath=/dev/null", ...args], {
      env: { ...process.env, ...NO_REPOSITORY },
    });
  try {
    await git(
      "clone",
      "--quiet",
      "--shared",
      "--no-checkout",
      "--template=",
      "-c",
      "remote.origin.pushurl=/dev/null",
      root,
      clone,
    );
    fs.renameSync(join(clone, ".git"), join(dir, ".git"));
    await git("-C", dir, "read-tree", "HEAD");
  } catch {
    // The user's tree is no repository, or has no commit. Most suites never ask.
  }
}

function variablesOf(trees: CopyFolders, python: string, target: string | undefined): NodeJS.ProcessEnv {
  // An active virtual environment, for example, is on the PATH.
  const moved = Object.entries(process.env).filter(
    ([name, value]) => value?.includes(trees.root) && !name.startsWith("RSA_"),
  );
  return {
    ...Object.fromEntries(moved.map(([name, value]) => [name, intoCopy(value as string, trees)])),
    ...NO_REPOSITORY,
    ...(target && { CARGO_TARGET_DIR: target, CARGO_BUILD_BUILD_DIR: target }),
    PWD: trees.dir,
    PYTHONPATH: [python, intoCopy(process.env.PYTHONPATH ?? "", trees)].filter(Boolean).join(delimiter),
    PYTHONDONTWRITEBYTECODE: "1",
    // These would install the copy's packages, perhaps into an environment that the user shares.
    UV_NO_SYNC: "1",
    pnpm_config_verify_deps_before_run: "false",
  };
}

/** Gives `work` a private copy of a project, outside its tree, and removes it afterwards. */
export function withScratchCopy<T>(options: ScratchOptions, work: (copy: ScratchCopy) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (home) => {
    const root = fs.realpathSync(options.root);
    const dir = join(home, "tree", basename(root));
    const trees = { root, dir };
    const python = join(home, "python");
    for (const folder of [dir, python]) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(python, "sitecustomize.py"), siteCustomize);
    fs.writeFileSync(join(python, "copy.json"), JSON.stringify([root, dir]));

    // What is kept is taken before the files are written, so that nothing in it is newer than they are.
    const [shelf, kept] = [join(privateFolder(), `kept-${sha256(root).slice(0, 24)}`), join(home, "kept")];
    move(shelf, kept);
    const madeMs = statsOf(join(kept, "made"))?.mtimeMs;
    const next = join(home, "to-keep");
    fs.mkdirSync(next);
    fs.writeFileSync(join(next, "made"), "");
    const borrowed = new Map<string, string>();
    const borrow = (path: string, copy: string): void => {
      const name = sha256(path).slice(0, 24);
      move(join(kept, name), copy);
      borrowed.set(copy, join(next, name));
    };

    await options.fill(dir);
    const target = settleTrackedFiles(trees) ? join(statsOf(join(dir, "target")) ? home : dir, "target") : undefined;
    if (target) borrow("Cargo's output", target);
    const leftOut: string[] = [];
    for (const path of options.ignored.map((entry) => entry.replace(/\/$/, "")).sort()) {
      const [from, copy] = [resolve(root, path), resolve(dir, path)];
      const parent = realPath(dirname(copy));
      const isPlaceFree = isInside(dir, parent) && statsOf(parent)?.isDirectory() !== false && !statsOf(copy);
      if (
        !isPlaceFree ||
        NEVER_COPIED.test(path) ||
        isCargoOutput(from) ||
        leftOut.some((one) => path.startsWith(`${one}/`))
      )
        continue;
      const isDependencies = holdsDependencies(from) && fs.existsSync(from);
      if (!isDependencies && isTooMuch(from)) {
        leftOut.push(path);
        continue;
      }
      fs.mkdirSync(parent, { recursive: true });
      if (isDependencies) borrow(path, copy);
      // Worktrees often share their dependencies through a link.
      await mirror(isDependencies ? realPath(from) : from, copy, trees, madeMs);
    }
    await addRepository(trees, join(home, "clone"));

    const stray = join(python, "stray");
    try {
      return await work({
        dir,
        env: variablesOf(trees, python, target),
        leftOut,
        get doubt() {
          if (!fs.existsSync(stray)) return undefined;
          return `Python loaded ${fs.readFileSync(stray, "utf8")} from the working tree, and not from the scratch copy.`;
        },
      });
    } finally {
      const saved = [...borrowed].filter(([copy, place]) => statsOf(copy)?.isDirectory() && move(copy, place));
      if (saved.length > 0) move(next, shelf);
    }
  });
}
