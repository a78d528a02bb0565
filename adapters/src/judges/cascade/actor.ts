import type { Judgment, JudgmentRequest, Ruling } from "@rsa/schemas";
import { fromPromise, type PromiseActorLogic } from "xstate";
import type { Cascade } from "./types.ts";

// XState needs an actor's types to equal the machine's, and a generated module declares fewer fields than our types have.
type MachineRequest = Omit<JudgmentRequest, "judgment"> & {
  judgment: Omit<Judgment, "script"> & { script?: { source: string; ast: unknown } };
};
type MachineRuling = Omit<Ruling, "reason"> & { reason?: string };

export type JudgeActor = PromiseActorLogic<MachineRuling, MachineRequest>;

export interface JudgeActorOptions {
  /** Is called with each ruling before the machine gets it. Use it to learn why a signal was refused. */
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
