// What `export` warns of is what `verify` fails on, so both take their words from here.

import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { chartOf, isWithin } from "@rsa/compiler/machine";
import { realPath } from "@rsa/compiler/node";
import { isAtEnd } from "../../history/due.ts";
import type { Head } from "../../history/head.ts";
import { END } from "../../performers/file-gates.ts";
import { differencesFromDigests } from "../../workspace/files/digests.ts";
import { type FileScope, listed, scopeOf } from "../../workspace/files/patterns.ts";
import type { WorkingFiles } from "../../workspace/files/working-files.ts";
import { restsOnFiles } from "../../workspace/project.ts";
import type { ExportedRun } from "./file.ts";

export const MIGRATED = "The run was migrated, so a part of it followed another skill.";

/** Without `succeedsIn`, the skill itself says which states are a success. */
export function endFault(head: Head, succeedsIn?: string[]): string | undefined {
  const { state } = head.checkpoint;
  if (!isAtEnd(head)) return `The run is not finished: it is in ${state}.`;
  if (succeedsIn?.some((one) => isWithin(state, one)) ?? chartOf(head.model).successes().includes(state))
    return undefined;
  const mend = succeedsIn ? "" : ` If that is one, verify with --succeeds-in ${state}.`;
  return `The run finished in ${state}, which is no success.${mend}`;
}

/** The id of the baseline that was taken when the run finished. */
export const finalBaseline = (head: Head): string | undefined =>
  isAtEnd(head) ? head.checkpoint.files?.baselines[END] : undefined;

export function whyNoFiles(head: Head): string {
  if (!restsOnFiles(head.model)) return "The skill has no file gate, so its runs record no digest of the files.";
  if (!isAtEnd(head)) return "The files are recorded only when the run finishes.";
  if (finalBaseline(head) === undefined) return "The run finished without a digest of the files, since git failed.";
  return "The run's list of files is missing. Export it in the workspace where it finished.";
}

/** What file gates leave out of a run's files. */
export const scopeOfRun = ({ checkpoint }: Head): FileScope => scopeOf([], checkpoint.files?.outputs ?? []);

/** Says how the files differ from those of the run's end. `file` is the export, which cannot hold its own digest. */
export async function filesFault(
  files: WorkingFiles,
  head: Head,
  run: Pick<ExportedRun, "files" | "deliverables">,
  file: string,
): Promise<string | undefined> {
  const then = new Map(Object.entries(run.files ?? {}));
  const { isLeftOut, mayBeDelivered } = scopeOfRun(head);
  // The exports of earlier releases have no list, and left out whatever an `output` could name.
  const isDeliverable = (path: string): boolean =>
    run.deliverables?.includes(path) ?? (mayBeDelivered(path) && !then.has(path));
  const folder = realPath(dirname(file));
  const aside = relative(realpathSync(files.site.folders.tree), join(folder, basename(file))).replaceAll("\\", "/");
  const matters = (path: string): boolean => path !== aside && !isLeftOut(path) && !isDeliverable(path);
  const all = await differencesFromDigests(files, then, { matters, countsIgnored: false });
  const found = all.filter(({ path }) => matters(path));
  return found.length > 0 ? `These files are not as they were when the run finished: ${listed(found)}.` : undefined;
}
