import { initialHomeostat, stepHomeostat } from "@rsa/adapters/homeostat";
import type { Signal } from "@rsa/compiler/machine";
import { chartOf, PREEMPT } from "@rsa/compiler/machine";
import type { SensorResult } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import type { Journal } from "../history/journal.ts";
import { frameOf } from "../performers/sensors.ts";
import { resolveEvidence } from "./evidence.ts";
import type { Request } from "./request.ts";

/** Shows one request's signal to the sensors, and says whether it may go on to the machine. They can only stop it. */
export function supervisorOf(request: Request): (journal: Journal, signal: Signal) => Promise<boolean> {
  const readings = new Map<number, SensorResult>();
  return async (journal, signal) => {
    const { model, checkpoint } = journal.head;
    const { supervised, awaiting, movedAt, state } = checkpoint;
    const refuse = (reason: string): false => {
      journal.add("SIGNAL_REFUSED", { signal: signal.type, reason, by: "supervision" });
      return false;
    };
    const held = (reason: string): string => `The run is held. ${reason}`;
    if (supervised?.output === "contain") return refuse(supervised.reason);
    if (awaiting?.kind === "hold") return refuse(held(awaiting.reason));
    if (signal.origin === "person") return true;

    const resolved = await resolveEvidence(request.store, journal.head, signal);
    const observed = {
      signal: signal.type,
      payload: resolved.signal.payload ?? {},
      context: resolved.position.context,
    };
    if (!readings.has(movedAt)) request.leaveQueue();
    const reading =
      readings.get(movedAt) ??
      (await (await request.store.sensor()).observe(await frameOf(request.store, journal.head, observed)));
    readings.set(movedAt, reading);
    const { state: homeostat, output, reason } = stepHomeostat(supervised?.homeostat ?? initialHomeostat(), reading);
    journal.add("SENSORS_OBSERVED", {
      reading,
      supervised: { homeostat, output, reason, frames: (supervised?.frames ?? 0) + 1 },
    });

    if (output === "continue" || output === "narrow") return true;
    if (output === "preempt" && chartOf(model).preemptTarget(state) !== undefined && !owedAction(checkpoint))
      await request.advance(journal, { kind: "signal", signal: { type: PREEMPT } });
    else refuse(output === "yield" ? held(reason) : reason);
    if (output === "yield") journal.add("APPROVAL_REQUESTED", { kind: "hold", reason });
    return false;
  };
}
