// Copies ignored files into a scratch copy. A link, hard or symbolic, would let a test write to the user's files.

import fs, { type Stats } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isInside, realPath } from "@rsa/compiler/node";
import { orNothing } from "@rsa/schemas";
import { AS_NEW_FILE } from "../../workspace/files/write-files.ts";

/** The user's tree, and its scratch copy. */
export interface CopyFolders {
  root: string;
  dir: string;
}

/** Caches, which may hold what was made of other code, and the interpreter's own data. */
export const NEVER_COPIED: RegExp =
  /(^|[\\/])(__pycache__|\.\w+_cache|\.(rsa|turbo|nx|tox|nox)|node_modules[\\/]\.(cache|vite|vite-temp|vitest))$/;
/** Launchers and editable installs, which hold absolute paths. */
const NAMES_PATHS = /[\\/](\.?bin[\\/][^\\/]+|[^\\/]+\.(pth|egg-link)|_+editable_[^\\/]+\.py)$/;
const LARGEST_LAUNCHER = 100_000;

export const statsOf = (path: string): Stats | undefined => fs.lstatSync(path, { throwIfNoEntry: false });

/** Returns the text with each path in the user's tree turned into that in the copy. */
export function intoCopy(text: string, { root, dir }: CopyFolders): string {
  const escaped = root.replace(/[^\w/]/g, "\\$&");
  return text.replace(new RegExp(`(?<![\\w.-])${escaped}(?![\\w.-])`, "g"), () => dir);
}

/** Returns the target for a link at `to` that stands for the one at `from`, and does not lead into the user's tree. */
export function targetOf(from: string, to: string, { root, dir }: CopyFolders): string {
  const written = fs.readlinkSync(from);
  if (!isAbsolute(written) && isInside(dir, resolve(dirname(to), written))) return written;
  const target = resolve(realPath(dirname(from)), written);
  const own = [target, realPath(target)].find((path) => isInside(root, path));
  return own ? relative(dirname(to), join(dir, relative(root, own))) : target;
}

function copyFile(from: string, to: string, stats: Stats, trees: CopyFolders): void {
  const bytes = stats.size < LARGEST_LAUNCHER && NAMES_PATHS.test(from) ? fs.readFileSync(from) : undefined;
  if (bytes?.includes(trees.root) && !bytes.includes(0)) {
    // It keeps a time of its own, so that it is written again for the next copy.
    fs.writeFileSync(to, intoCopy(bytes.toString(), trees), { mode: stats.mode });
    return;
  }
  fs.copyFileSync(from, to, AS_NEW_FILE);
  fs.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/**
 * Makes `to` hold what `from` holds. `to` may be left from an earlier copy, made at the time `madeMs`. Then only
 * what has changed since, on either side, is written.
 */
export async function mirror(from: string, to: string, trees: CopyFolders, madeMs = 0): Promise<void> {
  let pausedAt = performance.now();
  const pending: [string, string][] = [[from, to]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [source, copy] = pair;
    const [stats, old] = [statsOf(source), statsOf(copy)];
    const isSameFile =
      stats?.isFile() &&
      old?.isFile() &&
      stats.ctimeMs < madeMs &&
      stats.size === old.size &&
      stats.mode === old.mode &&
      Math.abs(stats.mtimeMs - old.mtimeMs) < 0.01;
    const target = stats?.isSymbolicLink() ? targetOf(source, copy, trees) : undefined;
    if (isSameFile || (old?.isSymbolicLink() && fs.readlinkSync(copy) === target)) continue;
    const isKeptFolder = stats?.isDirectory() && old?.isDirectory();
    if (old && !isKeptFolder) fs.rmSync(copy, { recursive: true, force: true });
    try {
      if (target) fs.symlinkSync(target, copy, linkTypeOf(source));
      else if (stats?.isFile()) copyFile(source, copy, stats, trees);
      else if (stats?.isDirectory()) {
        if (!isKeptFolder) fs.mkdirSync(copy);
        const names = new Set(fs.readdirSync(source).filter((name) => !NEVER_COPIED.test(source + sep + name)));
        for (const name of isKeptFolder ? fs.readdirSync(copy) : [])
          if (!names.has(name)) fs.rmSync(copy + sep + name, { recursive: true, force: true });
        for (const name of names) pending.push([source + sep + name, copy + sep + name]);
      }
    } catch (error) {
      // What this user cannot read, or what has just gone, a test could not read either.
      if (!["EACCES", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
    if (performance.now() - pausedAt < 50) continue;
    await nextTurn();
    pausedAt = performance.now();
  }
}

/** On Windows a link needs a privilege, but a junction to a folder does not. Other systems ignore the type. */
export const linkTypeOf = (link: string): "junction" | "file" =>
  orNothing(() => fs.statSync(link).isDirectory()) ? "junction" : "file";
