import { initialHomeostat, stepHomeostat } from "@rsa/adapters/supervision/homeostat";
import type { RunEvent } from "../runs/events.ts";
import type { RiskFrame } from "./protocol.ts";

/** The smoothed risk at each frame that the sensors saw. */
export function riskOf(events: RunEvent[]): RiskFrame[] {
  const frames: RiskFrame[] = [];
  let before = initialHomeostat();
  for (const { type, seq, payload } of events) {
    if (type !== "SENSORS_OBSERVED" && type !== "APPROVAL_DECIDED") continue;
    const { supervised } = payload;
    if (!supervised) continue;
    const { homeostat, output, reason } = supervised;
    if (type === "SENSORS_OBSERVED") {
      // A preemption is stored with its risk cleared. With no repairs left, the same step keeps the risk that caused it.
      const { risk } =
        output === "preempt" ? stepHomeostat({ ...before, preemptions: Infinity }, payload.reading).state : homeostat;
      frames.push({ seq, risk, output, reason });
    }
    before = homeostat;
  }
  return frames;
}
