// Our own rules in a list of what some tool ignores. They stand between two marks, and the user's stay as they are.

import type { Path } from "../settings/format.ts";
import type { SettingsFile } from "../settings/settings-file.ts";

/** Each is a comment in git's syntax, and in a JSON list a glob that matches no file. */
const [FIRST, LAST] = ["# Written by rsa install:", "# End of what rsa install wrote."];
const BLOCK = new RegExp(`^${FIRST}\\r?\\n([^]*?)^${LAST}(\\r?\\n)?`, "m");

export type RulesEdit = (rules: string[]) => string[];

const marked = (rules: string[]): string[] => (rules.length > 0 ? [FIRST, ...new Set(rules), LAST] : []);

/** `biome migrate` puts a wildcard before each glob. */
const indexOfMark = (list: unknown[], mark: string): number => list.findIndex((one) => String(one).endsWith(mark));

export const hasMark = (text: string): boolean => text.includes(FIRST);

export const escapeGlob = (path: string): string => path.replace(/[\\*?[]/g, "\\$&");

/** Edits our rules in a file of git's ignore syntax. */
export function editLines(file: SettingsFile, edit: RulesEdit): void {
  const { text } = file;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = marked(edit(BLOCK.exec(text)?.[1]?.split(/\r?\n/).filter(Boolean) ?? []));
  const block = lines.map((line) => line + newline).join("");
  if (BLOCK.test(text)) file.text = text.replace(BLOCK, () => block);
  else if (block) file.text = text + (/[^\n]$/.test(text) ? newline : "") + block;
}

/** Edits our rules in a list of a JSON file, where they come last. */
export function editList(file: SettingsFile, path: Path, edit: RulesEdit): void {
  const list = file.list(...path).map(String);
  const start = indexOfMark(list, FIRST);
  const old = start < 0 ? [] : list.slice(start, Math.max(start, indexOfMark(list, LAST)) + 1);
  const block = marked(edit(old.slice(1, -1)));
  if (block.join() === old.join()) return;
  for (const rule of block) file.set([...path, file.list(...path).length], rule);
  for (let left = old.length; left > 0; left--) file.remove([...path, start]);
}
