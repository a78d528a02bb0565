// The code that a gate runs is a part of the gate.
import { posix } from "node:path";
import type { SourceText } from "../../diagnostics/source-text.ts";
import type { Version } from "./version.ts";

const RELATIVE_PATH = /["'`](\.{1,2}\/[^"'`\n]*)["'`]/g;
/** In a file that builds paths from its own folder, any text that ends like a file's name may be one. */
const KNOWS_ITS_FOLDER = /__dirname|__file__|import\.meta|\$0|BASH_SOURCE/;
const FILE_NAME = /["'`/]([\w-][\w./-]*\.\w+)["'`\s]/g;
const ENDINGS = ["", ".js", ".cjs", ".mjs", ".json", "/index.js"];
const MOST_FILES = 200;

/** The texts of a file of the skill, and of the files that it names by a relative path, as an import does. */
export function codeOf({ textOf }: Version, file: string): string[] {
  const paths = new Set([posix.normalize(file)]);
  const texts: string[] = [];
  for (const path of paths) {
    const source = ENDINGS.reduce<SourceText | undefined>((found, ending) => found ?? textOf(path + ending), undefined);
    if (!source || texts.length >= MOST_FILES) continue;
    texts.push(source.text.replaceAll("\r\n", "\n"));
    const patterns = KNOWS_ITS_FOLDER.test(source.text) ? [RELATIVE_PATH, FILE_NAME] : [RELATIVE_PATH];
    for (const [, named = ""] of patterns.flatMap((pattern) => [...source.text.matchAll(pattern)]))
      paths.add(posix.join(posix.dirname(path), named));
  }
  return texts;
}

/** The skill's files that a task names, with `skill_file` or by a path through the skill's folder. */
export function filesNamedIn(folderName: string, part: unknown, key = ""): string[] {
  if (typeof part === "object" && part !== null)
    return Object.entries(part).flatMap(([name, inner]) => filesNamedIn(folderName, inner, name));
  if (typeof part !== "string") return [];
  if (key === "skillFile") return [part];
  return part.split(/[\s"';&|]+/).flatMap((word) => {
    const steps = word.split("/");
    return steps.slice(0, -1).includes(folderName) ? steps.slice(steps.indexOf(folderName) + 1).join("/") : [];
  });
}

/** The skill's files that its guard modules and its actions run. */
export const filesRunBy = ({ model, folderName }: Version): string[] =>
  model.states.flatMap(({ action, transitions }) => [
    ...filesNamedIn(folderName, action?.task),
    ...transitions.flatMap(({ guardModule }) => guardModule ?? []),
  ]);
