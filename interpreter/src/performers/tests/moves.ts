// A test that moves together with its code finds that code only at the new place. Its old form is put back there.

import { posix } from "node:path";
import type { TreeId } from "../../workspace/files/objects.ts";
import type { Difference } from "../../workspace/files/patterns.ts";
import type { Trees } from "../../workspace/files/trees.ts";

const foldersOf = (path: string): string[] => path.split("/").slice(0, -1);

/** Returns the folder that a file left and the one that it went to, without the subfolders that came along. */
function folderMove(before: string, after: string): [string, string] {
  const [from, to] = [foldersOf(before), foldersOf(after)];
  while (from.length > 0 && from.at(-1) === to.at(-1)) {
    from.pop();
    to.pop();
  }
  return [from.map((name) => `${name}/`).join(""), to.map((name) => `${name}/`).join("")];
}

/** It is the same for `cart.ts`, `cart.test.ts`, `cart_test.go` and `test_cart.py`. */
const subjectOf = (path: string): string => posix.basename(path).replace(/^test_|(_test)?\..*/g, "");

/** Returns the new path of each file of code that was moved, and of each file of the tests that went along. */
export async function movesOf(
  trees: Trees,
  [from, onto]: [TreeId, TreeId],
  differences: Difference[],
  isOfTests: (path: string) => boolean,
): Promise<Map<string, string>> {
  const pathsOf = (wanted: Difference["kind"]): string[] =>
    differences.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  const [removed, added] = [pathsOf("removed"), new Set(pathsOf("added"))];
  if (added.size === 0 || removed.every(isOfTests)) return new Map();

  const code = [...(await trees.renames(from, onto))].filter((paths) => !paths.some(isOfTests));
  const codeLeft = (await trees.paths(onto)).filter((path) => !isOfTests(path));
  const subjects = new Map<string, Set<string>>();
  for (const [before, after] of code) {
    const key = folderMove(before, after).join("\0");
    subjects.set(key, (subjects.get(key) ?? new Set()).add(subjectOf(before)));
  }
  const moves = new Map(code);
  for (const [key, moved] of subjects) {
    const [left, reached] = key.split("\0") as [string, string];
    const isWhole = !codeLeft.some((path) => path.startsWith(left) && !path.startsWith(reached || "\0"));
    for (const path of removed.filter((one) => one.startsWith(left))) {
      const place = reached + path.slice(left.length);
      if (!added.has(place)) continue;
      if (isWhole || (isOfTests(path) && moved.has(subjectOf(path)))) moves.set(path, place);
    }
  }
  return moves;
}
