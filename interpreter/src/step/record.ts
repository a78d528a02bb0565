import type { ActionResult, Move, Signal, TraceEntry } from "@rsa/compiler/machine";
import { type Chart, chartOf, gateOf, PREEMPT } from "@rsa/compiler/machine";
import { needsSensors, type Ruling, type Transition } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import type { ApprovalRequest, Payloads } from "../history/events.ts";
import type { Journal } from "../history/journal.ts";
import { newRunId } from "../workspace/run-names.ts";
import { recordActionStart, recordEntries, recordSignal } from "./causes.ts";
import type { AnswerEntry, Settled } from "./settle.ts";
import { timersStarted } from "./waits.ts";

/** Writes what the machine did into a journal. The signal that a caller sent is there already. */
export function record(journal: Journal, settled: Settled, sent?: Signal): void {
  const { trace, rest, baselines, undone } = settled;
  const chart = chartOf(journal.head.model);
  let signal = sent;
  let ruling: Ruling | undefined;
  /** Logged once it is known that the run has stayed where it was. */
  let question: ApprovalRequest | undefined;
  /** What file gates have said against the signal. */
  let objections: string[] = [];
  for (const entry of trace) {
    if (entry.kind === "signal") {
      signal = entry.signal;
      ruling = undefined;
      objections = [];
      if (signal !== sent && signal.origin !== undefined) recordSignal(journal, signal);
    } else if (entry.kind === "check") {
      recordCheck(journal, entry);
    } else if (entry.kind === "answer") {
      recordAnswer(journal, entry);
      question = questionOf(entry, signal as Signal, ruling);
      ruling = entry.answer.ruling ?? ruling;
      objections.push(...fileObjections(entry));
    } else {
      const waits = question !== undefined && (entry.kind !== "move" || entry.to === entry.from);
      for (const answer of undone?.answers ?? []) recordAnswer(journal, answer);
      if (entry.kind === "move")
        recordMove(journal, chart, entry, ruling, {
          files: baselines?.get(entry),
          filesReason:
            objections.length > 0 ? `${entry.signal} led to ${entry.to}. ${objections.join(" ")}` : undefined,
        });
      else recordRefusal(journal, chart, entry, undone?.by);
      if (question && waits) journal.add("APPROVAL_REQUESTED", question);
      question = undefined;
    }
  }
  // An action that is still owed has outlasted a refused signal, and goes on.
  if (rest?.actionDue && !owedAction(journal.head.checkpoint)) recordActionStart(journal);
}

const about = ({ target, from }: Transition): { target?: string; handledAt: string } => ({ target, handledAt: from });

function recordCheck(journal: Journal, { transition, passed, reason }: Extract<TraceEntry, { kind: "check" }>): void {
  const guard = transition.guard?.source ?? (transition.contract ? "payload_contract" : "precondition");
  journal.add("GUARD_EVALUATED", { guard, passed, ...about(transition), error: reason });
}

function recordAnswer(journal: Journal, { request: { actor, transition, input }, answer, leaf }: AnswerEntry): void {
  if (!transition) {
    const key = chartOf(journal.head.model).state(leaf).action?.recordAs;
    const { output: result } = answer as { output: ActionResult };
    const contextUpdates = key === undefined ? undefined : { [key]: result };
    journal.add(
      "RUNTIME_ACTION_COMPLETED",
      {
        state: leaf,
        result,
        contextUpdates,
        excerpt: answer.excerpt,
        proposal: answer.proposal,
        relies_on: answer.reliesOn,
      },
      "action",
    );
    return;
  }
  for (const fallback of answer.ruling?.fallbacks ?? []) {
    journal.add("GUARD_FALLBACK_TRIGGERED", { ...fallback, from: leaf, originalTarget: transition.target });
  }
  const kind = gateOf(actor);
  const error = "error" in answer ? answer.error : undefined;
  journal.add(kind.event, {
    actor,
    guard: kind.question(input),
    ...about(transition),
    error,
    ...kind.record(answer, input),
  });
}

function fileObjections({ request, answer }: AnswerEntry): string[] {
  if (request.actor !== "fileGate" || "error" in answer) return [];
  const reason = gateOf(request.actor).reasonAgainst(answer.output, request.transition);
  return reason === undefined ? [] : [reason];
}

