import { z } from "zod";
import { findSkill } from "../../workspace/locate.ts";
import { summarize } from "../wording/event-summary.ts";
import { optional, RUN, type Toolbox } from "./toolbox.ts";

const EVENTS_SHOWN = 20;

/** The tools that read a run's history, or manage runs. */
export function addJobTools(tools: Toolbox): void {
  tools.add("reactive_list_jobs", {
    description: "A skill's runs.",
    takes: { skill: z.string() },
    does: "reads",
    async call({ skill }, { session }) {
      const runs = await session.interpreterOf(tools.skill(skill)).runs(skill);
      if (runs.length === 0) findSkill(tools.workspace, skill);
      return runs;
    },
  });

  const addChange = (name: string, change: "activate" | "archive", description: string): void =>
    tools.add(name, {
      description,
      takes: { skill: z.string(), job_id: z.string() },
      does: "files",
      async call(args, { session, open }) {
        const run = await open(args, "read");
        await run[change]();
        const notices = change === "activate" ? (await run.view()).notices : undefined;
        const runs = await session.interpreterOf(args.skill).runs(args.skill);
        return runs.map((one) => (one.run_id === run.id ? { ...one, notices } : one));
      },
    });
  addChange("reactive_switch_job", "activate", "Makes a run the active one.");
  addChange("reactive_archive_job", "archive", "Archives a run. Its history stays.");

  tools.add("reactive_reset", {
    description: "Archives your run, so that the next one starts afresh.",
    takes: RUN,
    does: "files",
    call: async ({ skill, job_id }, { session }) => ({
      archived: (await session.reset(tools.skill(skill), tools.job(job_id))) ?? null,
    }),
  });

  tools.add("reactive_query_events", {
    description: `A run's last ${EVENTS_SHOWN} events in brief, or those after a seq.`,
    takes: {
      ...RUN,
      after: optional(z.int().min(0)),
      limit: optional(z.int().min(1)),
      full: optional(z.boolean()).describe("With payloads"),
    },
    does: "reads",
    async call(args, { open }) {
      const { limit = EVENTS_SHOWN, full } = args;
      const run = await open(args, "read");
      const events = await run.events({ after: args.after ?? Math.max(0, (await run.view()).seq - limit), limit });
      if (full) return events;
      return events.map((one) => ({ seq: one.seq, type: one.type, state: one.state, summary: summarize(one) }));
    },
  });
}
