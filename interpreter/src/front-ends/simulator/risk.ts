import { initialHomeostat, stepHomeostat } from "@rsa/adapters/homeostat";
import type { RunEvent } from "../../history/events.ts";
import type { RiskFrame } from "./protocol.ts";

/** The smoothed risk at each frame that the sensors saw, and wherever a person's approval cleared it. */
export function riskOf(events: RunEvent[]): RiskFrame[] {
  const frames: RiskFrame[] = [];
  let before = initialHomeostat();
  for (const { type, seq, payload } of events) {
    if (type !== "SENSORS_OBSERVED" && type !== "APPROVAL_DECIDED" && type !== "DECISION_RECORDED") continue;
    if (!payload.supervised) continue;
    const { homeostat, output, reason } = payload.supervised;
    // A preemption is stored with its risk cleared. With no repairs left, the same step keeps the risk that caused it.
    const { risk } =
      type === "SENSORS_OBSERVED" && output === "preempt"
        ? stepHomeostat({ ...before, preemptions: Infinity }, payload.reading).state
        : homeostat;
    const isCleared = type !== "SENSORS_OBSERVED" && output === "continue";
    frames.push({ seq, risk, output: isCleared ? "cleared" : output, reason });
    before = homeostat;
  }
  return frames;
}
