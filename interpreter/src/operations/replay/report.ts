export interface ReplayReport {
  /** Whether the machine does again what the history records. */
  matches: boolean;
  events: number;
  /** The first step at which it does not. */
  difference?: { seq: number; state: string; signal?: string; recorded: string; replayed: string };
}

export function replayText({ events, difference }: ReplayReport): string {
  if (!difference) return `The replay matches all ${events} events.`;
  const { seq, state, signal, recorded, replayed } = difference;
  return `They part at event ${seq}, in ${state}${signal ? `, on ${signal}` : ""}.\n  The history ${recorded}\n  The replay ${replayed}`;
}
