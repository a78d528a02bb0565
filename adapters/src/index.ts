import { actorOf, type JudgeActor, type JudgeActorOptions } from "./judges/cascade/actor.ts";
import { type CascadeOptions, createCascade } from "./judges/cascade/cascade.ts";

export type {
  Observations,
  SemanticSensor,
  SensorFrame,
  SensorHealth,
  SensorReading,
  SensorResult,
} from "@rsa/schemas";
// The names declared in this file take the place of the browser's own.
export * from "./browser.ts";
export { createJevAdapter } from "./judges/jev/adapter.ts";
export type { JevOptions } from "./judges/jev/client.ts";
export { createModelAdapter, type ModelAdapterOptions } from "./judges/model/adapter.ts";
export { openPostgresLedger } from "./ledger/postgres.ts";
export { openSqliteLedger } from "./ledger/sqlite.ts";
export { readSettings } from "./settings.ts";
export {
  createEffectBroker,
  type EffectBroker,
  type EffectBrokerOptions,
  type EffectDecision,
  type EffectRequest,
  type EffectResult,
} from "./supervision/effect-broker.ts";
export {
  clearRisk,
  type HomeostatFrame,
  type HomeostatOutput,
  type HomeostatState,
  type HomeostatStep,
  initialHomeostat,
  stepHomeostat,
} from "./supervision/homeostat.ts";
export { createSensorBank } from "./supervision/sensor-bank.ts";
export { type CascadeOptions, createCascade };

/** The `judge` actor of a generated machine: `machine.provide({ actors: { judge: judgeActor() } })`. */
export function judgeActor(options?: CascadeOptions & JudgeActorOptions): JudgeActor {
  return actorOf(createCascade(options), options);
}
