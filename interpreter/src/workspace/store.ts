import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Ledger, messageOf, RsaError } from "@rsa/schemas";

/** Where a run is stored, and the tree where it acts. They differ in a git worktree. */
export interface Place {
  workspace: string;
  tree: string;
}

export const storeOf = (workspace: string): string => join(workspace, ".rsa");

const ledgerFileOf = (workspace: string): string => join(storeOf(workspace), "ledger.db");

/** Whether there can be a run to read. Reading must not leave a `.rsa` folder behind, which would mark a workspace. */
export function hasStore(workspace: string): boolean {
  return Boolean(process.env.RSA_DATABASE_URL) || existsSync(ledgerFileOf(workspace));
}

/** Payloads may hold secrets, so the folder keeps itself out of git. */
export function prepareStore(workspace: string): void {
  const ignore = join(storeOf(workspace), ".gitignore");
  if (existsSync(ignore)) return;
  try {
    mkdirSync(storeOf(workspace), { recursive: true });
    writeFileSync(ignore, "*\n");
  } catch (error) {
    throw new RsaError(
      "storage",
      `Runs cannot be stored in ${storeOf(workspace)}: ${messageOf(error)}. Choose another folder with --workspace.`,
    );
  }
}

export async function openDefaultLedger(workspace: string): Promise<Ledger> {
  const url = process.env.RSA_DATABASE_URL;
  if (url) return (await import("@rsa/adapters/ledger/postgres")).openPostgresLedger(url);
  prepareStore(workspace);
  return (await import("@rsa/adapters/ledger/sqlite")).openSqliteLedger(ledgerFileOf(workspace));
}
