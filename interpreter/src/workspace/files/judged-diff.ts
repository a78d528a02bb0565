import { posix } from "node:path";
import type { Diff } from "@rsa/schemas";
import type { Difference } from "./patterns.ts";
import type { TreeId, Trees } from "./trees.ts";

/** Package managers write these. They are long, and would crowd out the code. */
const LOCK_FILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock deno.lock Cargo.lock go.sum go.work.sum
  poetry.lock uv.lock pdm.lock Pipfile.lock pylock.toml pixi.lock conda-lock.yml Gemfile.lock composer.lock mix.lock
  pubspec.lock Podfile.lock Package.resolved packages.lock.json gradle.lockfile flake.lock .terraform.lock.hcl`.split(
    /\s+/,
  ),
);

const isLockFile = ({ path }: Difference): boolean => LOCK_FILES.has(posix.basename(path));

/** Git takes a file for binary at its first NUL, though a comment can hold one in code that still runs. */
function isTextWithNul(content = ""): boolean {
  return content.includes("\0") && content.replace(/[\0\uFFFD]/g, "").length > 0.9 * content.length;
}

async function patchOf(trees: Trees, from: TreeId, to: TreeId, paths: string[]): Promise<string> {
  const plain = paths.length > 0 ? await trees.patch(from, to, paths) : "";
  if (!/^Binary files /m.test(plain)) return plain;
  const texts: string[] = [];
  for (const path of paths) {
    // A file that is too large to be kept cannot be read, and is only named.
    const read = (tree: TreeId): Promise<string | undefined> => trees.read(tree, path).catch(() => undefined);
    const [before, after] = [await read(from), await read(to)];
    if (isTextWithNul(after?.includes("\0") ? after : before)) texts.push(path);
  }
  if (texts.length === 0) return plain;
  const others = paths.filter((path) => !texts.includes(path));
  const shown = (await trees.patch(from, to, texts, { asText: true })).replaceAll("\0", "\\0");
  return shown + (others.length > 0 ? await trees.patch(from, to, others) : "");
}

/** Returns these differences as a judge reads them. Binary files and lock files are named, and not shown. */
export async function diffOf(trees: Trees, from: TreeId, to: TreeId, differences: Difference[]): Promise<Diff> {
  const shown = differences.filter((one) => !isLockFile(one)).map(({ path }) => path);
  const whole = await patchOf(trees, from, to, shown);
  // A line of a file's contents always has a sign or a space before it, so it cannot pass for a header.
  const files = whole
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((patch) => ({
      path: /^diff --git .*? "?b\/(.*?)"?\n/s.exec(patch)?.[1] ?? "files too large to compare",
      // The ids of the contents tell a judge nothing. Those of a binary file stay, since nothing else shows its edit.
      patch: patch.replace(/\nindex [^\n]*(?=\n--- )/, ""),
    }));
  const locks = differences.filter(isLockFile).map(({ path, kind }) => ({
    path,
    patch: `The lock file ${JSON.stringify(path)} was ${kind}, and is not shown.\n`,
  }));
  return { files: [...files, ...locks] };
}
