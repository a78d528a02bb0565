import { valueAt } from "@rsa/compiler/guards/evaluate";
import { chartOf } from "@rsa/compiler/model/chart";
import type { JsonObject } from "@rsa/schemas";
import type { Head } from "../runs/host.ts";
import { awaitedTransition } from "../runs/person.ts";
import { contractsOf, type WantedField, wantedFields } from "./contracts.ts";

/** One way out of a human gate. */
export interface GateWay {
  signal: string;
  /** The gate's option that stands for it, where the gate says. */
  option?: string;
  /** The signal's line in the view. */
  contract: string;
  fields: WantedField[];
}

/** What a run is waiting to hear from a person. Pass `id` back with the answer, so that it cannot land on a later question. */
export type Question = { id: number; text: string } & (
  | { kind: "gate"; options: string[]; ways: GateWay[] }
  | { kind: "judgment" | "effect" | "hold"; payload?: JsonObject; labels?: string[] }
);

/** An answer brings these by itself. */
const ANSWER_FIELDS = ["choice", "feedback", "user_choice", "user_feedback"];

/** A person decides on what a judge would have seen, and the payload is only part of that. */
function contextShown(context: JsonObject, paths?: string[]): string {
  const shown = JSON.stringify(
    paths ? Object.fromEntries(paths.map((path) => [path, valueAt(context, path)])) : context,
    null,
    2,
  );
  return shown === "{}" ? "" : `Context: ${shown}\n`;
}

export function questionOf(head: Head): Question | undefined {
  const { model, checkpoint } = head;
  const { awaiting, state } = checkpoint;
  if (awaiting?.kind === "hold")
    return { id: awaiting.seq, kind: "hold", text: `${awaiting.reason}\nMay the run go on?` };
  if (awaiting) {
    const { seq: id, kind, signal, payload, reason } = awaiting;
    const { judgment, effect } = awaitedTransition(head, awaiting.transition);
    const context = contextShown(checkpoint.context, kind === "judgment" ? judgment?.ask.contextPaths : undefined);
    if (kind === "effect")
      return {
        id,
        kind,
        payload,
        text: `${context}${signal} has the effect ${effect?.kind}, of class ${effect?.class}.\nDo you allow it, with this payload?`,
      };
    const questions = judgment?.ask.questions ?? [];
    const asked = questions.map(
      ({ criterion, rubric, minScore }) =>
        criterion + (rubric ? ` (a pass is at least: ${rubric[Math.ceil(minScore ?? 1)]})` : ""),
    );
    return {
      id,
      kind,
      payload,
      labels: questions[0]?.options,
      text: `${context}No judge could decide ${signal}. ${reason}\n${asked.join("\n")}`,
    };
  }

  const chart = chartOf(model);
  const gateState = chart.gateState(state);
  if (!gateState?.humanGate) return undefined;
  const { prompt, options, signals } = gateState.humanGate;
  const contracts = contractsOf(model, state);
  const ways = chart.openSignals(state).flatMap((signal, index) => {
    const tries = chart.openTransitions(state).filter((transition) => transition.signal === signal);
    const implied = /^USER_(APPROVED|REJECTED)$/.test(signal)
      ? [...ANSWER_FIELDS, "approved", "rejected"]
      : ANSWER_FIELDS;
    const way = {
      signal,
      contract: contracts[index] as string,
      fields: wantedFields(model, tries).filter(({ name }) => !implied.includes(name)),
    };
    const own = signals.filter(([, sent]) => sent === signal);
    return own.length > 0 ? own.map(([option]) => ({ ...way, option })) : [way];
  });
  return {
    id: checkpoint.movedAt,
    kind: "gate",
    text: prompt ?? gateState.description ?? `What follows ${state}?`,
    options,
    ways,
  };
}
