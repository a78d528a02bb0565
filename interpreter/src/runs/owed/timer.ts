import type { Signal } from "@rsa/compiler/engine/types";
import { recordSignal } from "../record.ts";
import type { Request } from "../request.ts";
import { dueWork } from "./due.ts";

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
