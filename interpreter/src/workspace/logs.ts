import { join, relative } from "node:path";
import { writeAtomically } from "@rsa/compiler/node";
import type { RunKey } from "@rsa/schemas";
import { prepareRsaFolder, rsaFolderOf } from "./rsa-folder.ts";
import { fileNameOf } from "./run-names.ts";

/** A command's output, or the result of each test as JSON. */
export type LogKind = "log" | "tests.json";

export const logFileOf = (workspace: string, { skill, runId }: RunKey, seq: number, kind: LogKind): string =>
  join(rsaFolderOf(workspace), skill, `${fileNameOf(runId)}.logs`, `${seq}.${kind}`);

/** Keeps the output of the command that the event `seq` started, and gives its path from the workspace. */
export function keepLog(
  workspace: string,
  run: RunKey,
  seq: number,
  text: string,
  kind: LogKind = "log",
): string | undefined {
  const file = logFileOf(workspace, run, seq, kind);
  try {
    prepareRsaFolder(workspace);
    writeAtomically(file, text);
    return relative(workspace, file).replaceAll("\\", "/");
  } catch {
    // The command's outcome stands, also on a full or read-only disk.
    return undefined;
  }
}
