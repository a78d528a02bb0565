import { bulleted, chartOf, valuesAt } from "@rsa/compiler/machine";
import type { HumanGate, JsonObject } from "@rsa/schemas";
import { isContained } from "../history/checkpoint.ts";
import type { Head } from "../history/head.ts";
import { proposalAt } from "../history/head.ts";
import { awaitedTransition } from "../operations/send/person.ts";
import { contextKeysOf, contractsOf, type WantedField, wantedFields } from "./contracts.ts";
import { gatePrompt } from "./prompt.ts";

/** One way out of a human gate. */
export interface GateWay {
  signal: string;
  /** The gate's option that stands for it, where the gate says. */
  option?: string;
  /** The signal's line in the view. */
  contract: string;
  /** What the skill says of when to choose it. */
  description?: string;
  fields: WantedField[];
  /** No option stands for the signal, yet a check may read which one was chosen. */
  readsChoice?: boolean;
  readsFeedback?: boolean;
}

/** What a run is waiting to hear from a person. Pass `id` back with the answer, so that it cannot land on a later question. */
export type Question = { id: number; text: string } & (
  | { kind: "gate"; type: HumanGate["type"]; options: string[]; ways: GateWay[] }
  | { kind: "judgment" | "effect" | "hold"; payload?: JsonObject; labels?: string[] }
);

export type Gate = Extract<Question, { kind: "gate" }>;

/** An answer brings these by itself. */
const ANSWER_FIELDS = ["choice", "feedback", "user_choice", "user_feedback"];

/** A person decides on what a judge would have seen, and the payload is only part of that. */
function contextShown(context: JsonObject, paths?: string[]): string {
  const shown = JSON.stringify(valuesAt(context, paths), null, 2);
  return shown === "{}" ? "" : `Context: ${shown}\n`;
}

export async function questionOf(head: Head): Promise<Question | undefined> {
  const { model, checkpoint } = head;
  const { awaiting, state } = checkpoint;
  if (head.archived || isContained(checkpoint)) return undefined;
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
      text: `${context}No judge could decide ${signal}. ${reason}\n${asked.join("\n")}${judgment?.ask.diff ? "\nRead the change's diff before you answer." : ""}`,
    };
  }

  const chart = chartOf(model);
  const gateState = chart.gateState(state);
  if (!gateState?.humanGate) return undefined;
  const { type, options, signals } = gateState.humanGate;
  const contracts = contractsOf(model, state, checkpoint.project);
  const ways = chart.openSignals(state).flatMap<GateWay>((signal, index) => {
    const tries = chart.transitionsOn(signal, state);
    const fields = wantedFields(model, tries);
    const read = [...fields.map(({ name }) => name), ...tries.flatMap(contextKeysOf)];
    const reads = (part: string): boolean => read.includes(part) || read.includes(`user_${part}`);
    const isOpaque = tries.some(({ guardModule, judgment }) => guardModule || (judgment && !judgment.ask.script));
    const implied = /^USER_(APPROVED|REJECTED)$/.test(signal)
      ? [...ANSWER_FIELDS, "approved", "rejected"]
      : ANSWER_FIELDS;
    const way = {
      signal,
      contract: contracts[index] as string,
      description: tries
        .find(({ description }) => description)
        ?.description?.trim()
        .replace(/\s+/g, " "),
      fields: fields.filter(({ name }) => !implied.includes(name)),
      readsFeedback: reads("feedback"),
    };
    const own = signals.filter(([, sent]) => sent === signal);
    if (own.length > 0) return own.map(([option]) => ({ ...way, option }));
    return { ...way, readsChoice: options.length > 0 && (isOpaque || reads("choice")) };
  });
  const proposal = proposalAt(head);
  const prompt = (await gatePrompt(head)) ?? gateState.description ?? `What follows ${state}?`;
  return {
    id: checkpoint.movedAt,
    kind: "gate",
    type,
    text: [
      checkpoint.filesReason,
      checkpoint.reviewReason,
      proposal?.diff,
      proposal && bulleted(proposal.lines),
      prompt,
    ]
      .filter(Boolean)
      .join("\n"),
    options,
    ways,
  };
}
