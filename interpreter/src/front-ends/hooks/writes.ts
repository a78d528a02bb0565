// What a host's write tool is about to do. Shell commands are never read, since no parser of them is free of false alarms.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { realPath } from "@rsa/compiler/node";

export interface Write {
  /** Absolute, with links resolved. */
  file: string;
  /** Returns the file's text after the write, as far as the tool's input tells. */
  apply(text: string): string;
}

type Fields = Record<string, unknown>;

const PATCH_HEADER = /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/m;

const textIn = (fields: Fields, ...names: string[]): string | undefined =>
  names.map((name) => fields[name]).find((value) => typeof value === "string");

const replaced = (text: string, from: string, to: string): string =>
  text.replaceAll("\r\n", "\n").replace(from.replaceAll("\r\n", "\n"), () => to);

function afterEdits(fields: Fields, text: string): string {
  if (Array.isArray(fields.edits)) return fields.edits.reduce((now, edit) => afterEdits(Object(edit), now), text);
  const from = textIn(fields, "old_string", "old_str", "oldString", "oldText");
  const to = textIn(fields, "new_string", "new_str", "newString", "newText") ?? "";
  return from === undefined ? (textIn(fields, "content", "file_text") ?? text) : replaced(text, from, to);
}

/** Returns one side of a patch's hunk, which is the lines that lack the other side's sign. */
const sideOf = (hunk: string, sign: "+" | "-"): string =>
  hunk
    .split(/\r?\n/)
    .flatMap((line) => (line[0] === " " || line[0] === sign ? line.slice(1) : []))
    .join("\n");

function writesOfPatch(patch: string): Write[] {
  const [, ...parts] = patch.split(PATCH_HEADER);
  return parts.flatMap((verb, at) => {
    if (at % 3 !== 0) return [];
    const [file = "", body = "", nextVerb] = parts.slice(at + 1);
    const apply = (text: string): string => {
      if (verb === "Add File") return sideOf(body, "+");
      if (verb !== "Update File" || nextVerb === "Move to") return "";
      return body.split(/^@@.*$/m).reduce((now, hunk) => replaced(now, sideOf(hunk, "-"), sideOf(hunk, "+")), text);
    };
    return { file: file.trim(), apply };
  });
}

/** Returns the files that a write tool names, under any host's names for its arguments. */
export function writesOf(input: unknown, cwd: string): Write[] {
  const fields: Fields = typeof input === "string" ? { patch: input } : Object(input);
  const file = textIn(fields, "file_path", "filePath", "notebook_path", "path");
  const writes =
    file === undefined
      ? writesOfPatch(textIn(fields, "command", "patchText", "patch", "input") ?? "")
      : [{ file, apply: (text: string) => afterEdits(fields, text) }];
  const absolute = (path: string): string => resolve(cwd, path.replace(/^~(?=[/\\])/, homedir));
  return writes.map((write) => ({ ...write, file: realPath(absolute(write.file)) }));
}
