import { storageError } from "../format.ts";
import { FORMAT_1 } from "./format-1.ts";
import { FORMAT_2 } from "./format-2.ts";
import { FORMAT_4 } from "./format-4.ts";

/** The SQL that takes each database to a format from the one before. */
type Migration = Record<"sqlite" | "postgres", string>;

/** Format 3 changed only an index of new SQLite ledgers, which format 4 replaces. */
const FORMAT_3: Migration = { sqlite: "", postgres: "" };

/** A new ledger goes through all of these, so it has the same schema as an upgraded one. To change that, add another. */
const MIGRATIONS: Migration[] = [FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_4];

export const FORMAT = MIGRATIONS.length;

/** Returns the migrations that a ledger of this format lacks. An empty database has no format. */
export function migrationsAfter(format: number | undefined, place: string): Migration[] {
  if (format === undefined || (format >= 1 && format <= FORMAT)) return MIGRATIONS.slice(format);
  throw storageError(
    `The ledger ${place} has format ${format}, and this release reads format ${FORMAT}. ` +
      "Upgrade rsa-statecharts to use it. Nothing was changed.",
  );
}
