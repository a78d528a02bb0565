/** What `rsa-statecharts/adapters` gives a browser: Script and the app's own adapters, with no Node module and no key. */
import { actorOf, type JudgeActor, type JudgeActorOptions } from "./judges/cascade/actor.ts";
import { createPortableCascade } from "./judges/cascade/portable.ts";
import type { Cascade, PortableCascadeOptions as CascadeOptions } from "./judges/cascade/types.ts";

export type {
  AdapterDeclined,
  AdapterReply,
  Answer,
  Judgment,
  JudgmentAdapter,
  JudgmentRequest,
  Ruling,
  SharedValues,
} from "@rsa/schemas";
export { evidenceOf } from "./judges/cascade/evidence.ts";
export { scriptAdapter } from "./judges/cascade/script.ts";
export { redact, redactText } from "./redact.ts";
export type { Settings } from "./settings-rules.ts";
export type { Cascade, CascadeOptions };

const NO_JEV = { declined: "a browser holds no key (register an adapter named `jev` that asks your server)" };

export function createCascade(options: CascadeOptions = {}): Cascade {
  return createPortableCascade({ adapters: { jev: async () => NO_JEV } }, options);
}

/** The `judge` actor of a generated machine. */
export function judgeActor(options?: CascadeOptions & JudgeActorOptions): JudgeActor {
  return actorOf(createCascade(options), options);
}
