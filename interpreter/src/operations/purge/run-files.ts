import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RunKey } from "@rsa/schemas";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { fileNameOf } from "../../workspace/run-names.ts";

/** The mirror, what was saved of it, and the logs of commands. */
const RUN_FILE = /^(.*)\.(?:jsonl|jsonl\.\d+\.old|logs|rendered)$/s;

/** In `.rsa/`. The runs are of one skill. */
function filesOf(workspace: string, runs: RunKey[]): string[] {
  const folder = runs[0] && join(rsaFolderOf(workspace), runs[0].skill);
  if (!folder || !existsSync(join(folder, "/"))) return [];
  const names = new Set(runs.map(({ runId }) => fileNameOf(runId)));
  return readdirSync(folder).flatMap((file) => (names.has(RUN_FILE.exec(file)?.[1] ?? "") ? join(folder, file) : []));
}

export const hasFiles = (workspace: string, run: RunKey): boolean => filesOf(workspace, [run]).length > 0;

export function removeFiles(workspace: string, runs: RunKey[]): void {
  for (const file of filesOf(workspace, runs)) rmSync(file, { recursive: true, force: true });
}
