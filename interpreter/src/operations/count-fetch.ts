import { BYPASS, chartOf } from "@rsa/compiler/machine";
import { owedAction } from "../history/checkpoint.ts";
import { waitsForRuntime } from "../history/due.ts";
import type { Request } from "../step/request.ts";
import { doOwedWork } from "../work/worker.ts";

const DEFAULT_IDLE_TURNS = 2;
const DEFAULT_REFETCHES = 2;

/** Counts an agent's fetch of the view. An agent that keeps looking and never signals is working outside the skill. */
export async function countFetch(request: Request): Promise<void> {
  const { model, archived } = request.head;
  if (!model.strict || archived) return;
  const chart = chartOf(model);
  await request.commit(async (journal) => {
    const { checkpoint } = journal.head;
    const { state, awaiting, fetches = 0 } = checkpoint;
    if (chart.isFinished(state) || chart.gateState(state) || owedAction(checkpoint) || awaiting) return;
    if (waitsForRuntime(journal.head)) return;
    journal.add("VIEW_FETCHED", {}, "caller");

    const lineage = chart.lineage(state);
    const idleTurns = lineage.find((one) => one.maxIdleTurns !== undefined)?.maxIdleTurns ?? DEFAULT_IDLE_TURNS;
    const free = lineage.find((one) => one.maxViewRefetches !== undefined)?.maxViewRefetches ?? DEFAULT_REFETCHES;
    if (1 + Math.max(0, fetches - free) <= idleTurns) return;
    const to = chart.bypassTarget(state);
    journal.add("BYPASS_DETECTED", { state, fetches: fetches + 1, to });
    if (to !== undefined) await request.advance(journal, { kind: "signal", signal: { type: BYPASS } });
  });
  const bypass = request.events.find((event) => event.type === "BYPASS_DETECTED");
  if (!bypass) return;
  request.notices.push({
    code: "bypass",
    message: `Bypass detected: the view of ${bypass.state} was fetched ${bypass.payload.fetches} times with no transition.`,
  });
  await doOwedWork(request, "leave");
}
