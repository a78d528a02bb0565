import { messageOf } from "@rsa/schemas";
import { reusedKeyError, storageError } from "../format.ts";
import { KEY_TAKEN } from "../migrations/format-1.ts";
import { sqliteCode } from "./driver.ts";

const LONGEST_WAIT_MS = 30_000;

const DAMAGED = "It is damaged, or is not a ledger. Restore it from a backup, or move it aside to start an empty one.";
const NO_ACCESS = "Check that it is a file, and that you may write to it and to its folder.";
const NO_ROOM = "Free some disk space and try again. What was stored before is safe.";

const MENDS = new Map([
  ["BUSY", `Another program has kept it locked for ${LONGEST_WAIT_MS / 1000} s. Close that program and try again.`],
  ["FULL", NO_ROOM],
  ["ENOSPC", NO_ROOM],
  ["IOERR", `The disk is full, over a quota or failing. ${NO_ROOM}`],
  ["CORRUPT", DAMAGED],
  ["NOTADB", DAMAGED],
  ["ERROR", DAMAGED],
  ["CONSTRAINT", DAMAGED],
]);

/** Runs `work`, again while the database is busy, and turns a fault of storage into an error that names its mend. */
export async function retryOnBusy<T>(file: string, work: () => T): Promise<T> {
  let deadline: number | undefined;
  for (;;) {
    try {
      return work();
    } catch (error) {
      deadline ??= Date.now() + LONGEST_WAIT_MS;
      if (sqliteCode(error) !== "BUSY" || Date.now() > deadline) throw explain(error, file);
    }
    // SQLite's own wait blocks the event loop, and does not cover a switch to WAL at all.
    await new Promise((resolve) => setTimeout(resolve, Math.random() * 10));
  }
}

function explain(error: unknown, file: string): unknown {
  const systemCode = error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
  const code = sqliteCode(error) ?? systemCode;
  if (code === undefined) return error;
  const message = messageOf(error);
  if (message === KEY_TAKEN) return reusedKeyError(error);
  return storageError(`Cannot use the ledger ${file}: ${message}. ${MENDS.get(code) ?? NO_ACCESS}`, error);
}
