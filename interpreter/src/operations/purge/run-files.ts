import { rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import type { RunKey } from "@rsa/schemas";
import { rsaFolderOf } from "../../workspace/rsa-folder.ts";
import { fileNameOf } from "../../workspace/run-names.ts";

/** The mirror, its saved copies, the logs of commands, edited deliverables, and the note of what has been rendered. */
const RUN_FILE = /^(.*)\.(?:jsonl|jsonl\.\d+\.old|logs|replaced|rendered)$/s;

const stemsOf = (runs: RunKey[]): Set<string> =>
  new Set(runs.map(({ skill, runId }) => join(skill, fileNameOf(runId))));

/** Returns the files of runs in these skills' folders of `.rsa/`, each with its path without the ending. */
function filesIn(workspace: string, skills: Iterable<string>): { file: string; stem: string }[] {
  return [...skills].flatMap((skill) =>
    namesIn(join(rsaFolderOf(workspace), skill)).flatMap((name) => {
      const stem = RUN_FILE.exec(name)?.[1];
      return stem === undefined ? [] : { file: join(rsaFolderOf(workspace), skill, name), stem: join(skill, stem) };
    }),
  );
}

function filesOf(workspace: string, runs: RunKey[]): string[] {
  const stems = stemsOf(runs);
  const skills = new Set(runs.map(({ skill }) => skill));
  return filesIn(workspace, skills).flatMap(({ file, stem }) => (stems.has(stem) ? file : []));
}

export const hasFiles = (workspace: string, run: RunKey): boolean => filesOf(workspace, [run]).length > 0;

export function removeFiles(workspace: string, runs: RunKey[]): void {
  for (const file of filesOf(workspace, runs)) rmSync(file, { recursive: true, force: true });
}

/** Whether `.rsa/` holds the files of no other runs than these. */
export function mirrorsOnly(workspace: string, runs: RunKey[]): boolean {
  const stems = stemsOf(runs);
  return filesIn(workspace, namesIn(rsaFolderOf(workspace))).every(({ stem }) => stems.has(stem));
}
