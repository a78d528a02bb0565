import type { Transition } from "@rsa/schemas";
import { type JsonObject, LIMITS, type StatePath } from "@rsa/schemas";
import { type ActorAnswer, type ActorRequest, gateOf } from "../actors/kinds.ts";
import type { Data } from "../guards/scope.ts";
import { contextKeysRead, payloadFields } from "../guards/shape.ts";
import type { Meaning } from "../lower/config.ts";
import type { Runtime } from "../lower/runtime.ts";
import type { Chart } from "../model/chart.ts";
import type { DeadlineTimes, Move, Signal, TraceEntry } from "./types.ts";

/** What a trace needs to know of the steps before it. */
export interface Progress {
  leaf: StatePath;
  context: Data;
  /** The signal last taken up, and why each of its tries has failed. */
  signal?: Signal;
  reasons: string[];
  /** Those of them that rest on the skill's own values alone, which the sender can do nothing about. */
  incidental?: string[];
  hookSignals: number;
}

export class Runaway extends Error {}

const ONLY_FROM: Record<string, string> = {
  action: "is the outcome of this state's runtime action, and no caller can send it",
  call: "is the outcome of this state's call. It is sent when the children have finished, and by no caller",
  timer: "is sent by a timer, and by no caller",
  person: "needs a person at this gate",
};

export const busyReason = (leaf: StatePath, signal: string): string =>
  `${leaf} is waiting for an actor. Send ${signal} again when it is done.`;

/** Reads what XState did, microstep by microstep, as a trace. */
export class Tracer {
  readonly trace: TraceEntry[] = [];
  readonly progress: Progress;
  readonly #chart: Chart;
  readonly #runtime: Runtime;
  /** Guards run before XState reports the microstep that they belong to. */
  #checks: Extract<TraceEntry, { kind: "check" }>[] = [];
  #fault: string | undefined;
  #deadlines: DeadlineTimes | undefined;

  constructor(chart: Chart, runtime: Runtime, progress: Progress) {
    this.#chart = chart;
    this.#runtime = runtime;
    this.progress = { ...progress };
  }

  checked(entry: Omit<Extract<TraceEntry, { kind: "check" }>, "kind" | "leaf">): void {
    // XState runs the same check twice: for the move, and for the refusal when its assignments fail.
    if (this.#checks.at(-1)?.transition === entry.transition) return;
    this.#checks.push({ kind: "check", leaf: this.progress.leaf, ...entry });
  }

  /** Takes note of a fault that refuses the signal as a whole, and says whether there is one. */
  objected(fault: string | undefined): boolean {
    this.#fault = fault;
    return fault !== undefined;
  }

  startedDeadline(id: string, time: number): void {
    this.#deadlines = { ...this.#deadlines, [id]: time };
  }

  answered(request: ActorRequest, answer: ActorAnswer): void {
    const { actor, transition } = request;
    this.trace.push({ kind: "answer", leaf: this.progress.leaf, request, answer });
    this.#blame(
      "error" in answer ? answer.error : transition && gateOf(actor).reasonAgainst(answer.output, transition),
    );
  }

  stepped(event: Signal, meaning: Meaning | undefined, context: Data): void {
    const { progress } = this;
    const deadlines = this.#deadlines;
    this.#deadlines = undefined;
    if (meaning?.kind === "defer") return;
    if (!event.type.startsWith("xstate.")) this.#takeUp(event);
    for (const check of this.#checks.splice(0)) {
      this.trace.push(check);
      this.#blame(check.reason);
      if (check.reason && this.#isSkillsOwn(check.transition))
        progress.incidental = [...(progress.incidental ?? []), check.reason];
    }
    const signal = progress.signal as Signal;
    if (meaning?.kind === "move") {
      const { transition, branch } = meaning;
      const to = this.#chart.entryLeaf(meaning.to);
      const patch: Pick<Move, "updates" | "removed" | "history" | "deadlines"> = changes(progress.context, context);
      if (deadlines) patch.deadlines = deadlines;
      if (this.#chart.hasHistory && context.$history !== progress.context.$history) {
        patch.history = context.$history;
        delete patch.updates.$history;
      }
      this.trace.push({ kind: "move", signal: signal.type, from: progress.leaf, to, transition, branch, ...patch });
      progress.leaf = to;
    } else if (!meaning || meaning.kind === "refuse") {
      this.trace.push({ kind: "refusal", leaf: progress.leaf, signal, reason: this.#refusal(signal, meaning) });
    }
    if (meaning?.kind !== "wait") progress.context = context;
  }

  #takeUp(signal: Signal): void {
    const { progress } = this;
    progress.hookSignals = signal.origin === "hook" ? progress.hookSignals + 1 : 0;
    if (progress.hookSignals > LIMITS.hookSignalsInARow) throw new Runaway();
    progress.signal = signal;
    progress.reasons = [];
    progress.incidental = undefined;
    this.trace.push({ kind: "signal", leaf: progress.leaf, signal });
  }

  /** Whether a transition's only check is a guard on variables, such as a bound on retries. */
  #isSkillsOwn({ guard, guardMessage, contract, judgment }: Transition): boolean {
    if (!guard || guardMessage || contract || judgment || payloadFields(guard).length > 0) return false;
    const keys = contextKeysRead(guard);
    return keys.length > 0 && keys.every((key) => this.#chart.variable(key));
  }

  #blame(reason: string | undefined): void {
    if (reason !== undefined) this.progress.reasons = [...this.progress.reasons, reason];
  }

  #refusal(signal: Signal, meaning: Extract<Meaning, { kind: "refuse" }> | undefined): string {
    const { leaf, context, reasons } = this.progress;
    if (meaning?.because === "busy") return busyReason(leaf, signal.type);
    if (meaning?.because === "assign" || meaning?.because === "reserved") return this.#fault ?? "";
    const origin = meaning?.origin === "action" && this.#chart.state(leaf).call ? "call" : meaning?.origin;
    if (origin !== undefined) return `${signal.type} ${ONLY_FROM[origin]}.`;
    const open = this.#chart.openSignals(leaf);
    if (!this.#chart.openTransitions(leaf).some((transition) => transition.signal === signal.type)) {
      const others = open.length > 0 ? `Open signals: ${open.join(", ")}.` : "No signal is open there.";
      return `${leaf} does not take ${signal.type}. ${others}`;
    }
    // Beside a reason that the sender can mend, the guard of a transition that they did not mean would only mislead.
    const mendable = reasons.filter((reason) => !this.progress.incidental?.includes(reason));
    return (
      this.#runtime.objection({ context, event: signal }) ??
      [...new Set(mendable.length > 0 ? mendable : reasons)].join(" ")
    );
  }
}

function changes(before: Data, after: Data): { updates: JsonObject; removed: string[] } {
  const updates: Data = {};
  const removed: string[] = [];
  for (const key of Object.keys(after)) {
    if (key === "$pending" || after[key] === (Object.hasOwn(before, key) ? before[key] : undefined)) continue;
    if (after[key] === undefined) removed.push(key);
    else updates[key] = after[key];
  }
  return { updates: updates as JsonObject, removed };
}
