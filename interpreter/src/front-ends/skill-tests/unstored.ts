// A run that no ledger holds, as a simulation or a test plays it.

import { createPortableCascade } from "@rsa/adapters/portable-cascade";
import type { Signal } from "@rsa/compiler/machine";
import { BYPASS, chartOf, openingPosition, PREEMPT } from "@rsa/compiler/machine";
import type { JsonObject, Model } from "@rsa/schemas";
import type { Supervised } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { emptyHead } from "../../history/head.ts";
import type { Journal } from "../../history/journal.ts";
import { recordEntries } from "../../step/record.ts";
import { timersStarted } from "../../step/waits.ts";

const down = async (): Promise<{ declined: string }> => ({ declined: "it is down (simulated)" });

/** The real cascade with every model away. Script still answers, since it only evaluates an expression. */
export const outage = createPortableCascade({ adapters: { jev: down, model: down } }, {});

export function unstoredHead(skill: string, runId: string, model: Model): Head {
  return emptyHead({ skill, runId }, { model });
}

/** The events before the machine's first step. */
export function recordOpening(journal: Journal, input: JsonObject): void {
  const { model } = journal.head;
  const { state, context } = openingPosition(model, input);
  const entered = chartOf(model).lineage(state).toReversed();
  const timers = timersStarted(journal, entered);
  journal.add("SKILL_INITIALIZED", { skill: model.name, initial_state: state, context, input, timers }, "caller");
  recordEntries(journal, entered);
}

/** Gives the signal for one of the runtime's own two edges. */
export function recordInterrupt(journal: Journal, interrupt: "bypass" | "preempt"): Signal {
  const { checkpoint } = journal.head;
  if (interrupt === "bypass") journal.add("BYPASS_DETECTED", { state: checkpoint.state, reason: "Simulated." });
  // A preemption is recorded with the sensors' reason, and here there are none.
  else journal.head.checkpoint = { ...checkpoint, supervised: { reason: "This is simulated." } as Supervised };
  return { type: interrupt === "bypass" ? BYPASS : PREEMPT };
}
