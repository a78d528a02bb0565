import { RsaError } from "@rsa/schemas";
import { Argument, type Command } from "commander";
import type { RunSummary } from "../interpreter.ts";
import type { ReplayReport } from "../runs/replay.ts";
import { summarize } from "../views/event-summary.ts";
import { findSkill } from "../workspace/locate.ts";
import {
  addCommand,
  addRunCommand,
  type CommonOptions,
  perform,
  type Result,
  type RunOptions,
  table,
  wholeNumber,
} from "./command.ts";
import { viewResult } from "./run-commands.ts";

const EVENTS_SHOWN = 50;

function runsResult(skill: string, runs: RunSummary[]): Result {
  const status = ({ active, archived, done }: RunSummary): string =>
    [active && "active", archived && "archived", done && "finished"].filter(Boolean).join(", ");
  const rows = runs.map((run) => [run.run_id, run.state, run.created_at, status(run)]);
  return {
    data: runs,
    text: () =>
      runs.length > 0
        ? table([["RUN", "STATE", "STARTED", ""], ...rows])
        : `No runs yet. Start one with \`rsa invoke ${skill}\`.`,
  };
}

function replayText({ events, difference }: ReplayReport): string {
  if (!difference) return `The replay matches all ${events} events.`;
  const { seq, state, signal, recorded, replayed } = difference;
  return `They part at event ${seq}, in ${state}${signal ? `, on ${signal}` : ""}.\n  The history ${recorded}\n  The replay ${replayed}`;
}

/** The commands that read a run's history, or manage runs. */
export function addHistoryCommands(program: Command): void {
  addRunCommand(program, "events <skill>", "Print the history of a run")
    .option("--limit <n>", `only the last n events (default: ${EVENTS_SHOWN}, or all with --json)`, wholeNumber)
    .action((skill: string, options: RunOptions & { limit?: number }) =>
      perform(options, async (interpreter, job) => {
        const run = await interpreter.open(skill, { job });
        const limit = options.limit ?? (options.json ? undefined : EVENTS_SHOWN);
        const after = limit === undefined ? 0 : Math.max(0, (await run.view()).seq - limit);
        const events = await run.events({ after });
        const earlier = after > 0 ? `(${after} earlier events; --limit shows more)\n` : "";
        return {
          data: events,
          text: () => earlier + table(events.map((event) => [String(event.seq), event.type, summarize(event)])),
        };
      }),
    );

  addCommand(program, "jobs <skill>", "List a skill's runs, switch to one, or archive one")
    .addArgument(new Argument("[action]").choices(["list", "switch", "archive"]).default("list"))
    .argument("[id]")
    .action((skill: string, action: string, id: string | undefined, options: CommonOptions) =>
      perform(options, async (interpreter) => {
        if (action !== "list") {
          if (id === undefined)
            throw new RsaError(
              "usage",
              `Name the run: rsa jobs ${skill} ${action} ID. \`rsa jobs ${skill}\` lists them.`,
            );
          const run = await interpreter.open(skill, { job: id });
          await (action === "switch" ? run.activate() : run.archive());
        }
        const runs = await interpreter.runs(skill);
        if (runs.length === 0) findSkill(interpreter.workspace, skill);
        return runsResult(skill, runs);
      }),
    );

  addRunCommand(program, "reset <skill>", "Archive a run. Its history stays").action(
    (skill: string, options: RunOptions) =>
      perform(options, async (interpreter, job) => {
        const archived = await interpreter.reset(skill, { job });
        const said = archived === undefined ? "There is no active run." : `Archived the run ${archived}.`;
        return {
          data: { archived: archived ?? null },
          text: () => `${said} Start another with \`rsa invoke ${skill}\`.`,
        };
      }),
  );

  addRunCommand(program, "replay <skill>", "Run the machine over a run's history again, and compare")
    .option("--against <path>", "use this skill folder, such as an edited one")
    .action((skill: string, options: RunOptions & { against?: string }) =>
      perform(options, async (interpreter, job) => {
        const report = await (await interpreter.open(skill, { job })).replay({ against: options.against });
        return { data: report, text: () => replayText(report), no: !report.matches };
      }),
    );

  addRunCommand(program, "fork <skill>", "Start a new run from an earlier point of another")
    .requiredOption("--at <seq>", "the last event to keep", wholeNumber)
    .option("--as <id>", "name the new run, and leave the active one as it is")
    .action((skill: string, options: RunOptions & { at: number; as?: string }) =>
      perform(options, async (interpreter, job) => {
        const forked = await (await interpreter.open(skill, { job })).fork(options.at, { job: options.as });
        return viewResult(await forked.view());
      }),
    );

  addRunCommand(program, "render <skill>", "Write a run's deliverables again from its history").action(
    (skill: string, options: RunOptions) =>
      perform(options, async (interpreter, job) => {
        const rendered = await (await interpreter.open(skill, { job })).render();
        const lines = [
          ...rendered.written.map((file) => `Wrote ${file}`),
          ...rendered.failures.map(({ template, error }) => `Failed ${template}: ${error}`),
        ];
        return {
          data: rendered,
          text: () => lines.join("\n") || "No deliverable is due yet.",
          no: rendered.failures.length > 0,
        };
      }),
  );
}
