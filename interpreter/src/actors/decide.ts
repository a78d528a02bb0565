import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ActorAnswer } from "@rsa/compiler/engine/types";
import type { Ruling } from "@rsa/schemas";
import type { Head, Host } from "../runs/host.ts";
import type { DecidingCall } from "../runs/settle.ts";
import { listSkills } from "../workspace/locate.ts";

/** An actor's answer, with what the ledger keeps beside it. */
export type Decision = ActorAnswer & {
  ruling?: Ruling;
  effect?: { outcome: string; reason: string; decision?: object };
  digest?: string;
};

/** A person's word on the one transition that was waiting for it. */
export interface PersonsWord {
  transition: string;
  ruling?: Ruling;
  allowsEffect?: boolean;
}

/** Answers a machine's actors during one call. */
export class Decider {
  readonly #host: Host;
  /** After losing a race the machine runs again. An actor that would be asked the same is not asked twice. */
  readonly #answered = new Map<string, Decision>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** For one run of the machine from `head`. */
  from(head: Head, personsWord?: PersonsWord): (call: DecidingCall) => Promise<Decision> {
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
        return (await import("./effect.ts")).askBroker(this.#host, head, call.input, allowsEffect);
      }
      const question = JSON.stringify([call.actor, call.transition.at, call.input]);
      asked.set(question, (asked.get(question) ?? 0) + 1);
      const key = `${asked.get(question)} ${question}`;
      const decision = this.#answered.get(key) ?? (await this.#ask(head, call));
      this.#answered.set(key, decision);
      return decision;
    };
  }

  async #ask({ standing, skill }: Head, call: Exclude<DecidingCall, { actor: "effectBroker" }>): Promise<Decision> {
    const { workspace } = this.#host;
    if (call.actor === "judge") {
      const ruling = await this.#host.judge(call.input);
      if (ruling.outcome !== "undecided" || !standing.askPerson) return { output: ruling, ruling };
      return { error: ruling.reason, ruling };
    }
    if (standing.skillDir === undefined) {
      return {
        error: `${call.input.module} was not provided. Start the run with the option skillDir, the folder that holds it.`,
      };
    }
    const { askGuardModule } = await import("./guard-module.ts");
    const stored = resolve(workspace, standing.skillDir);
    const skillDir = existsSync(stored) ? stored : listSkills(workspace).get(skill);
    if (skillDir !== undefined) return askGuardModule(call.input, { skillDir, workspace });
    return {
      error: `${call.input.module} is gone with its skill. Put the folder back at ${stored}, or in skills/${skill}.`,
    };
  }
}
