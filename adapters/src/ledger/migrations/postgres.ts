import type { Connections, Query } from "../postgres/connections.ts";
import { type Migration, nextMigration } from "./list.ts";

/** Brings a database to the current format. One that has it is only read, so its users need no right to create. */
export async function prepareLedger(db: Connections): Promise<void> {
  let due = await db.session((query) => dueIn(query, db.place));
  while (due) {
    await db.transaction(async (query) => {
      await query("SELECT pg_advisory_xact_lock(hashtext('rsa_format'))");
      due = await dueIn(query, db.place);
      if (due) await query(`${due.postgres ?? ""}; UPDATE rsa_format SET version = ${due.format}`);
    });
  }
}

async function dueIn(query: Query, place: string): Promise<Migration | undefined> {
  // Not to_regclass, whose cache can miss a table that was made while this connection waited for the lock.
  const tables = await query(
    "SELECT FROM pg_tables WHERE tablename = 'rsa_format' AND schemaname = ANY (current_schemas(false))",
  );
  if (tables.length === 0) return nextMigration(undefined, place);
  const [format] = await query<{ version: number }>("SELECT version FROM rsa_format");
  return nextMigration(format?.version ?? 0, place);
}
