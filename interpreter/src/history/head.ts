import { chartOf } from "@rsa/compiler/machine";
import type { Model, RunKey } from "@rsa/schemas";
import type { Checkpoint } from "./checkpoint.ts";
import { NOT_STARTED } from "./checkpoint.ts";
import type { Definition } from "./definition.ts";

/** A run as the ledger last held it. */
export interface Head extends RunKey {
  /** The id of the run's first event. It tells the run from another that had its name before a purge. */
  token: string;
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