/** What to ask a person, if an actor left the signal undecided. `ruling` is one that the transition has passed. */
function questionOf(
  { request: { actor, transition }, answer }: AnswerEntry,
  signal: Signal,
  ruling?: Ruling,
): ApprovalRequest | undefined {
  const left = transition && gateOf(actor).leftToPerson?.(answer);
  if (!left) return undefined;
  const origin = signal.origin === "hook" ? undefined : signal.origin;
  const { type, payload = {} } = signal;
  return { ...left, signal: type, payload, origin, answer: signal.answer, transition: transition.at, ruling };
}

function recordRefusal(
  journal: Journal,
  chart: Chart,
  { signal, leaf, reason }: Extract<TraceEntry, { kind: "refusal" }>,
  by: Payloads["SIGNAL_REFUSED"]["by"],
): void {
  const isUnhandledHook = signal.origin === "hook" && chart.transitionsOn(signal.type, leaf).length === 0;
  if (!isUnhandledHook) journal.add("SIGNAL_REFUSED", { signal: signal.type, reason, by });
  if (signal.origin === "action") {
    journal.add("RUNTIME_ACTION_PAUSED", {
      state: leaf,
      reason: `The ${chart.state(leaf).call ? "call" : "action"}'s outcome, ${signal.type}, was refused. ${reason}`,
    });
  }
}

function recordMove(
  journal: Journal,
  chart: Chart,
  move: Move,
  ruling: Ruling | undefined,
  ofFiles: Pick<Payloads["STATE_TRANSITION"], "files" | "filesReason">,
): void {
  const { signal, from, to, transition, branch } = move;
  const isDiverted = branch?.via === "fallback" || branch?.via === "escalate";
  const preempted = `The signal was not taken: supervision moved the run to ${to}. ${journal.head.checkpoint.supervised?.reason}`;
  const reason = isDiverted ? diversionReason(move, ruling as Ruling) : signal === PREEMPT ? preempted : undefined;
  if (transition && transition.from !== from)
    journal.add("EVENT_BUBBLED", { signal, fromLeaf: from, handledAt: transition.from });
  if (branch?.via === "fallback") {
    journal.add("GUARD_FALLBACK_TRIGGERED", {
      reason,
      from,
      to,
      originalTarget: transition?.target,
      adapter: ruling?.adapter,
    });
  }
  const passed = isDiverted ? undefined : transition;
  if (passed?.effect && !needsSensors(passed.effect)) {
    journal.add("EFFECT_DECIDED", {
      ...passed.effect,
      ...about(passed),
      allowed: true,
      outcome: "allow",
      reason: "Its own guards passed.",
    });
  }
  if (owedAction(journal.head.checkpoint)) journal.add("RUNTIME_ACTION_CANCELLED", { state: from, signal });
  const { exits, entries } = chart.crossing(from, to);
  for (const { path, onExit } of exits) {
    for (const { emit, label } of onExit)
      journal.add("STATE_EXIT_HOOK", { state: path, signalEmitted: emit, action: label });
  }
  const child = passed?.invoke === undefined ? undefined : { skill: passed.invoke, runId: newRunId() };
  const contextRemoved = move.removed.length > 0 ? move.removed : undefined;
  journal.add("STATE_TRANSITION", {
    from,
    to,
    signal,
    contextUpdates: move.updates,
    contextRemoved,
    fallbackReason: reason,
    reviewReason: isDiverted ? reviewReason(transition, ruling) : undefined,
    child,
    transition: transition?.at,
    via: branch?.via,
    label: branch?.label,
    history: move.history,
    timers: timersStarted(journal, entries, move.deadlines),
    ...ofFiles,
  });
  recordEntries(journal, entries);
}

function reviewReason(transition: Transition | undefined, ruling: Ruling | undefined): string | undefined {
  const ask = transition?.judgment?.ask;
  return (
    ask?.diff &&
    `The judge was asked: "${ask.questions.map(({ criterion }) => criterion).join('", "')}" ${ruling?.reason}`
  );
}

function diversionReason({ signal, to, branch, transition }: Move, ruling: Ruling): string {
  const { outcome, verdict } = ruling;
  const reason = reviewReason(transition, ruling) ?? ruling.reason;
  const cause = outcome === "passed" ? `The verdict ${JSON.stringify(verdict)} has no route.` : reason;
  return `The gate of ${signal} was not passed, so the run ${branch?.via === "escalate" ? "escalated" : "fell back"} to ${to}. ${cause}`;
}
