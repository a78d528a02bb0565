import type { Proposal } from "@rsa/compiler/machine";
import { chartOf } from "@rsa/compiler/machine";
import type { Call, Model, RunKey, RunRef } from "@rsa/schemas";
import type { Checkpoint } from "./checkpoint.ts";
import { NOT_STARTED } from "./checkpoint.ts";
import type { Definition } from "./definition.ts";

/** A run as the ledger last held it. */
export interface Head extends RunRef {
  seq: number;
  checkpoint: Checkpoint;
  /** The length of the history as JSONL. */
  bytes: number;
  archived: boolean;
  /** What the ledger keeps the definition under. */
  definitionHash: string;
  definition: Definition;
  model: Model;
}

/** Returns the head of a run that has no event yet. */
export function emptyHead(key: RunKey, definition: Definition, definitionHash = ""): Head {
  const { model } = definition;
  const checkpoint = { ...NOT_STARTED, state: chartOf(model).entryLeaf(model.initial) };
  const { skill, runId } = key;
  return { skill, runId, token: "", seq: 0, bytes: 0, archived: false, definitionHash, definition, model, checkpoint };
}

/** Returns the call of the leaf that the run is in. */
export const callOf = ({ model, checkpoint }: Head): Call => chartOf(model).state(checkpoint.state).call as Call;

/** Returns what a yes at the run's human gate would agree to. */
export const proposalAt = ({ model, checkpoint }: Head): Proposal | undefined =>
  chartOf(model).gateState(checkpoint.state)?.humanGate?.approves ? checkpoint.proposal : undefined;
