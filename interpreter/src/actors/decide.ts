import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { EffectResult } from "@rsa/adapters/supervision/effect-broker";
import type { ActorAnswer, ActorCall, Evidence } from "@rsa/compiler/engine/types";
import type { Effect, JudgmentRequest, Ruling } from "@rsa/schemas";
import { listSkills } from "../workspace/locate.ts";

export type DecidingCall = Exclude<ActorCall, { actor: "runtimeAction" }>;

/** An actor's answer, with what the ledger keeps beside it. */
export type Decision = ActorAnswer & { ruling?: Ruling; effect?: EffectResult; digest?: string };

/** All that the actors know of the run that asks them. */
export interface ActorPorts {
  workspace: string;
  skill: string;
  skillDir?: string;
  askPerson?: boolean;
  judge(input: JudgmentRequest): Promise<Ruling>;
  broker(input: Evidence & { effect: Effect }, personAllows?: boolean): Promise<EffectResult>;
}

/** A person's word on the one transition that was waiting for it. */
export interface PersonsWord {
  transition: string;
  ruling?: Ruling;
  allowsEffect?: boolean;
}

/** Answers a machine's actors during one request. */
export class Decider {
  /** After losing a race the machine runs again. An actor that would be asked the same is not asked twice. */
  readonly #answered = new Map<string, Decision>();

  /** For one attempt at a commit. */
  from(ports: ActorPorts, personsWord?: PersonsWord): (call: DecidingCall) => Promise<Decision> {
    // The word is about one signal. A hook that leads to the same transition again does not inherit it.
    const unspent = { ...personsWord };
    const asked = new Map<string, number>();
    return async (call) => {
      const { ruling, allowsEffect } = unspent.transition === call.transition.at ? unspent : ({} as typeof unspent);
      if (call.actor === "judge" && ruling) {
        unspent.ruling = undefined;
        return { output: ruling, ruling };
      }
      if (call.actor === "effectBroker") {
        unspent.allowsEffect = undefined;
        const effect = await ports.broker(call.input, allowsEffect);
        return { output: { allowed: effect.outcome === "allow", reason: effect.reason }, effect };
      }
      const question = JSON.stringify([call.actor, call.transition.at, call.input]);
      asked.set(question, (asked.get(question) ?? 0) + 1);
      const key = `${asked.get(question)} ${question}`;
      const decision = this.#answered.get(key) ?? (await ask(ports, call));
      this.#answered.set(key, decision);
      return decision;
    };
  }
}

async function ask(ports: ActorPorts, call: Exclude<DecidingCall, { actor: "effectBroker" }>): Promise<Decision> {
  const { workspace, skill } = ports;
  if (call.actor === "judge") {
    const ruling = await ports.judge(call.input);
    if (ruling.outcome !== "undecided" || !ports.askPerson) return { output: ruling, ruling };
    return { error: ruling.reason, ruling };
  }
  if (ports.skillDir === undefined) {
    return {
      error: `${call.input.module} was not provided. Start the run with the option skillDir, the folder that holds it.`,
    };
  }
  const { askGuardModule } = await import("./guard-module.ts");
  const stored = resolve(workspace, ports.skillDir);
  const skillDir = existsSync(stored) ? stored : listSkills(workspace).get(skill);
  if (skillDir !== undefined) return askGuardModule(call.input, { skillDir, workspace });
  return {
    error: `${call.input.module} is gone with its skill. Put the folder back at ${stored}, or in skills/${skill}.`,
  };
}
