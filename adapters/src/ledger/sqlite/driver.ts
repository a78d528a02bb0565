import { existsSync } from "node:fs";
import { join } from "node:path";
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

interface Driver {
  load: NodeJS.Require;
  main: string;
  options: Sqlite.Options;
}

/** `busyMs` is how long a statement blocks on another's lock. */
export function findDriver(busyMs: number): Driver {
  // `require` spares the scan for named exports that `import` gives a CommonJS package. A bundler would rewrite or use
  // one of that name, and a CommonJS bundle has no `import.meta`.
  const load = process.getBuiltinModule("node:module").createRequire(import.meta.url ?? __filename);
  const main = load.resolve("better-sqlite3");
  // Naming the binary spares the driver's search for it.
  const binary = join(main, "../../build/Release/better_sqlite3.node");
  return { load, main, options: { timeout: busyMs, ...(existsSync(binary) && { nativeBinding: binary }) } };
}

/** Opens a database, loading the driver on first use. */
export function openDatabase(file: string, busyMs: number): Sqlite.Database {
  let driver: Driver | undefined;
  try {
    driver = findDriver(busyMs);
    const { load, main, options } = driver;
    const Database: typeof Sqlite = load(main);
    return new Database(file, options);
  } catch (error) {
    if (sqliteCode(error)) throw error;
    const cause = messageOf(error).split("\n")[0];
    throw storageError(`The SQLite driver cannot be loaded: ${cause}\n${driver ? REBUILD : INSTALL}`, error);
  }
}

/** The primary result code of an error from SQLite, such as `BUSY` for `SQLITE_BUSY_RECOVERY`. */
export function sqliteCode(error: unknown): string | undefined {
  return /^SQLITE_([A-Z]+)/.exec(String((error as { code?: unknown } | null)?.code))?.[1];
}
