import { type EventType, getOrMake } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { statusOf } from "../../history/status.ts";
import { pagesOf } from "../../store/pages.ts";
import type { Store } from "../../store/store.ts";
import { headsOf } from "../heads.ts";
import type { Durations, RefusalCount, SkillStats, StateStats } from "./types.ts";

const COUNTED: EventType[] = [
  "SKILL_INITIALIZED",
  "SIGNAL_EMITTED",
  "SIGNAL_REFUSED",
  "STATE_TRANSITION",
  "RUN_MIGRATED",
  "GUARD_EVALUATED",
  "GUARD_FALLBACK_TRIGGERED",
];

type Counts = Omit<StateStats, "time" | "judge_latency"> & { stays: number[]; latencies: number[] };

/** Where the run that is being read has got to. */
interface Cursor {
  state?: string;
  since: string;
  /** In the part of a fork's history that its original has too. */
  isCopy: boolean;
}

function durationsOf(samples: number[]): Durations | undefined {
  const sorted = Float64Array.from(samples).sort();
  const count = sorted.length;
  if (count === 0) return undefined;
  const at = (index: number): number => sorted[index] as number;
  const median_ms = Math.round((at((count - 1) >> 1) + at(count >> 1)) / 2);
  return { count, total_ms: sorted.reduce((sum, one) => sum + one), median_ms, max_ms: at(count - 1) };
}

class Tally {
  #runs = 0;
  readonly #finished = new Map<string, number>();
  readonly #states = new Map<string, Counts>();
  readonly #refusals = new Map<string, RefusalCount>();

  async addRun(head: Head, createdAt: string, pages: AsyncIterable<RunEvent[]>): Promise<void> {
    const cursor: Cursor = { since: createdAt, isCopy: false };
    for await (const page of pages) for (const event of page) this.#add(event, cursor, createdAt);
    const { state, done } = statusOf(head);
    const counts = this.#of(state);
    this.#runs++;
    counts.visits++;
    if (done) this.#finished.set(state, (this.#finished.get(state) ?? 0) + 1);
    else if (head.archived) counts.abandoned++;
    else {
      counts.stalled++;
      if (!(counts.stalled_since && counts.stalled_since < cursor.since)) counts.stalled_since = cursor.since;
    }
  }

  result(skill: string): SkillStats {
    const states = [...this.#states].map(([state, { stays, latencies, ...counts }]) => [
      state,
      { ...counts, time: durationsOf(stays), judge_latency: durationsOf(latencies) },
    ]);
    return {
      skill,
      runs: this.#runs,
      finished: Object.fromEntries(this.#finished),
      refusals: [...this.#refusals.values()].sort((a, b) => b.count - a.count),
      states: Object.fromEntries(states),
    };
  }

  #add({ type, payload, state, timestamp, copy_of }: RunEvent, cursor: Cursor, createdAt: string): void {
    if (type === "SIGNAL_EMITTED") cursor.isCopy = copy_of !== undefined;
    if (type === "SKILL_INITIALIZED") cursor.state = payload.initial_state;
    // A migration and an idle run's bypass follow no signal, so only their time tells whose they are.
    else if (timestamp > createdAt) cursor.isCopy = false;
    if (type === "STATE_TRANSITION" || type === "RUN_MIGRATED") this.#move(cursor, payload.to, timestamp);
    if (cursor.isCopy) return;
    const counts = this.#of(state);
    if (type === "STATE_TRANSITION" && payload.via === "fallback") counts.fallbacks++;
    if (type === "STATE_TRANSITION" && payload.via === "escalate") counts.escalations++;
    if (type === "GUARD_FALLBACK_TRIGGERED" && payload.to === undefined && !payload.noJudge) counts.adapter_fallbacks++;
    const latency = type === "GUARD_EVALUATED" && payload.judgment?.provenance?.latencyMs;
    if (typeof latency === "number") counts.latencies.push(latency);
    if (type !== "SIGNAL_REFUSED") return;
    const { signal, reason } = payload;
    const key = JSON.stringify([state, signal]);
    this.#refusals.set(key, { state, signal, count: (this.#refusals.get(key)?.count ?? 0) + 1, reason });
    counts.refusals++;
  }

  /** A visit is counted when it ends, or with the run that is still on it. */
  #move(cursor: Cursor, to: string, timestamp: string): void {
    const { state, since, isCopy } = cursor;
    if (to === state) return;
    cursor.state = to;
    if (timestamp > since) cursor.since = timestamp;
    if (isCopy || state === undefined) return;
    const counts = this.#of(state);
    counts.visits++;
    counts.stays.push(Date.parse(cursor.since) - Date.parse(since));
  }

  #of(state: string): Counts {
    return getOrMake(this.#states, state, () => {
      const moves = { fallbacks: 0, escalations: 0, adapter_fallbacks: 0 };
      return { visits: 0, stalled: 0, abandoned: 0, refusals: 0, ...moves, stays: [], latencies: [] };
    });
  }
}

/** Counts over all of a skill's runs, archived ones included. What a fork copied counts once. It writes nothing. */
export async function statsOf(store: Store, skill: string): Promise<SkillStats> {
  const tally = new Tally();
  for await (const { head, createdAt } of headsOf(store, skill))
    await tally.addRun(head, createdAt, pagesOf(store, head, { types: COUNTED }));
  return tally.result(skill);
}
