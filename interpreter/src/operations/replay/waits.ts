// What a replay has to know of calls and timers.

import { type CallResult, chartOf } from "@rsa/compiler/machine";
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
  #carried({ state, signal, due }: StartedTimer): Pending[] {
    const timer = this.#model.states.find(({ path }) => path === state)?.timers?.find((one) => one.signal === signal);
    return timer ? [{ ...timer, state, entered: Date.parse(due) - timer.delayMs, isEdited: false }] : [];
  }

  /** Takes note of a turn whose moves the edited skill has made too. */
  follow(turn: Turn): void {
    const chart = chartOf(this.#model);
    for (const { type, payload, timestamp } of turn) {
      if (type === "RUN_MIGRATED") this.#pending = (payload.timers ?? []).flatMap((timer) => this.#carried(timer));
      if (type !== "SKILL_INITIALIZED" && type !== "STATE_TRANSITION") continue;
      const { exits, entries } =
        type === "STATE_TRANSITION"
          ? chart.crossing(payload.from, payload.to)
          : { exits: [], entries: chart.lineage(payload.initial_state).toReversed() };
      this.#pending = this.#pending.filter(({ state }) => !exits.some(({ path }) => path === state));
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
