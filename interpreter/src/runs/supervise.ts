import { clearRisk, initialHomeostat, stepHomeostat } from "@rsa/adapters/supervision/homeostat";
import { PREEMPT } from "@rsa/compiler/3-lower/config";
import type { Signal } from "@rsa/compiler/engine/types";
import { chartOf } from "@rsa/compiler/model/chart";
import { isJsonObject, type JsonObject, RsaError, type SensorFrame, type SensorResult } from "@rsa/schemas";
import type { Call } from "./call.ts";
import type { Head, Host } from "./host.ts";
import type { Journal } from "./journal.ts";
import { commandOn } from "./run-id.ts";
import type { Supervised } from "./standing.ts";

/** How far back, in events, the sensors are shown the run's steps. */
const RECENT_EVENTS = 60;

export async function requireSensors(host: Host, skill: string): Promise<void> {
  if ((await host.sensor()).isConfigured()) return;
  throw new RsaError(
    "not-configured",
    `${skill} is supervised, and its sensors need a key. Set TYPESAFE_API_KEY, and start it again.`,
  );
}

export async function frameOf(host: Host, head: Head, signal: Signal, context: JsonObject): Promise<SensorFrame> {
  const { signal: _name, ...payload } = signal.payload ?? {};
  const key = head.model.supervision?.task as string;
  // The first signal may be the one that states the task.
  const task =
    [context, payload, payload.contextUpdates]
      .map((values) => (isJsonObject(values) ? values[key] : null))
      .find(Boolean) ?? null;
  const recent = await (await host.ledger()).events(head, {
    after: Math.max(0, head.seq - RECENT_EVENTS),
    types: ["STATE_TRANSITION"],
  });
  const history = recent
    .reverse()
    .map(({ payload: { from = null, signal = null, to = null } }) => ({ from, signal, to }));
  return { task, state: head.standing.state, signal: signal.type, payload, history, context };
}

export function clearedByPerson(supervised: Supervised): Supervised {
  if (supervised.output === "contain") return supervised;
  return {
    ...supervised,
    homeostat: clearRisk(supervised.homeostat),
    output: "continue",
    reason: "A person let the run go on.",
  };
}

/** Shows one call's signal to the sensors, and says whether it may go on to the machine. They can only stop it. */
export function supervisorOf(call: Call): (journal: Journal, signal: Signal) => Promise<boolean> {
  const readings = new Map<number, SensorResult>();
  return async (journal, signal) => {
    const { model, standing } = journal.head;
    const { supervised, awaiting, movedAt, state } = standing;
    const refuse = (reason: string): false => {
      journal.add("SIGNAL_REFUSED", { signal: signal.type, reason, by: "supervision" });
      return false;
    };
    const held = (reason: string): string =>
      `The run is held. ${reason} Ask them to run ${commandOn(journal.head, "approve")}.`;
    if (supervised?.output === "contain") return refuse(supervised.reason);
    if (awaiting?.kind === "hold") return refuse(held(awaiting.reason));
    if (signal.origin === "person") return true;

    const reading =
      readings.get(movedAt) ??
      (await (await call.host.sensor()).observe(await frameOf(call.host, journal.head, signal, standing.context)));
    readings.set(movedAt, reading);
    const { state: homeostat, output, reason } = stepHomeostat(supervised?.homeostat ?? initialHomeostat(), reading);
    journal.add("SENSORS_OBSERVED", {
      reading,
      supervised: { homeostat, output, reason, frames: (supervised?.frames ?? 0) + 1 },
    });

    if (output === "continue" || output === "narrow") return true;
    if (output === "preempt" && chartOf(model).preemptTarget(state) !== undefined)
      await call.step(journal, { type: PREEMPT });
    else refuse(output === "yield" ? held(reason) : reason);
    if (output === "yield") journal.add("APPROVAL_REQUESTED", { kind: "hold", reason });
    return false;
  };
}
