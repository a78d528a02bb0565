// The actions that look at the files of a run's tree: `read` and `path_exists`.

import { readFileSync, statSync } from "node:fs";
import { evaluate } from "@rsa/compiler/machine";
import type { ActionTask, Computed, Json } from "@rsa/schemas";
import { computedPaths } from "../workspace/computed-paths.ts";
import { resolveInside } from "../workspace/paths.ts";
import type { ActionPorts, Attempt } from "./command.ts";
import { MOST_BYTES_READ, storable, textOf, tooLong, valueFrom } from "./values.ts";

type Task<Kind> = Extract<ActionTask, { kind: Kind }>;

const pathsOf = (path: string | Computed, { context, folder }: ActionPorts): string[] =>
  typeof path === "string" ? [path] : computedPaths(path, { context }, folder);

export function lookFor({ path, type }: Task<"path_exists">, ports: ActionPorts): Attempt {
  const attempts = pathsOf(path, ports).map((one): Attempt => {
    const found = statSync(resolveInside(ports.folder, one), { throwIfNoEntry: false });
    const passed = type === "file" ? found?.isFile() : type === "directory" ? found?.isDirectory() : !!found;
    return { passed: passed === true, details: { path: one, exists: !!found } };
  });
  return attempts.find(({ passed }) => !passed) ?? (attempts[0] as Attempt);
}

function textOfFile(folder: string, path: string): string {
  const file = resolveInside(folder, path);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(stats ? `${path} is not a file.` : `There is no file ${path}.`);
  if (stats.size > MOST_BYTES_READ) throw tooLong(path);
  const text = textOf(readFileSync(file), path);
  if (text.includes("\0")) throw new Error(`${path} is not UTF-8 text.`);
  return text;
}

/** Of several files, the lines or the texts follow each other, and JSON or YAML gives a list. */
export async function readFiles({ path, as, match }: Task<"read">, ports: ActionPorts): Promise<Attempt> {
  const paths = pathsOf(path, ports);
  const values: Json[] = [];
  for (const one of paths) values.push(await valueFrom(textOfFile(ports.folder, one), as, match, one));
  const isList =
    typeof path !== "string" &&
    Array.isArray((evaluate(path.from, { context: ports.context }) as { value: unknown }).value);
  const value =
    as === "lines" ? values.flat() : as === "text" ? values.join("\n") : isList ? values : (values[0] as Json);
  return {
    passed: true,
    details: { path: isList ? paths : (paths[0] as string), value: storable(value, paths.join(", ")) },
  };
}
