import { RsaError } from "@rsa/schemas";
import type { Command } from "commander";
import type { PurgeOptions } from "../../operations/purge/purge.ts";
import { addCommand, perform } from "./command.ts";

const NAMED = 10;
const DAY_MS = 86_400_000;

function listed(ids: string[]): string {
  const more = ids.length > NAMED ? ` and ${ids.length - NAMED} more` : "";
  return `${ids.length === 1 ? "1 run" : `${ids.length} runs`}: ${ids.slice(0, NAMED).join(", ")}${more}`;
}

/** A run that finishes while the person reads the question is not one that they agreed to. */
function limitOf(text: string): Date | string {
  const time = /^\d+d$/.test(text) ? new Date(Date.now() - Number.parseInt(text, 10) * DAY_MS) : text;
  return /^\d{4}-/.test(text) && Date.parse(text) > Date.now() ? new Date() : time;
}

async function confirm(skill: string, ids: string[]): Promise<void> {
  const what = `This deletes for good, of ${skill}, ${listed(ids)}.`;
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    const mend = "It asks a person first, so it needs a terminal. A script that is meant to delete says --yes.";
    throw new RsaError("no-terminal", `${what} ${mend}`);
  }
  const isAgreed = await (await import("./approve.ts")).confirmAtTerminal(what);
  if (!isAgreed) throw new RsaError("cancelled", "Nothing was deleted.");
}

export function addPurgeCommand(program: Command): void {
  addCommand(program, "purge <skill>", "Delete runs and their history for good. It asks first")
    .option("--job <id>", "this run")
    .option("--finished-before <when>", "the runs that finished before a date (2026-01-31), or days ago (30d)")
    .option("--dry-run", "only list them")
    .option("--yes", "do not ask")
    .action(
      perform<{ finishedBefore?: string; dryRun?: boolean; yes?: boolean }>(async ({ session, skill, options }) => {
        const { job, finishedBefore, dryRun, yes } = options;
        if ((job === undefined) === (finishedBefore === undefined)) {
          throw new RsaError("usage", "Say what to purge: either --job ID or --finished-before WHEN.");
        }
        const which = { job, finishedBefore: finishedBefore && limitOf(finishedBefore) } as PurgeOptions;
        const interpreter = session.interpreterOf(skill);
        let ids = await interpreter.purge(skill, { ...which, dryRun: dryRun || !yes });
        if (ids.length > 0 && !dryRun && !yes) {
          await confirm(skill, ids);
          ids = await interpreter.purge(skill, which);
        }
        const said =
          ids.length === 0 ? "No run finished before then." : `${dryRun ? "Would purge" : "Purged"} ${listed(ids)}.`;
        return { data: dryRun ? { would_purge: ids } : { purged: ids }, text: () => said };
      }),
    );
}
