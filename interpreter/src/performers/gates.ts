import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { EffectResult } from "@rsa/adapters/effect-broker";
import type { ActorAnswer, GateInput, GateName, GateRequest } from "@rsa/compiler/machine";
import type { Effect, FileRule, JudgmentRequest, Ruling } from "@rsa/schemas";
import { unlessCancelled } from "../workspace/cancellation.ts";
import { listSkills } from "../workspace/locate.ts";
import { askGuardModule } from "./guard-module.ts";

/** All that the actors know of the run that asks them. */
export interface ActorPorts {
  workspace: string;
  tree: string;
  skill: string;
  skillDir?: string;
  askPerson?: boolean;
  cancelled?: AbortSignal;
  files?: { decide(rules: FileRule[]): Promise<ActorAnswer> };
  judge(input: JudgmentRequest): Promise<Ruling>;
  broker(input: GateInput & { effect: Effect }, personAllows?: boolean): Promise<EffectResult>;
}

/** A person's decision on the one transition that was waiting for it. */
export interface Approval {
  transition: string;
  ruling?: Ruling;
  allowsEffect?: boolean;
}

type Performer<Name extends GateName> = (input: GateRequest<Name>["input"], ports: ActorPorts) => Promise<ActorAnswer>;

/** What really answers for each gate in a run. */
const PERFORMERS: { [Name in GateName]: Performer<Name> } = {
  fileGate: async (input, { files }) => files?.decide(input.files) ?? { error: "This run has no baselines." },
  async guardModule(input, { workspace, tree, skill, skillDir: given, cancelled }) {
    if (given === undefined) {
      return {
        error: `${input.module} was not provided. Start the run with the option skillDir, the folder that holds it.`,
      };
    }
    const stored = resolve(workspace, given);
    const skillDir = existsSync(stored) ? stored : listSkills(workspace).get(skill);
    if (skillDir !== undefined) return askGuardModule(input, { skillDir, workspace: tree, cancelled });
    return {
      error: `${input.module} is gone with its skill. Put the folder back at ${stored}, or in skills/${skill}.`,
    };
  },
  async judge(input, ports) {
    const ruling = await ports.judge(input);
    return ruling.outcome === "undecided" && ports.askPerson
      ? { error: ruling.reason, ruling }
      : { output: ruling, ruling };
  },
  effectBroker: async (input, ports) => brokered(await ports.broker(input)),
};

const brokered = (effect: EffectResult): ActorAnswer => ({
  output: { allowed: effect.outcome === "allow", reason: effect.reason },
  effect,
});

/** Answers a machine's actors during one request. */
export class Decider {
  /** After losing a race the machine runs again. A module or a judge that would be asked the same is not asked twice. */
  readonly #answered = new Map<string, ActorAnswer>();
  readonly #beforeAsking: () => void;

  constructor(beforeAsking: () => void) {
    this.#beforeAsking = beforeAsking;
  }

  /** For one attempt at a commit. */
  from(ports: ActorPorts, approval?: Approval): (request: GateRequest) => Promise<ActorAnswer> {
    // An approval is about one signal. A hook that leads to the same transition again does not inherit it.
    const unspent = { ...approval };
    const asked = new Map<string, number>();
    return async ({ actor, transition, input }) => {
      const { ruling, allowsEffect } = unspent.transition === transition.at ? unspent : ({} as typeof unspent);
      if (actor === "judge" && ruling) {
        unspent.ruling = undefined;
        return { output: ruling, ruling };
      }
      if (actor === "effectBroker" && allowsEffect !== undefined) {
        unspent.allowsEffect = undefined;
        this.#beforeAsking();
        return brokered(await ports.broker(input, allowsEffect));
      }
      const question = JSON.stringify([actor, transition.at, { ...input, eventId: undefined }]);
      asked.set(question, (asked.get(question) ?? 0) + 1);
      const key = `${asked.get(question)} ${question}`;
      if (!this.#answered.has(key)) this.#beforeAsking();
      const answer =
        this.#answered.get(key) ?? (await unlessCancelled(PERFORMERS[actor](input as never, ports), ports.cancelled));
      if (actor === "guardModule" || actor === "judge") this.#answered.set(key, answer);
      return answer;
    };
  }
}
