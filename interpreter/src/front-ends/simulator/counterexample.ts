import type { Cue, Remark } from "@rsa/schemas";
import type { Play, Scenario } from "./protocol.ts";

function playOf(cue: Cue): Play {
  if ("signal" in cue) return { ...cue, payload: JSON.stringify(cue.payload) };
  if ("waitMs" in cue) return { wait: `${cue.waitMs}ms` };
  if ("ends" in cue) return { ends: JSON.stringify(cue) };
  return "answer" in cue ? { answer: JSON.stringify(cue.answer) } : cue;
}

/** The run that a diagnostic shows, as a simulation. */
export function scenarioOf({ input, cues = [] }: NonNullable<Remark["run"]>): Scenario {
  return { input: JSON.stringify(input, null, 2), plays: cues.map(playOf) };
}
