// What `{from: EXPRESSION}` gives as a pattern, a `path` or a `cwd`: literal paths inside the run's tree.

import { relative, resolve, sep } from "node:path";
import { evaluate, follow, pathsRead } from "@rsa/compiler/machine";
import { isInside, realPath } from "@rsa/compiler/node";
import type { Computed } from "@rsa/schemas";

type Scope = Parameters<typeof evaluate>[1];

/** Returns a path from the tree with forward slashes, where the tree itself is `.`. */
export const pathInTree = (tree: string, path: string): string =>
  relative(tree, resolve(tree, path)).replaceAll(sep, "/") || ".";

/** Returns the paths, from the tree. Throws if there is none, or if one is empty or leads out of the tree. */
export function computedPaths({ from }: Computed, scope: Scope, tree: string): string[] {
  const fault = (why: string): Error => new Error(`The path ${from.source.trim()} ${why}.`);
  const result = evaluate(from, scope);
  if ("error" in result) throw fault(`has no value: ${result.error.replace(/\.$/, "")}`);
  const paths = [result.value ?? []].flat();
  if (paths.length === 0) throw fault("has no value");
  if (!paths.every((path) => typeof path === "string")) throw fault("is neither a string nor a list of strings");

  // JavaScript joins a missing value into a text as the word for it.
  const absent = pathsRead(from.ast).find((read) => {
    const value = follow(scope, read);
    return (
      (value ?? undefined) === undefined &&
      read.at(-1) !== "length" &&
      paths.some((path) => path.includes(String(value)))
    );
  });
  if (absent) throw fault(`has no value, since ${absent.join(".")} is missing`);
  return paths.map((path) => {
    if (path.trim() === "" || path.includes("\0")) throw fault("is empty, or no path");
    if (!isInside(realPath(tree), realPath(resolve(tree, path))) || !isInside(tree, resolve(tree, path)))
      throw fault(`gives ${JSON.stringify(path)}, which is outside the workspace`);
    return pathInTree(tree, path);
  });
}
