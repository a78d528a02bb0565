import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RsaError } from "@rsa/schemas";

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

/** Payloads may hold secrets, so the folder keeps itself out of git. */
export function prepareRsaFolder(workspace: string): void {
  const ignore = join(rsaFolderOf(workspace), ".gitignore");
  if (existsSync(ignore)) return;
  try {
    mkdirSync(rsaFolderOf(workspace), { recursive: true });
    writeFileSync(ignore, "*\n");
  } catch (error) {
    throw new RsaError(
      "storage",
      `Runs cannot be stored in ${rsaFolderOf(workspace)}: ${messageOf(error)}. Choose another folder with --workspace.`,
    );
  }
}
