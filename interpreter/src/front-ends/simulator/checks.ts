import { type Chart, conditionBehind, NOBODY } from "@rsa/compiler/machine";
import type { Ruling, Transition } from "@rsa/schemas";
import type { Payloads } from "../../history/events.ts";
import type { Finding } from "./protocol.ts";

type Check = Payloads["GUARD_EVALUATED"];
type Description = Omit<Finding, "seq">;

const KINDS = new Map<string | undefined, string>([
  ["senderGate", "Sender"],
  ["fileGate", "File gate"],
  ["guardModule", "Guard module"],
  ["guard", "Guard"],
  ["contract", "Payload contract"],
  ["payload_contract", "Payload contract"],
  ["precondition", "Precondition"],
]);

/** Undefined for an event from before a migration, whose transition may be gone. */
function transitionOf(chart: Chart, signal: string | undefined, check: Check): Transition | undefined {
  const { handledAt, target, guard, actor } = check;
  return chart.model.states
    .find(({ path }) => path === handledAt)
    ?.transitions.find(
      (one) =>
        (signal === undefined || one.signal === signal) &&
        one.target === target &&
        (actor ? !!one.judgment === !!check.judgment : (one.guard?.source ?? guard) === guard),
    );
}

/** A confident verdict is no pass if nothing routes it, and a stand-in's answer is not the judge's. */
function describeRuling(
  ruling: Ruling,
  { guard, handledAt }: Check,
  transition?: Transition,
  unavailable?: string,
): Description {
  const { outcome, verdict, reason, confidence, adapter } = ruling;
  const isUnrouted =
    outcome === "passed" &&
    transition !== undefined &&
    transition.target === undefined &&
    !transition.judgment?.routes.some(([label]) => label === verdict);
  const isStandIn = unavailable !== undefined && adapter !== unavailable;
  if (adapter === NOBODY)
    return { title: `No judge is set up for ${handledAt}`, tone: "plain", subject: guard, reason };
  const who = isStandIn ? `The fallback judge, ${adapter},` : "Judgment";
  const what = isUnrouted ? `chose ${JSON.stringify(verdict)}, which has no route` : outcome;
  const tone = isUnrouted || outcome === "escalated" ? "doubt" : outcome === "passed" ? "good" : "bad";
  return { title: `${who} ${what} in ${handledAt}`, tone, subject: guard, reason, confidence };
}

/** A check in words. `signal` is the one that was checked, where that is known, and `unavailable` a judge that just failed. */
export function describeCheck(
  chart: Chart,
  signal: string | undefined,
  check: Check,
  unavailable?: string,
): Description {
  const { actor, guard, passed, handledAt, error, judgment, verdict } = check;
  const transition = transitionOf(chart, signal, check);
  if (judgment) return describeRuling(judgment, check, transition, unavailable);
  const blamed = transition && error !== undefined ? conditionBehind(transition, error) : undefined;
  const kind = actor ?? blamed ?? (guard === "payload_contract" || guard === "precondition" ? guard : "guard");
  return {
    title: `${KINDS.get(kind) ?? "Judgment"} ${verdict?.waived ? "waived" : passed ? "passed" : "failed"} in ${handledAt}`,
    tone: passed ? "good" : "bad",
    subject: actor || kind === "guard" ? guard : undefined,
    reason: error ?? verdict?.reason,
  };
}
