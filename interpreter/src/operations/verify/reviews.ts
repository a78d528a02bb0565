import type { GateVerdict } from "@rsa/compiler/machine";
import { NOBODY, PERSON, SCRIPT } from "@rsa/compiler/machine";
import type { Actor } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";
import type { Receipt } from "../../work/receipts/format.ts";

/** Something that was decided in a run by someone other than the agent that did the work. */
export type Review =
  | { kind: "person" | "relayed" | "other-sender"; by?: Actor; answer: string }
  | { kind: "judge"; judge: string; passed: boolean; question: string };

function reviewsOf(turn: RunEvent[]): Review[] {
  const sent = turn.find((event) => event.type === "SIGNAL_EMITTED");
  return turn.flatMap(({ type, source, actor: by, payload }): Review | [] => {
    if (type === "APPROVAL_DECIDED")
      return { kind: "person", by, answer: `${payload.approved ? "yes" : "no"} to a ${payload.kind}` };
    if (type === "SIGNAL_EMITTED" && (source === "person" || source === "relayed"))
      return { kind: source, by, answer: payload.signal };
    if (type !== "GUARD_EVALUATED") return [];
    if (payload.actor === "senderGate" && payload.passed && !(payload.verdict as GateVerdict).waived && sent?.actor)
      return { kind: "other-sender", by: sent.actor, answer: sent.payload.signal };
    const ruling = "judgment" in payload ? payload.judgment : undefined;
    // A script only reads what the agent sent, and a person's verdict is listed above.
    if (!ruling?.adapter || [SCRIPT, NOBODY, PERSON].includes(ruling.adapter) || ruling.outcome === "undecided")
      return [];
    return { kind: "judge", judge: ruling.adapter, passed: payload.passed, question: payload.guard ?? "" };
  });
}

export const reviewsIn = ({ turns }: Receipt): Review[] => (turns as unknown as RunEvent[][]).flatMap(reviewsOf);
