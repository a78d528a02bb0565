import type { Judgment, JudgmentRequest, Ruling } from "@rsa/schemas";
import { fromPromise, type PromiseActorLogic } from "xstate";
import type { Cascade } from "./types.ts";

// XState takes an actor only if its types equal the machine's, and a generated module spells out less than ours do.
type MachineRequest = Omit<JudgmentRequest, "judgment"> & {
  judgment: Omit<Judgment, "script"> & { script?: { source: string; ast: unknown } };
};
type MachineRuling = Omit<Ruling, "reason"> & { reason?: string };

export type JudgeActor = PromiseActorLogic<MachineRuling, MachineRequest>;

export interface JudgeActorOptions {
  /** Hears each ruling before the machine does, since a machine keeps no reason for a refusal. */
  onRuling?(ruling: Ruling): void;
}

/** Stopping the actor aborts the request. */
export function actorOf(cascade: Cascade, { onRuling }: JudgeActorOptions = {}): JudgeActor {
  return fromPromise<MachineRuling, MachineRequest>(async ({ input, signal }) => {
    const ruling = await cascade(input as JudgmentRequest, { signal });
    onRuling?.(ruling);
    return ruling;
  });
}
