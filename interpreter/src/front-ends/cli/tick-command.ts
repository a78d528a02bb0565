import type { Command } from "commander";
import { interpreterOn } from "../../api/interpreter.ts";
import type { TickResult } from "../../operations/tick.ts";
import { Workspaces } from "../sessions/workspaces.ts";
import { COMMAND_NAMES } from "../wording/step-names.ts";
import { printable } from "../wording/text.ts";
import { addCommand, type CommonOptions, wholeNumber, workspaceOf } from "./command.ts";

function resultText({ skill, run_id, outcome, state, notices }: TickResult): string {
  const said = outcome === "advanced" ? `now in ${state}` : outcome === "left" ? `left in ${state}` : "failed";
  const title = `${skill === undefined ? "The tick" : `${skill} ${run_id}:`} ${said}`;
  return printable([title, ...notices].join("\n  "));
}

export function addTickCommand(program: Command): void {
  addCommand(program, "tick [skills...]", "Do what is due in all runs, such as timers and retries")
    .option("--watch", "keep ticking until interrupted; with --json, print one result a line")
    .option("--interval <ms>", "with --watch: the time between two ticks (default: 1000)", wholeNumber)
    .action(async (skills: string[], options: CommonOptions & { watch?: boolean; interval?: number }) => {
      const { json, watch, interval } = options;
      const named = workspaceOf(options);
      const workspaces = new Workspaces(named, named !== undefined);
      const stop = new AbortController();
      if (watch) for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
      try {
        const results = await interpreterOn(workspaces.at(), { names: COMMAND_NAMES }).tick({
          skills: skills.length > 0 ? skills : undefined,
          watch,
          intervalMs: interval,
          signal: stop.signal,
          onResult(result) {
            if (!json || watch) console.log(json ? JSON.stringify(result) : resultText(result));
          },
        });
        if (watch) return;
        if (json || results.length === 0) console.log(json ? JSON.stringify(results) : "Nothing is due.");
        if (results.some(({ outcome }) => outcome === "failed")) process.exitCode = 1;
      } finally {
        await workspaces.close();
      }
    });
}
