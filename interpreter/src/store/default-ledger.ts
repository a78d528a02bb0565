import type { Ledger } from "@rsa/schemas";
import { ledgerFileOf, prepareRsaFolder } from "../workspace/rsa-folder.ts";

/** Opens PostgreSQL at `RSA_DATABASE_URL`, or else SQLite in the workspace. */
export async function openDefaultLedger(workspace: string): Promise<Ledger> {
  const url = process.env.RSA_DATABASE_URL;
  if (url) return (await import("@rsa/adapters/postgres")).openPostgresLedger(url);
  prepareRsaFolder(workspace);
  return (await import("@rsa/adapters/sqlite")).openSqliteLedger(ledgerFileOf(workspace));
}
