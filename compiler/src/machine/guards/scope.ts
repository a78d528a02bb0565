import type { Loose } from "./runtime/loose.ts";

export type Data = Record<string, Loose>;
export type Scope = Record<"payload" | "context" | "event" | "state" | "currentState", Loose>;
export type GateInput = { signal: string; payload: Data; context: Data; state: string; leaf: string; eventId?: Loose };
export const payloadOf = (signal: string, sent?: Data): Data => Object.assign({ signal, ...sent }, { signal });

export function guardScope({ payload, context, state, leaf, eventId }: GateInput): Scope {
  const id = eventId ?? "00000000-0000-0000-0000-000000000000";
  return { payload, context, state, currentState: state, event: { id, type: "SIGNAL_EMITTED", state: leaf, payload } };
}
