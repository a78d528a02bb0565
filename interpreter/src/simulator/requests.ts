import { RsaError } from "@rsa/schemas";
import { z } from "zod";

/** One thing that the person did in a simulation. An outcome is named by its label. */
const PLAY = z.union([
  z.object({ outcome: z.string() }),
  z.object({ interrupt: z.enum(["bypass", "preempt"]) }),
  z.object({
    signal: z.string(),
    payload: z.string(),
    asPerson: z.boolean().optional(),
    choice: z.string().optional(),
  }),
]);

/** A whole simulation. Payloads are JSON as it was typed. */
const SCENARIO = z.object({ input: z.string(), plays: z.array(PLAY) });

export const OVERVIEW_REQUEST = z.object({});
export const SKILL_REQUEST = z.object({ skill: z.string() });

export const SCENE_REQUEST = SKILL_REQUEST.extend({
  /** The id of a stored run, or a simulation. */
  source: z.union([z.string(), SCENARIO]),
  /** The event to stand at. By default the last. */
  at: z.int().positive().optional(),
  /** By default the whole chart, unless it is crowded. */
  scope: z.enum(["whole", "nearby"]).optional(),
});

export type Play = z.infer<typeof PLAY>;
export type Scenario = z.infer<typeof SCENARIO>;
export type SceneRequest = z.infer<typeof SCENE_REQUEST>;

export function parseRequest<Request>(schema: z.ZodType<Request>, body: unknown): Request {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new RsaError("bad-request", "This is no request of the simulator's page. Load the page again.");
}
