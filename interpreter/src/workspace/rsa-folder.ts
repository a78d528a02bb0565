import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { advice, messageOf, RsaError } from "@rsa/schemas";
import { shieldFromGitClean } from "./git-clean.ts";

/** Where a run is stored, and the tree where it acts. They differ in a git worktree. */
export interface RunFolders {
  workspace: string;
  tree: string;
}

export const rsaFolderOf = (workspace: string): string => join(workspace, ".rsa");

export const ledgerFileOf = (workspace: string): string => join(rsaFolderOf(workspace), "ledger.db");

/** Whether there can be a run to read. Reading must not leave a `.rsa` folder behind, which would mark a workspace. */
export function hasLedger(workspace: string): boolean {
  return Boolean(process.env.RSA_DATABASE_URL) || existsSync(ledgerFileOf(workspace));
}

const SET_GROUP_ID = 0o2000;
const prepared = new Set<string>();

/** A folder with the set-group-ID bit is meant to be shared with its group, which keeps its access. */
function makePrivate(folder: string): void {
  const mode = statSync(folder).mode & 0o7777;
  const others = mode & SET_GROUP_ID ? 0o007 : 0o077;
  if (mode & others) chmodSync(folder, mode & ~others);
}

/** Makes sure that `.rsa/` exists, that other users cannot read it, and that git neither adds nor deletes it. */
export function prepareRsaFolder(workspace: string): void {
  const folder = rsaFolderOf(workspace);
  const ignore = join(folder, ".gitignore");
  if (!existsSync(ignore)) {
    try {
      mkdirSync(workspace, { recursive: true });
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(ignore, "*\n");
    } catch (error) {
      throw new RsaError("storage", `Runs cannot be stored in ${folder}: ${messageOf(error)}.`, {
        next: advice`Choose another folder with ${{ do: "set", option: "workspace" }}.`,
      });
    }
  } else if (prepared.has(folder)) return;
  prepared.add(folder);
  for (const protect of [makePrivate, shieldFromGitClean]) {
    try {
      protect(folder);
    } catch (error) {
      // The folder may be another user's, and a sandbox may keep `.git` read-only. Runs work all the same.
      if (!(error instanceof Error && "syscall" in error)) throw error;
    }
  }
}
