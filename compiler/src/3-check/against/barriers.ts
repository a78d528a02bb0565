import type { StatePath } from "@rsa/schemas";
import type { Analysis } from "../analysis.ts";
import type { Gate } from "../grounds/gates.ts";
import { alwaysPassed, gatesIn, gatesOn, without } from "../grounds/passed.ts";
import { type Monitor, routesToBreach } from "../order/breach.ts";

/** With more gates than this that some way avoids, they make one barrier together. */
const MOST_ALTERNATIVES = 100;

/**
 * Sets of gates of which every way to these ends passes at least one. Most have one gate. The others are alternatives,
 * such as a file gate or else a person.
 */
export function barriersBefore(analysis: Analysis, ends: StatePath[]): Gate[][] {
  const gates = gatesIn(analysis);
  const isBarrier = (set: Set<Gate>): boolean =>
    routesToBreach(
      analysis,
      without(analysis, ends, (gate) => set.has(gate)),
    ).length === 0;
  if (isBarrier(new Set())) return [];
  const held = gates.all.filter(({ isHeld }) => isHeld);
  const barriers = alwaysPassed(
    analysis,
    ends,
    held.map((gate) => [gate]),
  );
  const others = held.filter((gate) => !barriers.some(([one]) => one === gate));
  if (!isBarrier(new Set(others))) return barriers;
  if (others.length > MOST_ALTERNATIVES) return [...barriers, others];

  for (const gate of others) {
    if (barriers.some((barrier) => barrier.includes(gate))) continue;
    const through: Monitor = {
      start: "owed",
      after(status, move) {
        const next = gates.on(move).includes(gate) ? "met" : status;
        return next === "met" && ends.includes(move.to) ? "broken" : next;
      },
      isSettled: () => false,
    };
    // The gate is needed if the other gates of a way through it make no way by themselves.
    const [route] = routesToBreach(analysis, through);
    const beside = gatesOn(analysis, route);
    const barrier = new Set([gate, ...others.filter((other) => !beside.includes(other))]);
    if (!route || !isBarrier(barrier)) continue;
    for (const other of [...barrier].slice(1)) {
      barrier.delete(other);
      if (!isBarrier(barrier)) barrier.add(other);
    }
    barriers.push([...barrier]);
  }
  return barriers;
}
