import { BYPASS } from "@rsa/compiler/3-lower/config";
import { chartOf } from "@rsa/compiler/model/chart";
import type { Call } from "./call.ts";
import { drain } from "./drain.ts";

const DEFAULT_IDLE_TURNS = 2;
const DEFAULT_REFETCHES = 2;

/** Counts an agent's fetch of the view. An agent that keeps looking and never signals is working outside the skill. */
export async function countFetch(call: Call): Promise<void> {
  const { model, archived } = call.head;
  if (!model.strict || archived) return;
  const chart = chartOf(model);
  await call.commit(async (journal) => {
    const { state, actionDue, awaiting, fetches = 0 } = journal.head.standing;
    if (chart.isFinished(state) || chart.gateState(state) || actionDue !== undefined || awaiting) return;
    journal.add("VIEW_FETCHED", {}, "caller");

    const lineage = chart.lineage(state);
    const idleTurns = lineage.find((one) => one.maxIdleTurns !== undefined)?.maxIdleTurns ?? DEFAULT_IDLE_TURNS;
    const free = lineage.find((one) => one.maxViewRefetches !== undefined)?.maxViewRefetches ?? DEFAULT_REFETCHES;
    if (1 + Math.max(0, fetches - free) <= idleTurns) return;
    const to = chart.bypassTarget(state);
    journal.add("BYPASS_DETECTED", { state, fetches: fetches + 1, to });
    if (to !== undefined) await call.step(journal, { type: BYPASS });
  });
  const bypass = call.events.find(({ type }) => type === "BYPASS_DETECTED");
  if (!bypass) return;
  call.warnings.push(
    `Bypass detected: the view of ${bypass.state} was fetched ${bypass.payload.fetches} times with no transition.`,
  );
  await drain(call, "leave");
}
