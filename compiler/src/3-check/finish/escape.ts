// A vertex is "free" if every run that can stand there has some way to finish. A path in the graph does not show that,
// since the graph allows more than runs do. So freedom spreads backwards from the finished states, and only along ways
// that a run is sure to be able to take. Where that depends on the context, the conditions spread in its place, until
// those of a vertex leave no context out.

import type { Need } from "../../machine/guards/needs.ts";
import { reportProgress } from "../../node/progress.ts";
import { contextKeysIn, textOf } from "../logic/conditions.ts";
import { Queue } from "../queue.ts";
import type { Effects } from "../values/effects.ts";
import type { ValuedVertex } from "../values/unfold.ts";
import { type Arrivals, covers } from "./arrivals.ts";
import { type Condition, isUnknown } from "./conditions.ts";
import type { Steering } from "./steering.ts";
import type { Way } from "./ways.ts";

/** How many conditions a vertex takes over from vertices that are not free themselves. */
const MOST_INHERITED = 16;

export interface Board {
  effects: Effects;
  steering: Steering;
  /** The ways that end at each vertex. */
  ways: Map<ValuedVertex, Way[]>;
}

export interface Terms {
  /** Tells whether the contexts that the conditions leave out can occur at all. */
  arrivals?: Arrivals;
  /** More vertices that are free, by an argument about the loops through this one. */
  rescue?(vertex: ValuedVertex, free: ReadonlySet<ValuedVertex>): ValuedVertex[];
  /** Which ways may be taken, other than those to a vertex that was free from the outset. */
  allows?(way: Way): boolean;
  /** Taking one of these ways counts as finishing. */
  enough?: Way[];
  /** What is taken to hold of every context. */
  given?: Need[];
  /** Conditions stay where they arise, which is quick and proves less. */
  isShallow?: boolean;
}

export interface Escape {
  free: Set<ValuedVertex>;
  /** The contexts in which a run can finish from a vertex that is not free. */
  partly: Map<ValuedVertex, Condition[]>;
  /** The vertices that are not free, though a way leads from them to one that is. */
  frontier: Set<ValuedVertex>;
}

export function spread({ effects, steering, ways }: Board, outset: Set<ValuedVertex>, terms: Terms): Escape {
  const { arrivals, allows = () => true, enough = [], given } = terms;
  const free = new Set(outset);
  const partly = new Map<ValuedVertex, Condition[]>();
  const frontier = new Set<ValuedVertex>();
  const inherited = new Map<ValuedVertex, number>();
  const freed = new Queue(outset);
  const fresh = new Queue<[ValuedVertex, Condition]>();
  /** The vertices whose conditions have changed since `arrivals` was asked: at the frontier, and behind it. */
  const [near, far] = [new Queue<ValuedVertex>(), new Queue<ValuedVertex>()];

  function release(vertex: ValuedVertex): void {
    free.add(vertex);
    freed.add(vertex);
    partly.delete(vertex);
    frontier.delete(vertex);
  }

  /** Where the leg may also end elsewhere, it is sure to end here only with the values that tell the ends apart. */
  function landing({ to, ends }: Way): Condition {
    const telling = [...to.values].filter(([name, value]) => ends.some((end) => end.values.get(name) !== value));
    return telling.flatMap(([name, value]) => effects.valuations.factsOf(name, value));
  }

  function offer(way: Way, wanted: Condition, isDirect: boolean): void {
    const { from, leg, ends } = way;
    if (free.has(from) || (!isDirect && (inherited.get(from) ?? 0) >= MOST_INHERITED)) return;
    reportProgress("proving that runs can finish");
    if (isDirect) frontier.add(from);
    const after = ends.every((end) => free.has(end)) ? [] : [...wanted, ...landing(way)];
    for (const condition of steering.conditionsFor(leg, from.values, after)) {
      const known = partly.get(from) ?? [];
      if (known.some((other) => isPartOf(other, condition))) continue;
      const conditions = [...known.filter((other) => !isPartOf(condition, other)), condition];
      if (condition.length === 0 || covers(effects, conditions, from.values, given)) return void release(from);
      partly.set(from, conditions);
      if (!isDirect) inherited.set(from, (inherited.get(from) ?? 0) + 1);
      if (!terms.isShallow && !contextKeysIn(condition).some(isUnknown)) fresh.add([from, condition]);
      if (arrivals && from.base.atRest) (isDirect ? near : far).add(from);
    }
  }

  const usable = (vertex: ValuedVertex): Way[] =>
    (ways.get(vertex) ?? []).filter((way) => outset.has(vertex) || allows(way));
  for (const way of enough) offer(way, [], true);
  for (;;) {
    const vertex = freed.take();
    if (vertex) {
      for (const way of usable(vertex)) offer(way, [], true);
      continue;
    }
    const nearest = near.take();
    // A row of loops is settled one loop at a time, before the conditions of any spread through the others.
    for (const saved of (nearest && partly.has(nearest) && terms.rescue?.(nearest, free)) || []) release(saved);
    const doubted = nearest ?? (fresh.size === 0 ? far.take() : undefined);
    if (doubted) {
      const conditions = partly.get(doubted)?.filter((one) => !contextKeysIn(one).some(isUnknown)) ?? [];
      if (conditions.length > 0 && arrivals?.alwaysMeet(doubted, conditions)) release(doubted);
      continue;
    }
    const [to, condition = []] = fresh.take() ?? [];
    if (!to) return { free, partly, frontier };
    if (partly.get(to)?.includes(condition)) for (const way of usable(to)) offer(way, condition, false);
  }
}

/** Whether `whole` asks all that `part` does. */
function isPartOf(part: Condition, whole: Condition): boolean {
  const texts = new Set(whole.map(textOf));
  return part.every((need) => texts.has(textOf(need)));
}
