import { countOf } from "@rsa/compiler/machine";
import { withProgress } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import type { Command } from "commander";
import type { PurgeOptions } from "../../operations/purge/purge.ts";
import type { PurgeRelative } from "../../operations/purge/relatives.ts";
import { addCommand, perform } from "./command.ts";

const NAMED = 10;
const DAY_MS = 86_400_000;

/** What is said of each kind of run that a purge did not ask for. */
const RELATIVES: Record<PurgeRelative["outcome"], string> = {
  purged: "Children that go with them",
  fork: "Left, with their own copy of the history (forks and their sources)",
  shared: "Left, with what they were given, since one of those has them as children too",
  recent: "Left, with what they were given, since these children had not finished by then",
};

function listed(ids: string[], most = NAMED): string {
  const more = ids.length > most ? ` and ${ids.length - most} more` : "";
  return `${countOf(ids.length, "run")}: ${ids.slice(0, most).join(", ")}${more}`;
}

/** Returns a line for each kind. Every run that is left is named, since the user may want to purge it too. */
function describe(relatives: PurgeRelative[]): string[] {
  return Object.entries(RELATIVES).flatMap(([outcome, words]) => {
    const names = relatives
      .filter((one) => one.outcome === outcome)
      .map(({ skill, run_id }) => `${run_id} of ${skill}`);
    return names.length === 0 ? [] : `${words}, ${listed(names, outcome === "purged" ? NAMED : Infinity)}.`;
  });
}

/** A run that finishes while the person reads the question is not one that they agreed to. */
function limitOf(text: string): Date | string {
  const time = /^\d+d$/.test(text) ? new Date(Date.now() - Number.parseInt(text, 10) * DAY_MS) : text;
  return /^\d{4}-/.test(text) && Date.parse(text) > Date.now() ? new Date() : time;
}

async function confirm(skill: string, ids: string[], relatives: PurgeRelative[]): Promise<void> {
  const what = [`This deletes for good, of ${skill}, ${listed(ids)}.`, ...describe(relatives)].join(" ");
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    const mend = "It asks a person first, so it needs a terminal. A script that is meant to delete says --yes.";
    throw new RsaError("no-terminal", `${what} ${mend}`);
  }
  const isAgreed = await (await import("./approve.ts")).confirmAtTerminal(what);
  if (!isAgreed) throw new RsaError("cancelled", "Nothing was deleted.");
}

export function addPurgeCommand(program: Command): void {
  addCommand(program, "purge <skill>", "Delete runs and their children for good. It asks first")
    .option("--job <id>", "delete this run")
    .option(
      "--finished-before <when>",
      "delete the runs that finished before a date (2026-01-31), or some days ago (30d)",
    )
    .option("--dry-run", "only list them")
    .option("--yes", "do not ask")
    .action(
      perform<{ finishedBefore?: string; dryRun?: boolean; yes?: boolean }>(async ({ session, skill, options }) => {
        const { job, finishedBefore, dryRun, yes } = options;
        if ((job === undefined) === (finishedBefore === undefined)) {
          throw new RsaError("usage", "Say what to purge: either --job ID or --finished-before WHEN.");
        }
        const which = { job, finishedBefore: finishedBefore && limitOf(finishedBefore) } as PurgeOptions;
        async function purge(dryRun: boolean) {
          const relatives: PurgeRelative[] = [];
          const onRelative = (relative: PurgeRelative): void => void relatives.push(relative);
          const ids = await withProgress("Purging", () =>
            session.interpreterOf(skill).purge(skill, { ...which, dryRun, onRelative }),
          );
          return { ids, relatives };
        }
        let { ids, relatives } = await purge(dryRun || !yes);
        if (ids.length > 0 && !dryRun && !yes) {
          await confirm(skill, ids, relatives);
          ({ ids, relatives } = await purge(false));
        }
        const said =
          ids.length === 0 ? "No run finished before then." : `${dryRun ? "Would purge" : "Purged"} ${listed(ids)}.`;
        const data = { [dryRun ? "would_purge" : "purged"]: ids, ...(relatives.length > 0 && { relatives }) };
        return { data, text: () => [said, ...describe(relatives)].join("\n") };
      }),
    );
}
