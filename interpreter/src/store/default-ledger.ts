import { existsSync } from "node:fs";
import { type Ledger, RsaError, type RunAt, type RunKey, type RunStatus } from "@rsa/schemas";
import { type Definition, parseDefinition } from "../history/definition.ts";
import { readCheckpoint } from "../history/migrations/checkpoint.ts";
import { statusOf } from "../history/status.ts";
import { ledgerFileOf, prepareRsaFolder, rsaFolderOf } from "../workspace/rsa-folder.ts";

const STATUSES_IN_COMMIT = 500;

/** Returns the app's ledger, or else the default one, with a status for every run. */
export async function openLedger(workspace: string, given: Ledger | undefined): Promise<Ledger> {
  const ledger = given ?? (await openDefaultLedger(workspace));
  if (typeof ledger.runsWithoutStatus !== "function") {
    const mend = 'Implement every method of `Ledger`, as docs/storage.md says under "A ledger of your own".';
    throw new RsaError("not-configured", `The given ledger lacks the method \`runsWithoutStatus\`. ${mend}`);
  }
  try {
    await fillInStatuses(ledger);
    return ledger;
  } catch (error) {
    if (!given) await ledger.close();
    throw error;
  }
}

/** Opens PostgreSQL at `RSA_DATABASE_URL`, or else SQLite in the workspace. */
async function openDefaultLedger(workspace: string): Promise<Ledger> {
  const url = process.env.RSA_DATABASE_URL;
  if (!url || existsSync(rsaFolderOf(workspace))) prepareRsaFolder(workspace);
  if (url) return (await import("@rsa/adapters/postgres")).openPostgresLedger(url);
  return (await import("@rsa/adapters/sqlite")).openSqliteLedger(ledgerFileOf(workspace));
}

/** The last step of a ledger's upgrade. The ledger lists a run until its status is stored, so a kill loses nothing. */
async function fillInStatuses(ledger: Ledger): Promise<void> {
  const definitions = new Map<string, Definition>();

  async function withStatus({ skill, runId }: RunKey): Promise<(RunAt & { status: RunStatus }) | undefined> {
    const run = await ledger.findRun(skill, runId);
    if (!run) return undefined;
    const { token, seq, definitionHash: hash } = run;
    const definition = definitions.get(hash) ?? parseDefinition((await ledger.definition(hash)) ?? "{}");
    definitions.set(hash, definition);
    const status = statusOf({ model: definition.model, checkpoint: readCheckpoint(run.checkpoint) });
    return { skill, runId, token, seq, status };
  }

  const keys = await ledger.runsWithoutStatus();
  while (keys.length > 0) {
    const runs = [];
    for (const key of keys.splice(0, STATUSES_IN_COMMIT)) {
      try {
        runs.push(await withStatus(key));
      } catch (error) {
        // A damaged run must not keep the others from opening. Whoever opens that run is told what is wrong.
        if (!(error instanceof RsaError)) throw error;
      }
    }
    const readable = runs.filter((run) => run !== undefined);
    if (readable.length > 0) await ledger.setStatus(readable);
  }
}
