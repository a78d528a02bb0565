import { withProgress } from "@rsa/compiler/node";
import { type LedgerEvent, RsaError, WAITS } from "@rsa/schemas";
import { Argument, type Command, Option } from "commander";
import { RunHandle } from "../../api/run-handle.ts";
import type { RunFilter, RunSummary } from "../../operations/find.ts";
import { replayAll } from "../../operations/replay/replay-all.ts";
import { replayText } from "../../operations/replay/report.ts";
import { statsOf } from "../../operations/stats/stats.ts";
import { pagesOf } from "../../store/pages.ts";
import { findSkill, skillId } from "../../workspace/locate.ts";
import { summarize } from "../wording/event-summary.ts";
import { replaysText } from "../wording/replay-text.ts";
import { noRunsText, printable } from "../wording/text.ts";
import { addCommand, addRunCommand, perform, table, wholeNumber } from "./command.ts";
import { viewResult } from "./run-commands.ts";
import { statsText } from "./stats-text.ts";

const EVENTS_SHOWN = 50;

async function* eventsJson(pages: AsyncIterable<LedgerEvent[]>): AsyncGenerator<string> {
  let before = "[";
  for await (const page of pages) {
    yield before + JSON.stringify(page).slice(1, -1);
    before = ",";
  }
  yield before === "[" ? "[]\n" : "]\n";
}

async function* eventsText(pages: AsyncIterable<LedgerEvent[]>, after: number): AsyncGenerator<string> {
  if (after > 0) yield `(${after} earlier events; --limit shows more)\n`;
  const rowOf = (event: LedgerEvent): string[] => [String(event.seq), event.type, summarize(event)];
  for await (const page of pages) yield `${printable(table(page.map(rowOf)))}\n`;
}

function runsText(skill: string, runs: RunSummary[], filter: RunFilter): string {
  if (runs.length === 0 && Object.values(filter).some((given) => given !== undefined)) return "No run matches.";
  if (runs.length === 0) return noRunsText(skill);
  const status = ({ active, archived, done, waiting_for }: RunSummary): string =>
    [active && "active", archived && "archived", done && "finished", ...waiting_for.map((wait) => `waiting (${wait})`)]
      .filter(Boolean)
      .join(", ");
  const rows = runs.map((run) => [run.run_id, run.state, run.created_at, status(run)]);
  return table([["RUN", "STATE", "STARTED", ""], ...rows]);
}

/** The commands that read a run's history, or manage runs. */
export function addHistoryCommands(program: Command): void {
  addRunCommand(program, "events <skill>", "Print the history of a run")
    .option("--limit <n>", `only the last n events (default: ${EVENTS_SHOWN}, or all with --json)`, wholeNumber)
    .action(
      perform<{ limit?: number }>(async ({ open, options }) => {
        const run = await open();
        const limit = options.limit ?? (options.json ? undefined : EVENTS_SHOWN);
        const { store, head } = await RunHandle.stored(run);
        const after = limit === undefined ? 0 : Math.max(0, head.seq - limit);
        // Asking the run for its events mends its mirror.
        await run.events({ after: head.seq, limit: 1 });
        const pages = pagesOf(store, head, { after });
        return { pieces: options.json ? eventsJson(pages) : eventsText(pages, after) };
      }),
    );

  addCommand(program, "jobs <skill>", "List a skill's runs, switch to one, or archive one")
    .addArgument(new Argument("[action]", "what to do").choices(["list", "switch", "archive"]).default("list"))
    .argument("[id]", "the run to switch to, or to archive")
    .option("--state <state>", "only runs in this state, or in one of its substates")
    .option("--done", "only finished runs")
    .option("--no-done", "only unfinished runs")
    .addOption(new Option("--waiting [for]", "only runs that wait for anything, or for this").choices(WAITS))
    .option("--no-waiting", "only runs that wait for none of those")
    .option("--limit <n>", "at most n runs", wholeNumber)
    .option("--after <id>", "only runs started after this one")
    .action(
      perform<RunFilter>(async ({ interpreter, session, skill, options }, action, id?: string) => {
        if (action !== "list") {
          const usage = `Name the run: rsa jobs ${skill} ${action} ID. \`rsa jobs ${skill}\` lists them.`;
          if (id === undefined) throw new RsaError("usage", usage);
          const run = await session.open(skill, id, "read");
          await (action === "switch" ? run.activate() : run.archive());
          if (action === "switch")
            for (const notice of (await run.view()).notices ?? []) console.error(`note: ${printable(notice)}`);
        }
        const { state, done, waiting, limit, after } = options;
        const filter = { state, done, waiting, limit, after };
        const own = session.interpreterOf(skill);
        const runs = await own.runs(skill, filter);
        if (runs.length === 0 && (await own.runs(skill, { limit: 1 })).length === 0)
          findSkill(interpreter.workspace, skill);
        return { data: runs, text: () => runsText(skill, runs, filter) };
      }),
    );

  addRunCommand(program, "reset <skill>", "Archive a run. Its history stays").action(
    perform(async ({ session, skill, options }) => {
      const archived = (await session.reset(skill, options.job)) ?? null;
      const said = archived === null ? "There is no active run." : `Archived the run ${archived}.`;
      return { data: { archived }, text: () => `${said} Start another with \`rsa invoke ${skill}\`.` };
    }),
  );

  addRunCommand(program, "replay <skill>", "Check that a stored run would go the same way again")
    .option("--against <path>", "replay on this skill folder, such as an edited copy")
    .addOption(new Option("--all", "replay every stored run of the skill, and group the differences").conflicts("job"))
    .action(
      perform<{ against?: string; all?: boolean }>(async ({ open, store, skill, options }) => {
        if (options.all) {
          const data = await withProgress("Replaying", () => replayAll(store, skillId(skill), options.against));
          if (data.runs === 0) findSkill(store.workspace, skill);
          return { data, text: () => replaysText(skill, data), no: !data.matches };
        }
        const report = await withProgress("Replaying", async () => (await open()).replay({ against: options.against }));
        return { data: report, text: () => replayText(report), no: !report.matches };
      }),
    );

  addCommand(program, "stats <skill>", "Show where a skill's runs stall, and what is refused").action(
    perform(async ({ store, skill }) => {
      const data = await withProgress("Counting", () => statsOf(store, skillId(skill)));
      if (data.runs === 0) findSkill(store.workspace, skill);
      return { data, text: () => statsText(data) };
    }),
  );

  addRunCommand(program, "fork <skill>", "Start a new run from an earlier point of another")
    .requiredOption("--at <seq>", "the number of the last event to keep, as `rsa events` shows it", wholeNumber)
    .option("--as <id>", "name the new run, and leave the active one as it is")
    .action(
      perform<{ at: number; as?: string }>(async ({ open, options }) => {
        const forked = await withProgress("Forking", async () => (await open()).fork(options.at, { job: options.as }));
        return viewResult(await forked.view());
      }),
    );

  addRunCommand(program, "render <skill>", "Write a run's deliverables again from its history").action(
    perform(async ({ open }) => {
      const data = await (await open()).render();
      const lines = [
        ...data.written.map((file) => `Wrote ${file}`),
        ...data.notices.map(({ message }) => message),
        ...data.failures.map(({ template, error }) => `Failed ${template}: ${error}`),
      ];
      return { data, text: () => lines.join("\n") || "No deliverable is due yet.", no: data.failures.length > 0 };
    }),
  );
}
