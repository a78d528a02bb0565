import type { ReplayReport } from "../../operations/replay/replay.ts";

export function replayText({ events, difference }: ReplayReport): string {
  if (!difference) return `The replay matches all ${events} events.`;
  const { seq, state, signal, recorded, replayed } = difference;
  return `They part at event ${seq}, in ${state}${signal ? `, on ${signal}` : ""}.\n  The history ${recorded}\n  The replay ${replayed}`;
}
