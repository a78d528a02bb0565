// The one way in which a run moves. Live runs, replays, the simulator and `rsa test` all come through `advance`, and
// differ only in who answers the gates and in what becomes of the journal.

import type { Engine, Signal, Step } from "@rsa/compiler/machine";
import { engineOf, recordedBy } from "@rsa/compiler/machine";
import { RsaError } from "@rsa/schemas";
import { positionOf } from "../history/checkpoint.ts";
import { callOf } from "../history/head.ts";
import type { Journal } from "../history/journal.ts";
import type { Store } from "../store/store.ts";
import type { Cause } from "./causes.ts";
import type { Resolved } from "./evidence.ts";
import { resolveEvidence } from "./evidence.ts";
import { record } from "./record.ts";
import type { AnswerGate, BaselineTaker, Settled } from "./settle.ts";
import { settle } from "./settle.ts";
import { callStarted, recordCallStart, recordRetry } from "./waits.ts";

/** All that a step needs from outside the machine. */
export interface Surroundings {
  answer: AnswerGate;
  baselines?: BaselineTaker;
  /** Where the contents of evidence references are read from. A run in memory has none. */
  store?: Store;
}

function firstStep(engine: Engine, cause: Cause, { position, signal }: Resolved<Signal | undefined>): Step {
  if (cause.kind === "start") return engine.start(cause.input);
  const resting = engine.restore(position);
  if (cause.kind === "action") return engine.answer(resting, cause.answer);
  return cause.kind === "call" ? engine.endCall(resting, cause.result) : engine.send(resting, signal as Signal);
}

/** Restores the machine, gives it the cause, settles it, and records what it did in the journal. */
export async function advance(journal: Journal, cause: Cause, surroundings: Surroundings): Promise<Settled> {
  const { head } = journal;
  // The machine hears only of an action's last attempt.
  if (cause.kind === "action" && recordRetry(journal, cause.answer))
    return { trace: [], rest: positionOf(head.checkpoint) };
  const engine = engineOf(head.model);
  const id = journal.events.find(({ type }) => type === "SIGNAL_EMITTED")?.id;
  const sent = cause.kind === "signal" ? { id, ...cause.signal } : undefined;
  const resolved = await resolveEvidence(surroundings.store, head, sent);
  const first = firstStep(engine, cause, resolved);
  const settled = resolved.stored(await settle(engine, first, surroundings.answer, surroundings.baselines));

  if (cause.kind === "start" && settled.undone?.by) {
    const { by, reason } = settled.undone;
    throw new RsaError(by === "runaway" ? "bad-skill" : "scan-failed", `The run cannot start. ${reason}`);
  }
  if (cause.kind === "call") {
    const { result } = cause;
    const contextUpdates = recordedBy(callOf(head), result);
    journal.add("CALL_ENDED", { state: head.checkpoint.state, result, contextUpdates }, "action");
  }
  record(journal, settled, sent);
  const call = callStarted(head.model, settled, cause.kind === "start");
  if (call) recordCallStart(journal, call);
  return settled;
}
