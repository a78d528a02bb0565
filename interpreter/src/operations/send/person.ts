import { chartOf, personsRuling, type Signal } from "@rsa/compiler/machine";
import { type HumanGate, type Judgment, RsaError, type Ruling, type Transition } from "@rsa/schemas";
import { type Awaiting, owedAction } from "../../history/checkpoint.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { checkWritable } from "../../history/journal.ts";
import type { Approval } from "../../performers/gates.ts";
import { clearedByPerson, recordSignal } from "../../step/causes.ts";
import type { Request } from "../../step/request.ts";
import { doOwedWork } from "../../work/worker.ts";
import { checkPayload } from "../../workspace/payload.ts";
import { finish, type Outcome, turnedAway } from "./outcome.ts";
import type { Compose } from "./send.ts";

const APPROVED = "USER_APPROVED";
const REJECTED = "USER_REJECTED";
const MOVED_ON = "The run has moved on since that question was asked. Read its view, and ask again.";

/** An answer at a human gate. */
export interface GateAnswer {
  choice: string;
  approved?: boolean;
  feedback?: string;
  signal?: string;
  payload?: Record<string, unknown>;
}

/** A person's decision on an undecided judgment, a held run, or an effect of class 4. */
export interface Verdict {
  approved: boolean;
  /** The option chosen, for a categorical judgment. */
  label?: string;
  feedback?: string;
}

/** A web form sends the string "false", which would count as true. */
function checkApproved(approved: unknown): void {
  if (typeof approved !== "boolean")
    throw new RsaError("bad-verdict", `approved must be true or false, not ${JSON.stringify(approved)}.`);
}

function signalFor(
  { choice, approved, signal }: GateAnswer,
  gate: HumanGate,
  open: string[],
  own: string[],
): string | undefined {
  const named =
    gate.signals.find(([option]) => option === choice)?.[1] ?? signal ?? open.find((name) => name === choice);
  if (named !== undefined) return named;
  if (approved === true) return APPROVED;
  return approved === false && own.every((name) => name === APPROVED || name === REJECTED) ? REJECTED : undefined;
}

/** Turns an answer into its one signal. Approval is never a default, and never guessed from the wording. */
export function composeAnswer(answer: GateAnswer, fromPerson: boolean, askedAt?: number): Compose {
  const extra = checkPayload(answer.payload);
  if (answer.approved !== undefined) checkApproved(answer.approved);
  return ({ model, checkpoint }) => {
    if (askedAt !== undefined && askedAt !== checkpoint.movedAt) return { refusal: MOVED_ON };
    const chart = chartOf(model);
    const gateState = chart.gateState(checkpoint.state);
    const open = chart.openSignals(checkpoint.state);
    const choices = `Name one of the open signals: ${open.join(", ") || "there is none"}.`;
    if (!gateState?.humanGate)
      return { refusal: `${checkpoint.state} is no human gate. Send a signal instead: ${open.join(", ")}.` };

    const type = signalFor(
      answer,
      gateState.humanGate,
      open,
      // A timer's signal is no answer.
      gateState.transitions.map(({ signal }) => signal).filter((signal) => open.includes(signal)),
    );
    if (type === undefined || !open.includes(type)) return { refusal: `The answer picks no open signal. ${choices}` };
    const approved = answer.approved ?? (type === APPROVED ? true : type === REJECTED ? false : undefined);
    if (type === (approved ? REJECTED : APPROVED))
      return { refusal: `${type} contradicts approved: ${approved}. ${choices}` };

    const { choice, feedback } = answer;
    const said =
      approved === undefined
        ? { approved: false, rejected: false, ...extra }
        : { ...extra, approved, rejected: !approved };
    const payload = checkPayload({ feedback: "", ...said, choice, ...(feedback === undefined ? {} : { feedback }) });
    const context = { user_choice: choice, user_feedback: payload.feedback ?? "" };
    return {
      signal: { type, payload, origin: fromPerson ? "person" : undefined, answer: context },
      decision: { signal: type, choice, relayed: !fromPerson, context },
    };
  };
}

export function awaitedTransition({ model, checkpoint }: Head, at: string): Transition {
  return chartOf(model)
    .openTransitions(checkpoint.state)
    .find((transition) => transition.at === at) as Transition;
}

function rulingOf({ type, questions }: Judgment, { approved, label, feedback }: Verdict): Ruling {
  const options = questions[0]?.options ?? [];
  if (approved && type === "categorical" && !options.includes(label as string)) {
    throw new RsaError("bad-verdict", `This verdict needs a label: one of ${options.join(", ")}.`);
  }
  return personsRuling(approved && type === "categorical" ? (label as string) : approved, feedback);
}

/** Settles what the run is awaiting. An undecided signal is sent again, with the verdict in the actor's place. */
export async function decide(request: Request, verdict: Verdict, askedAt?: number): Promise<Outcome> {
  checkWritable(request.head);
  const { approved, label, feedback } = verdict;
  checkApproved(approved);

  // A verdict that comes late meets the state after the timeout, as a signal does.
  await doOwedWork(request, "leave", (_, { kind }) => kind !== "timer" && request.events.length === 0);
  const decided = await request.commit(async (journal): Promise<RunEvent | string> => {
    const { head } = journal;
    const { awaiting, supervised } = head.checkpoint;
    if (!awaiting || (askedAt !== undefined && askedAt !== awaiting.seq))
      return awaiting || askedAt ? MOVED_ON : "Nothing awaits a person's verdict.";
    const isTaken = awaiting.kind === "hold" || chartOf(head.model).cancels(awaiting.signal, head.checkpoint.state);
    if (owedAction(head.checkpoint) && !isTaken) return MOVED_ON;
    if (awaiting.kind === "hold" && !approved) return "The run stays held.";

    const cleared = supervised && approved ? clearedByPerson(supervised) : undefined;
    journal.add(
      "APPROVAL_DECIDED",
      { kind: awaiting.kind, approved, label, feedback, request: awaiting.seq, supervised: cleared },
      "person",
    );
    const first = journal.events[0] as RunEvent;
    if (awaiting.kind === "hold") return first;
    const signal: Signal = {
      type: awaiting.signal,
      payload: awaiting.payload,
      origin: awaiting.origin,
      answer: awaiting.answer,
    };
    recordSignal(journal, signal);
    if (awaiting.answer) journal.add("DECISION_RECORDED", { signal: signal.type, context: awaiting.answer });
    await request.advance(journal, { kind: "signal", signal }, approvalOf(head, awaiting, verdict));
    // An outage of the sensors decides nothing, so the person can answer again.
    if (
      awaiting.kind === "effect" &&
      journal.events.some(({ type, payload }) => type === "EFFECT_DECIDED" && payload.outcome === "unavailable")
    ) {
      const { seq: _seq, ...again } = awaiting;
      journal.add("APPROVAL_REQUESTED", again);
    }
    return first;
  });
  return typeof decided === "string" ? turnedAway(request.head, decided) : finish(request, decided);
}

function approvalOf(head: Head, awaiting: Extract<Awaiting, { signal: string }>, verdict: Verdict): Approval {
  const { kind, transition, ruling } = awaiting;
  if (kind === "effect") return { transition, allowsEffect: verdict.approved, ruling };
  return { transition, ruling: rulingOf(awaitedTransition(head, transition).judgment?.ask as Judgment, verdict) };
}
