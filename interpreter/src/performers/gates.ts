import type { EffectResult } from "@rsa/adapters/effect-broker";
import type { ActorAnswer, GateInput, GateName, GateRequest, GateVerdict } from "@rsa/compiler/machine";
import { withProgress } from "@rsa/compiler/node";
import type { Effect, FileRule, JudgmentRequest, Ruling, SenderRule } from "@rsa/schemas";
import { unlessCancelled } from "../workspace/cancellation.ts";
import type { SkillPlace } from "../workspace/skill-files.ts";
import { folderOfSkillFile } from "../workspace/skill-files.ts";
import { askGuardModule } from "./guard-module.ts";

/** All that the actors know of the run that asks them. */
export interface ActorPorts extends SkillPlace {
  tree: string;
  askPerson?: boolean;
  cancelled?: AbortSignal;
  files?: { decide(input: GateInput & { files: FileRule[] }): Promise<ActorAnswer> };
  sender(signal: string, rule: SenderRule): Promise<GateVerdict>;
  /** `verdict` is a person's, in the judge's place. */
  judge(input: JudgmentRequest, verdict?: Ruling): Promise<Ruling>;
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
  senderGate: async ({ signal, sender }, ports) => ({ output: await ports.sender(signal, sender) }),
  fileGate: async (input, { files }) => files?.decide(input) ?? { error: "This run has no baselines." },
  async guardModule(input, ports) {
    const found = folderOfSkillFile(input.module, ports);
    if ("error" in found) return found;
    return askGuardModule(input, { skillDir: found.dir, workspace: ports.tree, cancelled: ports.cancelled });
  },
  judge: async (input, ports) => judged(await withProgress("Asking the judge", () => ports.judge(input)), ports),
  effectBroker: async (input, ports) => brokered(await ports.broker(input)),
};

const judged = (ruling: Ruling, { askPerson }: ActorPorts): ActorAnswer =>
  ruling.outcome === "undecided" && askPerson ? { error: ruling.reason, ruling } : { output: ruling, ruling };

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
        return input.judgment.diff ? judged(await ports.judge(input, ruling), ports) : { output: ruling, ruling };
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
      // After a lost race the files may differ, so the diff is made again.
      if (actor === "guardModule" || (actor === "judge" && !input.judgment.diff)) this.#answered.set(key, answer);
      return answer;
    };
  }
}
