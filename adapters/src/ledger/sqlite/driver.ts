import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf } from "@rsa/schemas";
import type Sqlite from "better-sqlite3";
import { storageError } from "../format.ts";

export const IN_MEMORY = ":memory:";

/** Opens a database, loading the driver on first use. `busyMs` is how long a statement blocks on another's lock. */
export function openDatabase(file: string, busyMs: number): Sqlite.Database {
  // `require` spares the scan for named exports that `import` gives a CommonJS package.
  const require = createRequire(import.meta.url);
  try {
    const main = require.resolve("better-sqlite3");
    const Database: typeof Sqlite = require(main);
    // Naming the binary spares the driver's search for it.
    const binary = join(main, "../../build/Release/better_sqlite3.node");
    return new Database(file, { timeout: busyMs, ...(existsSync(binary) && { nativeBinding: binary }) });
  } catch (error) {
    if (sqliteCode(error)) throw error;
    throw storageError(
      `The SQLite driver cannot be loaded: ${messageOf(error).split("\n")[0]}\n` +
        "Run `npm rebuild better-sqlite3 --ignore-scripts=false` where rsa-statecharts is installed " +
        "(with pnpm, `pnpm approve-builds`). It has to be built for the Node version in use.",
      error,
    );
  }
}

/** The primary result code of an error from SQLite, such as `BUSY` for `SQLITE_BUSY_RECOVERY`. */
export function sqliteCode(error: unknown): string | undefined {
  return /^SQLITE_([A-Z]+)/.exec(String((error as { code?: unknown } | null)?.code))?.[1];
}
