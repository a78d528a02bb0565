import { join, relative } from "node:path";
import { writeAtomically } from "@rsa/compiler/node";
import type { RunKey } from "@rsa/schemas";
import { prepareRsaFolder, rsaFolderOf } from "./rsa-folder.ts";
import { fileNameOf } from "./run-names.ts";

/** Keeps the output of the command that the event `seq` started, and gives its path from the workspace. */
export function keepLog(workspace: string, { skill, runId }: RunKey, seq: number, text: string): string | undefined {
  const file = join(rsaFolderOf(workspace), skill, `${fileNameOf(runId)}.logs`, `${seq}.log`);
  try {
    prepareRsaFolder(workspace);
    writeAtomically(file, text);
    return relative(workspace, file).replaceAll("\\", "/");
  } catch {
    // The command's outcome stands, also on a full or read-only disk.
    return undefined;
  }
}
