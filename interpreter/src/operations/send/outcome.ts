import { chartOf } from "@rsa/compiler/machine";
import { type Advice, advice, type Notice, type NoticeCode, stepOn } from "@rsa/schemas";
import { owedAction } from "../../history/checkpoint.ts";
import { dueWork } from "../../history/due.ts";
import { isCausedBy, type RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { Request } from "../../step/request.ts";
import { keepAgreements } from "../../store/agreements.ts";
import { doOwedWork, UNFINISHED } from "../../work/worker.ts";

/** `released` is a person's verdict that lets a held run go on, which involves no signal. */
export type SignalOutcome = "moved" | "refused" | "fell_back" | "released";

/** What became of a signal. */
export interface Outcome {
  /** The run as it stood when the request ended. */
  head: Head;
  kind: SignalOutcome;
  transitioned: boolean;
  previousState: string;
  refusal?: Notice;
  fallback?: Notice;
  /** The events that the request stored. */
  events: RunEvent[];
  /** The context keys that the request changed. */
  changed: string[];
  /** Set if an idempotency key brought back an earlier outcome. */
  replayed?: true;
}

/** Says how a person can help, where these events have left the signal to one. */
function adviceOn(head: Head, events: RunEvent[]): Advice | undefined {
  const { awaiting } = head.checkpoint;
  if (awaiting?.kind === "hold") return advice`They do so with ${stepOn(head, "decide")}.`;
  if (events.some(({ type }) => type === "APPROVAL_REQUESTED"))
    return advice`A person can decide it with ${stepOn(head, "decide")}.`;
  if (events.some(({ type, payload }) => type === "GUARD_EVALUATED" && payload.judgment?.outcome === "undecided"))
    return advice`A run started with ${{ do: "set", option: "askPerson" }} waits for a person's verdict instead.`;

  const sent = events.find((event) => event.type === "SIGNAL_EMITTED");
  if (sent?.source !== "relayed" || sent.state !== head.checkpoint.state) return undefined;
  const chart = chartOf(head.model);
  const tries = chart.transitionsOn(sent.payload.signal, sent.state);
  const needsPerson = tries.some((transition) => chart.requiredOrigin(transition, sent.state) === "person");
  return needsPerson ? advice`Ask them to answer with ${stepOn(head, "respond")}.` : undefined;
}

function signalOutcome(decisive: RunEvent | undefined, [first]: RunEvent[]): SignalOutcome {
  if (first?.type === "APPROVAL_DECIDED" && first.payload.kind === "hold") return "released";
  if (decisive?.type !== "STATE_TRANSITION") return "refused";
  return (decisive.payload.fallbackReason ?? decisive.payload.filesReason) === undefined ? "moved" : "fell_back";
}

export function outcomeOf(head: Head, events: RunEvent[]): Outcome {
  const decisive = events.find(({ type }) => type === "STATE_TRANSITION" || type === "SIGNAL_REFUSED");
  const diversions = events.flatMap(({ type, payload }) =>
    type === "STATE_TRANSITION" ? [payload.filesReason, payload.fallbackReason].filter(Boolean) : [],
  );
  const changed = events.flatMap(({ type, payload }) =>
    type === "STATE_TRANSITION" || type === "RUNTIME_ACTION_COMPLETED" || type === "CALL_ENDED"
      ? Object.keys(payload.contextUpdates ?? {})
      : [],
  );
  const notice = (code: NoticeCode, message: string): Notice => ({ code, message, next: adviceOn(head, events) });
  return {
    head,
    events,
    kind: signalOutcome(decisive, events),
    transitioned: decisive?.type === "STATE_TRANSITION",
    previousState: events[0]?.state ?? head.checkpoint.state,
    refusal: decisive?.type === "SIGNAL_REFUSED" ? notice("refused", decisive.payload.reason) : undefined,
    fallback: diversions.length > 0 ? notice("fell-back", diversions.join(" ")) : undefined,
    changed,
  };
}

/** Returns a refusal that is not stored, since it says nothing about the run. */
export const turnedAway = (head: Head, message: string, next?: Advice): Outcome => ({
  ...outcomeOf(head, []),
  refusal: { code: "refused", message, next },
});

/** Brings the run to rest, and returns the outcome of the request that began with `first`. */
export async function finish(request: Request, first: RunEvent): Promise<Outcome> {
  const owesWork = dueWork(request.head, request.now) !== undefined;
  let events = request.events.filter(({ seq }) => seq >= first.seq);
  await request.afterCommit(UNFINISHED, async () => {
    const agreed = events.flatMap(({ type, payload }) => (type === "DECISION_RECORDED" && payload.agreed) || []);
    if (agreed.length > 0) await keepAgreements(request.store, agreed);
    // A signal that failed to cancel an action does not wait for it.
    const isOthers = (owedAction(request.head.checkpoint)?.seq ?? Infinity) < first.seq;
    await doOwedWork(request, isOthers ? "leave" : "wait");
    if (!owesWork) return;
    // Another process may have done part of the work.
    const later = await request.store.events(request.head, { after: first.seq - 1 });
    events = later.filter((event) => isCausedBy(event, first));
  });
  return outcomeOf(request.head, events);
}
