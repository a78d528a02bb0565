// Where runs meet evidence. The machine works on contents, and the ledger keeps references.

import type { Position, Signal } from "@rsa/compiler/machine";
import type { RunKey } from "@rsa/schemas";
import { positionOf } from "../history/checkpoint.ts";
import type { Head } from "../history/head.ts";
import type { Store } from "../store/store.ts";
import { Contents } from "../workspace/evidence/contents.ts";
import { isBadEvidence, referencesIn } from "../workspace/evidence/reference.ts";
import { Registry } from "../workspace/evidence/registry.ts";
import { contextSlots, missingFile, payloadSlots } from "../workspace/evidence/slots.ts";
import type { Settled } from "./settle.ts";
import { undo } from "./settle.ts";

type RunAt = Pick<Head, "skill" | "runId" | "model" | "checkpoint">;

/** What the machine is given for one step. */
export interface Resolved<Sent> {
  position: Position;
  signal: Sent;
  /** The step's result as the ledger is to keep it. */
  stored(settled: Settled): Settled;
}

/** Returns the evidence that is stored for a run. */
export async function registryOf(store: Store, run: RunKey): Promise<Registry> {
  return new Registry(await store.ledger(), run);
}

/** Throws `bad-evidence` for a reference that does not verify.  */
export async function resolveEvidence<Sent extends Signal | undefined>(
  store: Store | undefined,
  run: RunAt,
  sent: Sent,
): Promise<Resolved<Sent>> {
  const { model } = run;
  const position = positionOf(run.checkpoint);
  if (!model.evidence || !store) return { position, signal: sent, stored: (settled) => settled };

  const contents = new Contents(await registryOf(store, run));
  position.context = await contents.resolve(position.context, contextSlots(model), "context");
  const payload = sent?.payload && (await contents.resolve(sent.payload, payloadSlots(model, sent.type), "payload"));
  const signal = sent && { ...sent, payload };
  return {
    position,
    signal,
    stored(settled) {
      for (const entry of settled.trace)
        if (sent && entry.kind === "signal" && entry.signal === signal) entry.signal = sent;
      const objection = contents.refer(settled.trace, contextSlots(model));
      return objection === undefined ? settled : undo(settled.trace, objection);
    },
  };
}

/** The run as prompts, deliverables, actions, children and people see it. It must not be committed to. */
export async function withContents<Run extends RunAt>(store: Store, run: Run): Promise<Run> {
  if (!run.model.evidence) return run;
  const { checkpoint } = run;
  const { awaiting } = checkpoint;
  const undecided = awaiting?.kind === "hold" ? undefined : awaiting;
  const sent = undecided && { type: undecided.signal, payload: undecided.payload };
  const { position, signal } = await resolveEvidence(store, run, sent);
  return {
    ...run,
    checkpoint: {
      ...checkpoint,
      context: position.context,
      ...(signal && { awaiting: { ...awaiting, payload: signal.payload } }),
    },
  };
}

/** Why a signal must not reach any gate, if its references give a reason. */
export async function evidenceObjection(store: Store, run: RunAt, signal: Signal): Promise<string | undefined> {
  const { declaresEvidence, evidence } = run.model;
  // Unresolved, a reference would pass a guard that asks only whether the value is there.
  if (declaresEvidence && !evidence && referencesIn(signal.payload).length > 0)
    return "This run began before evidence references were resolved. Send the value itself.";
  const lacking = missingFile(payloadSlots(run.model, signal.type), signal.payload);
  if (lacking !== undefined) return lacking;
  try {
    return void (evidence && (await resolveEvidence(store, run, signal)));
  } catch (error) {
    if (isBadEvidence(error)) return error.message;
    throw error;
  }
}
