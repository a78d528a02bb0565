import { setTimeout as sleep } from "node:timers/promises";
import { engineOf } from "@rsa/compiler/engine/engine";
import { chartOf } from "@rsa/compiler/model/chart";
import { LIMITS, type RuntimeAction } from "@rsa/schemas";
import type { Call } from "./call.ts";
import { record, recordActionStart } from "./record.ts";
import { settle } from "./settle.ts";
import { positionOf, type Standing } from "./standing.ts";

const POLL_MS = 50;

export const owesWork = ({ actionDue, childrenDue }: Standing): boolean =>
  actionDue !== undefined || childrenDue !== undefined;

/**
 * Does what a run still owes: child runs to start, and runtime actions. That is the rest of every call, and
 * the recovery after a crash. Where another process is running the action, it waits for that or leaves it.
 */
export async function drain(call: Call, whenBusy: "wait" | "leave"): Promise<void> {
  for (let done = 0; owesWork(call.head.standing); ) {
    if (call.head.standing.childrenDue) {
      await (await import("./children.ts")).startChildren(call);
      continue;
    }
    const lease = await (await call.host.ledger()).lease(call.head);
    if (!lease) {
      if (whenBusy === "leave") return;
      await sleep(POLL_MS);
      await call.refresh();
      continue;
    }
    try {
      await call.refresh();
      while (call.head.standing.actionDue !== undefined && !call.head.standing.childrenDue && !lease.lost.aborted) {
        await (done++ < LIMITS.actionsInARow ? act(call, lease.lost) : pause(call));
      }
    } finally {
      await lease.release();
    }
  }
}

async function act(call: Call, lost: AbortSignal): Promise<void> {
  const { host } = call;
  const dueAt = call.head.standing.actionDue as number;
  const [started] = await (await host.ledger()).events(call.head, { after: dueAt - 1, limit: 1 });
  const cause = started?.causation_id ?? started?.id;
  if (!call.events.some(({ seq }) => seq === dueAt)) {
    // Its starter has died, so this is another attempt, and the history shows it.
    await call.commit(
      (journal) => void (journal.head.standing.actionDue === dueAt && recordActionStart(journal)),
      cause,
    );
  }
  const { model, standing } = call.head;
  if (standing.actionDue === undefined) return;

  const { runAction } = await import("../actors/runtime-action.ts");
  const { task } = chartOf(model).state(standing.state).action as RuntimeAction;
  const output = await runAction(task, standing.context, host.workspace, lost);
  await call.commit(async (journal) => {
    if (lost.aborted || journal.head.standing.actionDue !== standing.actionDue) return;
    const engine = engineOf(model);
    const first = engine.answer(engine.restore(positionOf(standing)), { output });
    record(journal, await settle(engine, first, call.decider.from(journal.head)));
  }, cause);
}

async function pause(call: Call): Promise<void> {
  const reason = `${LIMITS.actionsInARow} runtime actions ran in a row without coming to rest.`;
  await call.commit((journal) => {
    journal.add("RUNTIME_ACTION_PAUSED", { state: journal.head.standing.state, reason });
  }, call.events[0]?.id);
}

/** Runs an action that was paused, or whose process died, again. */
export async function resume(call: Call): Promise<void> {
  await call.commit(
    (journal) => void (journal.head.standing.actionStopped !== undefined && recordActionStart(journal)),
  );
  await drain(call, "wait");
}
