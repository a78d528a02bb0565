import { canonicalJson, isJsonObject, type JsonObject } from "@rsa/schemas";
import type { Reply } from "../run.ts";
import { commandOn } from "../runs/run-id.ts";
import type { View } from "./view.ts";

/** Keeps a payload's escape sequences from driving the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");

/** The part of the context that is news to whoever sent `payload`. */
export function newsIn({ view, changed }: Reply, payload: JsonObject): JsonObject {
  const sent = { ...payload, ...(isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {}) };
  const isNews = (key: string): boolean =>
    changed.includes(key) && canonicalJson(sent[key]) !== canonicalJson(view.context[key]);
  return Object.fromEntries(Object.entries(view.context).filter(([key]) => isNews(key)));
}

export function viewText(view: View, contextLabel = "Context"): string {
  const {
    skill,
    run_id,
    seq,
    state,
    done,
    prompt,
    tools,
    context,
    contracts,
    model,
    human_gate: gate,
    notices = [],
  } = view;
  const asking = gate?.require_person
    ? `the person must run ${commandOn({ skill, runId: run_id }, "approve")}`
    : "ask the person, and send their answer";
  const facts = [
    gate && `Human gate (${asking})${gate.prompt ? `: ${gate.prompt.trim()}` : ""}`,
    gate?.options && `Options: ${gate.options.join(" | ")}`,
    tools.length > 0 && `Tools: ${tools.join(", ")}`,
    model && `Model: ${JSON.stringify(model)}`,
    Object.keys(context).length > 0 && `${contextLabel}: ${JSON.stringify(context)}`,
    contracts.length > 0 && `Signals:\n${contracts.map((line) => `  ${line}`).join("\n")}`,
    ...notices.map((notice) => `Note: ${notice}`),
  ];
  const title = `${skill}: ${state}${done ? " (finished)" : ""}  [run ${run_id}, seq ${seq}]`;
  return [title, prompt.trim(), facts.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

export function replyText(reply: Reply, payload: JsonObject = {}): string {
  const { transitioned, previous_state, refusal_reason, fallback_reason, view } = reply;
  if (refusal_reason !== undefined) {
    const notes = view.notices?.map((notice) => `Note: ${notice}`) ?? [];
    return [`Refused: ${refusal_reason}`, `The run is in ${view.state}.`, ...notes].join("\n");
  }
  const lead = [transitioned && `${previous_state} → ${view.state}`, fallback_reason].filter(Boolean).join("\n");
  return [lead, viewText({ ...view, context: newsIn(reply, payload) }, "Changed context")].filter(Boolean).join("\n\n");
}
