import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync } from "node:fs";
import { join, win32 } from "node:path";
import { type MediaType, messageOf } from "@rsa/schemas";
import { openFiles } from "../open-files.ts";
import { parseJson } from "../payload.ts";
import { badEvidence, sortedJson } from "./reference.ts";

const MOST_BYTES = 2 ** 20;

function bytesOf(folder: string, path: string): Buffer {
  const parts = path.split(/[/\\]/);
  if (win32.isAbsolute(path) || parts.includes("..")) throw Error('name it by a path from the workspace, without ".."');
  let file = folder;
  for (const part of parts.filter((one) => one !== "" && one !== ".")) {
    file = join(file, part);
    if (lstatSync(file).isSymbolicLink()) throw Error(`${part} is a symbolic link, so name the file itself`);
  }
  const stats = lstatSync(file);
  if (!stats.isFile()) throw Error("it is not a regular file");
  if (openFiles()(stats)) throw Error("the interpreter has it open, as it has the files of its ledger");
  if (stats.size > MOST_BYTES) throw Error("it is larger than 1 MiB");
  const bytes = readFileSync(file);
  if (!isUtf8(bytes)) throw Error("it is not saved as UTF-8");
  return bytes;
}

/** A file's text as it is stored: byte for byte, or JSON in its one form. */
export function readSource(folder: string, path: string, mediaType: MediaType): string {
  let text: string;
  try {
    text = bytesOf(folder, path).toString();
  } catch (error) {
    throw badEvidence(`${path} cannot be imported: ${messageOf(error)}.`);
  }
  return mediaType === "application/json" ? sortedJson(parseJson(text.replace(/^\uFEFF/, ""), path)) : text;
}
