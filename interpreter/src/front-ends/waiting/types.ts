// What `rsa approve --json` lists. The page imports this, so it rests on nothing but the schemas.
import type { JsonObject } from "@rsa/schemas";

/** A run that waits for a person, with all that they need in order to answer. */
export interface WaitingRun {
  skill: string;
  run_id: string;
  /** The folder whose `.rsa/` holds the run. */
  workspace: string;
  state: string;
  goal?: string;
  /** When the question was raised, in ISO 8601. */
  since: string;
  /** Why a file gate or a judge sent the run here. */
  reasons: string[];
  /** What a yes agrees to, such as a test that is gone, and the diff of those tests. */
  items: string[];
  diff?: string;
  question: string;
  /** That of the signal which waits for a verdict. */
  payload?: JsonObject;
  /** What the person runs in their own terminal. */
  command: string;
}
