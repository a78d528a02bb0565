import { messageOf } from "@rsa/schemas";
import type Sqlite from "better-sqlite3";
import { storageError } from "../format.ts";

export const IN_MEMORY = ":memory:";

const REBUILD =
  "Run `npm rebuild better-sqlite3 --ignore-scripts=false` where rsa-statecharts is installed " +
  "(with npm 12, `npm install-scripts approve better-sqlite3` first; with pnpm, `pnpm approve-builds`). " +
  "It has to be built for the Node version in use.";
const INSTALL =
  "It is native, so no bundle holds it. Run `npm install better-sqlite3@12` where the bundle runs, or keep " +
  'rsa-statecharts out of the bundle (esbuild: `--external:rsa-statecharts`; Next.js: `serverExternalPackages: ["rsa-statecharts"]`). ' +
  "A PostgreSQL ledger needs no native driver.";

function loadDriver(): typeof Sqlite {
  // A bundler would follow an `import`, and leave the native binary behind. A CommonJS bundle has no `import.meta`.
  const load = process.getBuiltinModule("node:module").createRequire(import.meta.url ?? __filename);
  return load("better-sqlite3");
}

/** Opens a database, loading the driver on first use. `busyMs` is how long a statement blocks on another's lock. */
export function openDatabase(file: string, busyMs: number): Sqlite.Database {
  let Database: typeof Sqlite | undefined;
  try {
    Database = loadDriver();
    return new Database(file, { timeout: busyMs });
  } catch (error) {
    if (sqliteCode(error)) throw error;
    const cause = messageOf(error).split("\n")[0];
    throw storageError(`The SQLite driver cannot be loaded: ${cause}\n${Database ? REBUILD : INSTALL}`, error);
  }
}

/** The primary result code of an error from SQLite, such as `BUSY` for `SQLITE_BUSY_RECOVERY`. */
export function sqliteCode(error: unknown): string | undefined {
  return /^SQLITE_([A-Z]+)/.exec(String((error as { code?: unknown } | null)?.code))?.[1];
}
