import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn, writeAtomically } from "@rsa/compiler/node";
import type { RunKey } from "@rsa/schemas";
import { foldersUpFrom, worktreesOf } from "./worktrees.ts";

/** Says that a session, or one of its subagents, drives a run. One file each, so that no two callers write the same. */
export interface Binding extends RunKey {
  workspace: string;
  /** The coding agent's name. */
  host?: string;
  session: string;
  agent?: string;
  /** The tree that they last chose for the run, or agreed with. */
  tree?: string;
  /** The tree that their host had them in then. */
  from?: string;
  /** The other worktrees that they have said are not theirs. */
  passedOver?: string[];
  /** Set if they have only read the run, in the middle of another. Hooks do not hold them to it. */
  isOnlyRead?: true;
  /** When they took the run up, and when they last drove it, in milliseconds. */
  since: number;
  at: number;
}

/** The dot keeps it apart from the folders of skills. */
const sessionsOf = (workspace: string): string => join(workspace, ".rsa", ".sessions");

/** The prefix keeps ".." from meaning anything. */
const folderOf = (workspace: string, session: string): string =>
  join(sessionsOf(workspace), `s-${encodeURIComponent(session).slice(0, 200)}`);

function filesIn(workspace: string, folder: string): [string, Binding][] {
  return namesIn(folder).flatMap((name) => {
    try {
      const file = join(folder, name);
      const binding = { ...JSON.parse(readFileSync(file, "utf8")), workspace } as Binding;
      return name.endsWith(".json") && binding.runId ? [[file, binding]] : [];
    } catch {
      // Replaced meanwhile, or damaged. The run itself is in the ledger.
      return [];
    }
  });
}

const newestFirst = (files: [string, Binding][]): Binding[] =>
  files.map(([, binding]) => binding).sort((a, b) => b.at - a.at);

/** A session's runs, last driven first. Its ledger may be above one of `dirs`, or in another worktree. */
export function bindingsOf(session: string, dirs: string[]): Binding[] {
  const above = [...new Set(dirs.flatMap(foldersUpFrom))];
  const workspaces = new Set([...above, ...above.flatMap(worktreesOf).map(({ dir }) => dir)]);
  return newestFirst([...workspaces].flatMap((workspace) => filesIn(workspace, folderOf(workspace, session))));
}

export const isSameRun = (a: RunKey, b: RunKey): boolean => a.skill === b.skill && a.runId === b.runId;

function allFiles(workspace: string): [string, Binding][] {
  const sessions = sessionsOf(workspace);
  return namesIn(sessions).flatMap((name) => filesIn(workspace, join(sessions, name)));
}

/** Who drives a run, the latest first. */
export function bindingsTo(workspace: string, run: RunKey): Binding[] {
  return newestFirst(allFiles(workspace)).filter((binding) => isSameRun(binding, run));
}

/** No session drives these runs any more. */
export function unbind(workspace: string, runs: RunKey[]): void {
  for (const [file, binding] of allFiles(workspace)) {
    if (runs.some((run) => isSameRun(binding, run))) rmSync(file, { force: true });
  }
}

/** Stores a binding in place of the agent's others to that run, or to that skill in that tree. */
export function bind({ workspace, ...binding }: Binding): void {
  const folder = folderOf(workspace, binding.session);
  const replaced = filesIn(workspace, folder).filter(
    ([, { agent, skill, runId, tree }]) =>
      agent === binding.agent && skill === binding.skill && (runId === binding.runId || tree === binding.tree),
  );
  const [kept = join(folder, `${crypto.randomUUID()}.json`), ...others] = replaced.map(([file]) => file);
  writeAtomically(kept, JSON.stringify(binding));
  for (const file of others) rmSync(file, { force: true });
}
