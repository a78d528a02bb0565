import { messageOf, type RsaError } from "@rsa/schemas";
import type { DatabaseError } from "pg";
import { reusedKeyError, storageError } from "../format.ts";
import { mendOfTls } from "./tls.ts";

const UNREACHABLE =
  "Check that the server is up, and try again. A write that was under way may have been stored, " +
  "so repeat it with the same idempotency key.";

/** By SQLSTATE, or by its class. */
const MENDS: [prefix: string, mend: string][] = [
  ["22P05", "Use a database whose encoding is UTF8."],
  ["25006", "Point the URL at the primary server, not at a read-only one."],
  ["28", "Check the user and password in the URL."],
  ["3D", "Create the database, or mend its name in the URL."],
  ["3F", "Create a schema that is on the user's search_path."],
  [
    "42501",
    "The first use needs CREATE on the schema, and an upgrade needs the tables' owner. Grant other users access to all rsa_ tables.",
  ],
  ["42", "The rsa_ tables there are not a whole ledger. Restore them from a backup, or use another schema."],
  ["53100", "Free some disk space on the server and try again. What was stored before is safe."],
  ["53300", "Raise the server's max_connections, or run fewer processes."],
  ["XX", "The database is damaged. Restore it from a backup."],
];

export function explain(error: unknown, place: string): RsaError {
  const { code = "", constraint } = error as DatabaseError;
  if (constraint === "rsa_events_by_key") return reusedKeyError(error);
  const mend =
    mendOfTls(code, messageOf(error)) ?? MENDS.find(([prefix]) => code.startsWith(prefix))?.[1] ?? UNREACHABLE;
  // When every address of a host refuses, Node's error has a code and no message.
  return storageError(`Cannot use the PostgreSQL ledger ${place}: ${messageOf(error) || code}. ${mend}`, error);
}

/** What the server said, for an error made by `explain`. */
export function serverFault(error: unknown): Partial<Pick<DatabaseError, "code" | "constraint">> {
  return (error as Error).cause ?? {};
}

/** A deadlock, or a conflict under a stricter default isolation: nothing was stored, and a rival got through. */
export function isTransient(error: unknown): boolean {
  const { code } = serverFault(error);
  return code === "40001" || code === "40P01";
}
