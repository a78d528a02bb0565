import type { Signal } from "@rsa/compiler/machine";
import { dueWork } from "../history/due.ts";
import { recordSignal } from "../step/record.ts";
import type { Request } from "../step/request.ts";

/** Fires the timer that is due first. Of those who race to, one commits, and the others find it gone. */
export async function fireTimer(request: Request): Promise<void> {
  await request.commit(async (journal) => {
    const timer = dueWork(journal.head, request.now);
    if (timer?.kind !== "timer") return;
    const { kind: _, ...fired } = timer;
    const signal: Signal = { type: timer.signal, origin: "timer" };
    journal.add("TIMER_FIRED", fired);
    recordSignal(journal, signal);
    await request.step(journal, signal);
  });
}
