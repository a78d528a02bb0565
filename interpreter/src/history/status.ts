import { chartOf } from "@rsa/compiler/machine";
import type { RunStatus, Wait } from "@rsa/schemas";
import { isContained, owedAction, owedCall } from "./checkpoint.ts";
import { dueAt, timersOf } from "./due.ts";
import type { Head } from "./head.ts";

/** What runs are found by. Every commit stores it beside the checkpoint. */
export function statusOf({ model, checkpoint }: Pick<Head, "model" | "checkpoint">): RunStatus {
  const { state, awaiting, parentRunId } = checkpoint;
  const chart = chartOf(model);
  const done = chart.isFinished(state);
  const waits: Record<Wait, boolean> = {
    person: (awaiting !== undefined || chart.gateState(state) !== undefined) && !isContained(checkpoint),
    timer: timersOf({ model, checkpoint }).length > 0 || owedAction(checkpoint)?.due !== undefined,
    children: owedCall(checkpoint) !== undefined,
  };
  const waitingFor = done ? [] : (Object.keys(waits) as Wait[]).filter((wait) => waits[wait]);
  return { state, done, waitingFor, parentRunId, dueAt: dueAt({ model, checkpoint }) };
}
