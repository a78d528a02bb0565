import type { LedgerEvent } from "@rsa/schemas";

const OPENERS = new Set(["SKILL_INITIALIZED", "RUNTIME_ACTION_COMPLETED", "BYPASS_DETECTED", "APPROVAL_DECIDED"]);

/** Splits a history where something from outside the machine set it going. Between two turns the machine is at rest, or at an action. */
export function turnsOf(events: LedgerEvent[]): [LedgerEvent, ...LedgerEvent[]][] {
  const turns: [LedgerEvent, ...LedgerEvent[]][] = [];
  for (const event of events) {
    const last = turns.at(-1);
    if (!last || event.causation_id === null || OPENERS.has(event.type)) turns.push([event]);
    else last.push(event);
  }
  return turns;
}
