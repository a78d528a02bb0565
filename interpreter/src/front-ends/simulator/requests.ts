import { RsaError } from "@rsa/schemas";
import { z } from "zod";

/** One thing that the person did in a simulation. An outcome is named by its label. */
const PLAY = z
  .union([
    /** `value` is the JSON that was typed for an action's value. */
    z.object({ outcome: z.string(), value: z.string().optional() }),
    /** An actor's output, as a run that the checker has found gives it. */
    z.object({ answer: z.string() }),
    z.object({ interrupt: z.enum(["bypass", "preempt"]) }),
    /** Runs a paused action or call again. */
    z.object({ resume: z.literal(true) }),
    /** A delay, as a timer's is written. */
    z.object({ wait: z.string() }),
    /** Where a call's children end, and their output. */
    z.object({ ends: z.string() }),
    z.object({
      signal: z.string(),
      payload: z.string(),
      asPerson: z.boolean().optional(),
      choice: z.string().optional(),
    }),
  ])
  .and(
    z.object({
      /** Where it was first made, and whether it was refused. It fits an edited skill only if that is still so. */
      seen: z.object({ state: z.string(), refused: z.boolean() }).optional(),
    }),
  );

/** A whole simulation. Payloads are JSON as it was typed. Without `input`, each required input gets an example. */
const SCENARIO = z.object({ input: z.string().optional(), plays: z.array(PLAY) });

export const OVERVIEW_REQUEST = z.object({});
export const SKILL_REQUEST = z.object({ skill: z.string() });

export const RUN_REQUEST = SKILL_REQUEST.extend({ id: z.string().optional() });

export const INBOX_REQUEST = z.object({ limit: z.int().positive() });

export const NAMED_RUN_REQUEST = SKILL_REQUEST.extend({ id: z.string(), worktree: z.string().optional() });

export const TESTS_REQUEST = NAMED_RUN_REQUEST.extend({ started: z.int(), search: z.string() });

/** One count of the stats. That of refusals may be narrowed to a signal, and to one of its reasons. */
const COUNTED = z.object({
  state: z.string(),
  figure: z.string(),
  signal: z.string().optional(),
  cause: z.string().optional(),
});

export const RUNS_REQUEST = SKILL_REQUEST.extend({
  show: z.enum(["all", "person", "unfinished", "finished"]).default("all"),
  /** Words that a run's id, state or goal must hold. */
  search: z.string().default(""),
  /** Only the runs that this count has counted. */
  counted: COUNTED.optional(),
  limit: z.int().positive().default(50),
});

export const SAVE_REQUEST = SKILL_REQUEST.extend({ name: z.string(), scenario: SCENARIO });

export const SCENE_REQUEST = SKILL_REQUEST.extend({
  /** The id of a stored run, or a simulation. */
  source: z.union([z.string(), SCENARIO]),
  /** The event to stand at. By default the last. */
  at: z.int().positive().optional(),
  /** By default the whole chart is drawn too, unless it is crowded. */
  scope: z.enum(["whole", "nearby"]).optional(),
});

export type Counted = z.infer<typeof COUNTED>;
export type Play = z.infer<typeof PLAY>;
export type RunsRequest = z.infer<typeof RUNS_REQUEST>;
export type Scenario = z.infer<typeof SCENARIO>;
export type SceneRequest = z.infer<typeof SCENE_REQUEST>;

export function parseRequest<Request>(schema: z.ZodType<Request>, body: unknown): Request {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new RsaError("bad-request", "This is no request of the simulator's page. Load the page again.");
}
