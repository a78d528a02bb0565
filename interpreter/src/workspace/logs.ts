import { join, relative } from "node:path";
import { writeAtomically } from "@rsa/compiler/disk";
import type { RunKey } from "@rsa/schemas";
import { fileNameOf } from "./run-names.ts";
import { prepareStore, storeOf } from "./store.ts";

/** Keeps the output of the command that the event `seq` started, and gives its path from the workspace. */
export function keepLog(workspace: string, { skill, runId }: RunKey, seq: number, text: string): string | undefined {
  const file = join(storeOf(workspace), skill, `${fileNameOf(runId)}.logs`, `${seq}.log`);
  try {
    prepareStore(workspace);
    writeAtomically(file, text);
    return relative(workspace, file).replaceAll("\\", "/");
  } catch {
    // The command's outcome stands, also on a full or read-only disk.
    return undefined;
  }
}
