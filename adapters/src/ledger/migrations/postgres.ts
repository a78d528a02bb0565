import type { Connections, Query } from "../postgres/connections.ts";
import { FORMAT, migrationsAfter } from "./list.ts";

/** A migration rewrites every run, which takes longer in a large ledger than any other call may. */
const MIGRATION_MS = 3_600_000;

/** Brings a database to the current format in one transaction. One that has it is only read, so its users need no right to create. */
export async function prepareLedger(db: Connections): Promise<void> {
  const missing = async (query: Query) => migrationsAfter(await formatOf(query), db.place);
  if ((await db.session(missing)).length === 0) return;
  await db.transaction(async (query) => {
    await query("SELECT pg_advisory_xact_lock(hashtext('rsa_format'))", [], MIGRATION_MS);
    // Asked again under the lock, since another process may have been first.
    for (const { postgres } of await missing(query)) await query(postgres, [], MIGRATION_MS);
    await query(`UPDATE rsa_format SET version = ${FORMAT}`);
  });
}

/** Returns undefined for a database with no ledger. */
async function formatOf(query: Query): Promise<number | undefined> {
  // Not to_regclass, whose cache can miss a table that was made while this connection waited for the lock.
  const tables = await query(
    "SELECT FROM pg_tables WHERE tablename = 'rsa_format' AND schemaname = ANY (current_schemas(false))",
  );
  if (tables.length === 0) return undefined;
  const [format] = await query<{ version: number }>("SELECT version FROM rsa_format");
  return format?.version ?? 0;
}
