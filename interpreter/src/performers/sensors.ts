import type { EffectResult } from "@rsa/adapters/effect-broker";
import { createEffectBroker } from "@rsa/adapters/effect-broker";
import type { GateInput } from "@rsa/compiler/machine";
import { type Effect, isJsonObject, type JsonObject, RsaError, type SensorFrame } from "@rsa/schemas";
import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { currentBaseSettings } from "./base-settings.ts";

/** How far back, in events, the sensors are shown the run's steps. */
const RECENT_EVENTS = 60;

export async function requireSensors(store: Store, skill: string): Promise<void> {
  if ((await store.sensor()).isConfigured()) return;
  throw new RsaError(
    "not-configured",
    `${skill} is supervised, and its sensors need a key. Set TYPESAFE_API_KEY, and start it again.`,
  );
}

type Observed = { signal: string; payload: JsonObject; context: JsonObject };

export async function frameOf(
  store: Store,
  head: Head,
  { signal, payload: sent, context }: Observed,
): Promise<SensorFrame> {
  const { signal: _name, ...payload } = sent;
  const key = head.model.supervision?.task as string;
  // The first signal may be the one that states the task.
  const task =
    [context, payload, payload.contextUpdates]
      .map((values) => (isJsonObject(values) ? values[key] : null))
      .find(Boolean) ?? null;
  const recent = await store.events(head, {
    after: Math.max(0, head.seq - RECENT_EVENTS),
    types: ["STATE_TRANSITION"],
  });
  const history = recent
    .reverse()
    .flatMap(({ type, payload }) =>
      type === "STATE_TRANSITION" ? { from: payload.from, signal: payload.signal, to: payload.to } : [],
    );
  // A user's own sensor may edit what it is given.
  return structuredClone({ task, state: head.checkpoint.state, signal, payload, history, context });
}

/** Asks the broker about a transition whose own guards have passed. The run's history is the broker's store. */
export async function askBroker(
  { store, head, folders }: { store: Store; head: Head; folders: RunFolders },
  input: GateInput & { effect: Effect },
  personAllows?: boolean,
): Promise<EffectResult> {
  const earlier = await store.events(head, { types: ["EFFECT_DECIDED"] });
  const frame = await frameOf(store, head, input as Observed);
  const { files, agreed } = head.checkpoint;
  const settings =
    head.model.settingsFromBase && files?.base
      ? (await currentBaseSettings(store, folders, files.base, agreed)).settings
      : await store.settings();
  return createEffectBroker({ sensor: await store.sensor(), settings }).decide({
    ...frame,
    payload: frame.payload ?? {},
    effect: input.effect,
    guardsPassed: true,
    binding: [head.checkpoint.movedAt, head.checkpoint.supervised?.frames ?? 0],
    person: personAllows === undefined ? undefined : personAllows ? "allow" : "deny",
    decisions: earlier.flatMap(({ type, payload }) => (type === "EFFECT_DECIDED" && payload.decision) || []),
  });
}
