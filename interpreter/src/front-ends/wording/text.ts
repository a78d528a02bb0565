import { canonicalJson, isJsonObject, type Json, type JsonObject, type StepNames } from "@rsa/schemas";
import type { Reply } from "../../api/run.ts";
import { failedCommandText } from "../../history/failed-command.ts";
import type { ParentView, View } from "../../views/view.ts";
import { CHILDREN_NAMED } from "../../views/waits.ts";
import { COMMAND_NAMES, shellWord } from "./step-names.ts";

/** Keeps a payload's escape sequences from driving the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");

/** The reply has led with what matters of a failed command's output. */
function withoutOutput(value: Json, log: string | undefined): Json {
  if (log === undefined || !isJsonObject(value) || value.log !== log) return value;
  const { output: _, ...result } = value;
  return result;
}

/** A shorter text may stand in a prompt by chance. */
const SHORTEST_QUOTE = 12;

function isQuoted(prompt: string, value: Json | undefined): boolean {
  if (typeof value === "string") return value.length >= SHORTEST_QUOTE && prompt.includes(value);
  return Array.isArray(value) && value.length > 0 && value.every((item) => isQuoted(prompt, item));
}

/** The part of the context that is news to whoever sent `payload`. */
export function newsIn({ view, changed, failed_command: failed }: Reply, payload: JsonObject): JsonObject {
  const sent = { ...payload, ...(isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {}) };
  const isNews = (key: string): boolean =>
    changed.includes(key) &&
    ![view.prompt, view.human_gate?.prompt ?? ""].some((text) => isQuoted(text, view.context[key])) &&
    canonicalJson(sent[key]) !== canonicalJson(view.context[key]);
  const news = Object.entries(view.context).filter(([key]) => isNews(key));
  return Object.fromEntries(news.map(([key, value]) => [key, withoutOutput(value, failed?.log)]));
}

function childrenText({ children = [] }: View): string | false {
  const open = children.filter(({ done }) => !done).slice(0, CHILDREN_NAMED);
  return open.length > 0 && `Children:\n${open.map((one) => `  ${one.skill} ${one.run_id}: ${one.state}`).join("\n")}`;
}

/** A parent that still waits has no news in its context, which may hold a thousand items. */
export const parentNews = (parent: ParentView): ParentView => (parent.children ? { ...parent, context: {} } : parent);

const parentsText = (parent: ParentView | undefined): string[] =>
  parent ? [`Its parent now:\n\n${viewText(parentNews(parent))}`, ...parentsText(parent.parent)] : [];

export function viewText(view: View, names: StepNames = COMMAND_NAMES, contextLabel = "Context"): string {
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
    ? `the person must run ${names({ do: "respond", skill, runId: run_id })}`
    : "ask the person, and send their answer";
  const facts = [
    gate && `Human gate (${asking})${gate.prompt ? `: ${gate.prompt.trim()}` : ""}`,
    gate?.options && `Options: ${gate.options.join(" | ")}`,
    view.tree !== undefined && `Tree: ${view.tree}`,
    tools.length > 0 && `Tools: ${tools.join(", ")}`,
    model && `Model: ${JSON.stringify(model)}`,
    Object.keys(context).length > 0 && `${contextLabel}: ${JSON.stringify(context)}`,
    contracts.length > 0 && `Signals:\n${contracts.map((line) => `  ${line}`).join("\n")}`,
    ...(view.timers ?? []).map(({ signal, due }) => `Timer: the runtime sends ${signal} at ${due}`),
    childrenText(view),
    ...notices.map((notice) => `Note: ${notice}`),
  ];
  const title = `${skill}: ${state}${done ? " (finished)" : ""}  [run ${run_id}, seq ${seq}]`;
  return [title, prompt.trim(), facts.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

export function replyText(reply: Reply, payload: JsonObject = {}): string {
  const { replayed, ...first } = reply;
  if (replayed) return `Replayed: this key was used before, and this was its result.\n${replyText(first, payload)}`;
  const { failed_command, transitioned, previous_state, refusal_reason, fallback_reason, view } = reply;
  if (refusal_reason !== undefined && reply.timers_fired) return `Refused: ${refusal_reason}\n\n${viewText(view)}`;
  if (refusal_reason !== undefined) {
    const notes = view.notices?.map((notice) => `Note: ${notice}`) ?? [];
    return [`Refused: ${refusal_reason}`, `The run is in ${view.state}.`, ...notes].join("\n");
  }
  const lead = [transitioned && `${previous_state} → ${view.state}`, fallback_reason].filter(Boolean).join("\n");
  return [
    failed_command && failedCommandText(failed_command),
    lead,
    viewText({ ...view, context: newsIn(reply, payload) }, COMMAND_NAMES, "Changed context"),
    ...parentsText(reply.parent),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const noRunsText = (skill: string): string => `No runs yet. Start one with \`rsa invoke ${shellWord(skill)}\`.`;
