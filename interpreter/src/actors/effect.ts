import { createEffectBroker, type EffectDecision } from "@rsa/adapters/supervision/effect-broker";
import type { Evidence } from "@rsa/compiler/engine/types";
import type { Effect, JsonObject } from "@rsa/schemas";
import type { Head, Host } from "../runs/host.ts";
import { frameOf } from "../runs/supervise.ts";
import type { Decision } from "./decide.ts";

/** Asks the broker about a transition whose own guards have passed. The run's history is the broker's store. */
export async function askBroker(
  host: Host,
  head: Head,
  input: Evidence & { effect: Effect },
  personAllows?: boolean,
): Promise<Decision> {
  const earlier = await (await host.ledger()).events(head, { types: ["EFFECT_DECIDED"] });
  const broker = createEffectBroker({ sensor: await host.sensor(), settings: await host.settings() });
  const frame = await frameOf(
    host,
    head,
    { type: input.signal, payload: input.payload as JsonObject },
    input.context as JsonObject,
  );
  const effect = await broker.decide({
    ...frame,
    payload: frame.payload ?? {},
    effect: input.effect,
    guardsPassed: true,
    binding: [head.standing.movedAt, head.standing.supervised?.frames ?? 0],
    person: personAllows === undefined ? undefined : personAllows ? "allow" : "deny",
    decisions: earlier.flatMap(({ payload }) => (payload.decision as EffectDecision | undefined) ?? []),
  });
  return { output: { allowed: effect.outcome === "allow", reason: effect.reason }, effect };
}
