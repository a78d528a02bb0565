// What a replay has to know of calls and timers.
import { type CallResult, chartOf, delayOf } from "@rsa/compiler/machine";
import { type Call, canonicalJson, type Model, type StatePath, type Timer } from "@rsa/schemas";
import type { RunEvent, StartedTimer, Turn } from "../../history/events.ts";
import type { StartedCall } from "../../step/waits.ts";

/** What a call's children are started with, as two turns are compared in. */
export const describeCall = (started: StartedCall | undefined): string =>
  started ? `calls ${started.call.skill} with ${canonicalJson(started.inputs)}` : "starts no call";

export function callRecordedIn(turn: RunEvent[], model: Model): StartedCall | undefined {
  const started = turn.find((event) => event.type === "CALL_STARTED")?.payload;
  const inputs = turn.flatMap(({ type, payload }) => (type === "CALL_INPUT" ? [payload.input] : []));
  return started && { call: chartOf(model).state(started.state).call as Call, inputs: started.error ?? inputs };
}

/** Throws if an edit of `succeeds_in` would have given these children another outcome. */
export function checkOutcome(call: Call, original: Call, { children }: CallResult): void {
  const differing = children.find(
    ({ state }) => call.succeedsIn.includes(state) !== original.succeedsIn.includes(state),
  );
  if (!differing) return;
  const counted = call.succeedsIn.includes(differing.state) ? "success" : "failure";
  throw new Error(`counts the child that ended in ${differing.state} as a ${counted}`);
}

/** Turns in which the run was at rest, and so would have fired a timer that was due. */
const AT_REST = ["SIGNAL_EMITTED", "TIMER_FIRED", "CALL_ENDED", "APPROVAL_DECIDED"];

type Pending = Timer & { state: StatePath; entered: number; isEdited: boolean };

/** Holds edited timers against the times in a history. It reads no clock. */
export class EditedTimers {
  readonly #model: Model;
  readonly #original: Model;
  #pending: Pending[] = [];

  constructor(model: Model, original: Model) {
    this.#model = model;
    this.#original = original;
  }

  /** What the edited skill would have done in place of this turn, if that is something else. */
  objectionTo([first]: Turn): string | undefined {
    if (!AT_REST.includes(first.type)) return undefined;
    const fired = first.type === "TIMER_FIRED" ? first.payload : undefined;
    const dueOf = ({ entered, delayMs }: Pending): number => entered + delayMs;
    const own = fired && this.#pending.find(({ state, signal }) => state === fired.state && signal === fired.signal);
    const time = Date.parse(first.timestamp);
    if (fired && !own) return `has no timer for ${fired.signal} in ${fired.state}`;
    if (own?.isEdited && dueOf(own) > time) return `waits ${own.delay} for ${own.signal}, which had not passed`;
    const isFirst = (one: Pending): boolean =>
      (one.isEdited || !!own?.isEdited) && dueOf(one) < (own ? dueOf(own) : time);
    const earlier = chartOf(this.#model).isFinished(first.state) ? undefined : this.#pending.find(isFirst);
    this.#pending = this.#pending.filter((one) => one !== own);
    return earlier && `fires ${earlier.signal} first, ${earlier.delay} after it entered ${earlier.state}`;
  }

  /** A migration keeps a deadline, whatever the delay. */
  #carried({ state, signal, due, at }: StartedTimer): Pending[] {
    if (at !== undefined) return this.#deadline({ state, signal, due, at }, Date.parse(due));
    const timer = this.#model.states.find(({ path }) => path === state)?.timers?.find((one) => one.signal === signal);
    return timer ? [{ ...timer, state, entered: Date.parse(due) - timer.delayMs, isEdited: false }] : [];
  }

  #deadline({ state, signal, due, at }: StartedTimer, entered: number): Pending[] {
    const before = this.#original.states.find(({ path }) => path === state)?.deadlines ?? [];
    const isEdited = !before.some((one) => one.signal === signal && one.at.source === at);
    const delayMs = Date.parse(due) - entered;
    return at === undefined ? [] : [{ state, signal, entered, delayMs, delay: delayOf(delayMs), isEdited }];
  }

  /** Takes note of a migration, or of the events with which the edited skill has made the moves of a turn. */
  follow(turn: RunEvent[]): void {
    const chart = chartOf(this.#model);
    for (const { type, payload, timestamp } of turn) {
      if (type === "RUN_MIGRATED") this.#pending = (payload.timers ?? []).flatMap((timer) => this.#carried(timer));
      if (type !== "SKILL_INITIALIZED" && type !== "STATE_TRANSITION") continue;
      const { exits, entries } =
        type === "STATE_TRANSITION"
          ? chart.crossing(payload.from, payload.to)
          : { exits: [], entries: chart.lineage(payload.initial_state).toReversed() };
      this.#pending = this.#pending.filter(({ state }) => !exits.some(({ path }) => path === state));
      this.#pending.push(...(payload.timers ?? []).flatMap((timer) => this.#deadline(timer, Date.parse(timestamp))));
      for (const { path, timers = [] } of entries) {
        const before = this.#original.states.find((state) => state.path === path)?.timers ?? [];
        for (const timer of timers) {
          const isEdited = !before.some(({ signal, delayMs }) => signal === timer.signal && delayMs === timer.delayMs);
          this.#pending.push({ ...timer, state: path, entered: Date.parse(timestamp), isEdited });
        }
      }
    }
  }
}
