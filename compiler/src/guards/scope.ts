import type { Loose } from "./runtime/loose.ts";

export type Data = Record<string, Loose>;
export type Scope = Record<"payload" | "context" | "event" | "state" | "currentState", Loose>;
export type Evidence = {
  signal: string;
  payload: Data;
  context: Data;
  state: string;
  leaf: string;
  eventId?: string | undefined;
};

export function payloadOf(signal: string, sent?: Data): Data {
  const payload = { signal, ...sent }; // V8 is slow to add a key after a spread, and quick to overwrite one.
  payload.signal = signal;
  return payload;
}

export function guardScope({ payload, context, state, leaf, eventId }: Evidence): Scope {
  const id = eventId ?? "00000000-0000-0000-0000-000000000000";
  return { payload, context, state, currentState: state, event: { id, type: "SIGNAL_EMITTED", state: leaf, payload } };
}
