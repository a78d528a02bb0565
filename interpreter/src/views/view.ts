import { chartOf } from "@rsa/compiler/machine";
import type { HumanGate, JsonObject, Model, State } from "@rsa/schemas";
import { commandOn } from "../front-ends/wording/run-id.ts";
import { owedAction } from "../history/checkpoint.ts";
import { waitsForRuntime } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import { listIn } from "../workspace/project.ts";
import { contractsOf } from "./contracts.ts";
import { fillPrompt, gatePrompt, scopeOf, visibleContext } from "./prompt.ts";
import type { SignalSchema } from "./schemas.ts";
import { allowedTools } from "./status.ts";
import { type ChildView, timersShown, waitNotices } from "./waits.ts";

/** All that an agent needs for its next step. */
export interface View<Context = JsonObject, StateName = string> {
  skill: string;
  run_id: string;
  seq: number;
  state: StateName;
  done: boolean;
  prompt: string;
  tools: string[];
  /** Only the keys in the active states' `context_scope`, where they have one. */
  context: Context;
  /** One line for each open signal. */
  contracts: string[];
  /** Where the run's commands and deliverables act, if that is not the workspace, or not where the caller is. */
  tree?: string;
  /** The open signals as JSON Schema, where they were asked for. */
  signals?: SignalSchema[];
  /** While the run waits at a call: each child that it has started there. */
  children?: ChildView[];
  /** The signals that the runtime will send if the run is still here then. `due` is in ISO 8601. */
  timers?: { signal: string; due: string }[];
  /** The state's hint on which model suits it. */
  model?: JsonObject;
  human_gate?: { type: HumanGate["type"]; prompt?: string; options?: string[]; require_person?: true };
  /** What else there is to know: why the run is held or narrowed, what went wrong beside the signal, that the skill was edited. */
  notices?: string[];
}

/** `parent` is its own parent's view, where it has finished too. */
export type ParentView = View & { parent?: ParentView };

type Fixed = Pick<View, "done" | "contracts" | "model" | "human_gate"> & {
  template?: string;
  description: string;
};

const fixedParts = new WeakMap<State, Fixed>();

/** What every view of a leaf shares. */
function fixedPartOf(model: Model, leaf: string): Fixed {
  const chart = chartOf(model);
  const known = fixedParts.get(chart.state(leaf));
  if (known) return known;
  const lineage = chart.lineage(leaf);
  const gate = chart.gateState(leaf)?.humanGate;
  const fixed: Fixed = {
    done: chart.isFinished(leaf),
    contracts: contractsOf(model, leaf),
    model: lineage.find(({ modelHint }) => modelHint)?.modelHint,
    human_gate: gate && {
      type: gate.type,
      prompt: gate.prompt,
      options: gate.options.length > 0 ? gate.options : undefined,
      require_person: gate.requirePerson || undefined,
    },
    template: lineage.find(({ prompt }) => prompt !== undefined)?.prompt,
    description: lineage.find(({ description }) => description)?.description ?? "",
  };
  fixedParts.set(chart.state(leaf), fixed);
  return fixed;
}

/** The context keys that `to` shows and `from` hid. */
export function keysRevealed(model: Model, from: string, to: View): string[] {
  const scope = scopeOf(model, from);
  return scope ? Object.keys(to.context).filter((key) => !scope.has(key) && !key.startsWith("_")) : [];
}

function noticesOf(head: Pick<Head, "skill" | "runId" | "archived" | "checkpoint" | "model">): string[] {
  const { archived, checkpoint } = head;
  const task = chartOf(head.model).state(checkpoint.state).action?.task;
  const { actionStopped, awaiting, supervised } = checkpoint;
  const approve = awaiting && commandOn(head, "approve");
  return [
    archived && "This run is archived.",
    owedAction(checkpoint) &&
      (task?.kind === "function"
        ? `This state's action has not ended. It is the function ${task.name}, which only the app that has it can run.`
        : `This state's action has not ended. ${commandOn(head, "resume")} waits for it, or runs it if no process does.`),
    actionStopped !== undefined && `Paused: ${actionStopped} Mend the cause, then run ${commandOn(head, "resume")}.`,
    awaiting?.kind === "hold" && `Held: ${awaiting.reason} It takes no signal before their ${approve}.`,
    awaiting && awaiting.kind !== "hold" && `${awaiting.signal} is undecided. A person can decide it with ${approve}.`,
    supervised?.output === "narrow" && `Narrowed to the tools listed: ${supervised.reason}`,
    supervised?.output === "preempt" && `Preempted: ${supervised.reason}`,
    supervised?.output === "contain" && `Contained: ${supervised.reason}`,
    ...waitNotices(head),
  ].filter((notice) => typeof notice === "string");
}

/** Whether the next move is not the agent's to make, so that it may end its turn. */
export function isWaiting(head: Pick<Head, "model" | "checkpoint">, view: View): boolean {
  const { checkpoint } = head;
  return [
    waitsForRuntime(head),
    view.human_gate !== undefined,
    checkpoint.awaiting !== undefined,
    checkpoint.supervised?.output === "contain",
  ].includes(true);
}

/** Said where the gate is open, and at the start, since a run never rests at the gate of an action's outcome. */
function unguardedIn({ model, checkpoint: { state, files, project } }: Pick<Head, "model" | "checkpoint">): string[] {
  if (!files) return [];
  const chart = chartOf(model);
  const rules = chart.openTransitions(state).flatMap((open) => open.files ?? []);
  const open = rules.map(({ unchanged = [] }) =>
    String("use" in unchanged ? listIn(project, "paths", unchanged) : unchanged),
  );
  return files.unmatched
    .filter((globs) => state === chart.entryLeaf(model.initial) || open.includes(String(globs)))
    .map((globs) => `A file gate keeps ${globs.join(" ")} unchanged, but no file matches that.`);
}

/** `shown` is the run as its prompts see it. */
export async function viewOf(
  head: Omit<Head, "definition" | "bytes">,
  warnings: string[] = [],
  shown = head,
): Promise<View> {
  const { skill, runId, seq, model, checkpoint } = head;
  const { state, supervised } = checkpoint;
  const fixed = fixedPartOf(model, state);
  const { template, description } = fixed;
  const context = visibleContext(model, checkpoint);
  const notices = [...noticesOf(head), ...(fixed.done ? [] : unguardedIn(head)), ...warnings];
  const prompt = template === undefined ? description : await fillPrompt(template, shown, notices);
  const contracts = checkpoint.project?.paths ? contractsOf(model, state, checkpoint.project) : [...fixed.contracts];
  const view: View = {
    skill,
    run_id: runId,
    seq,
    state,
    done: fixed.done,
    prompt,
    tools: allowedTools(head) ?? [],
    context,
    contracts: supervised?.output === "contain" ? [] : contracts,
    ...timersShown(head),
  };
  if (fixed.model) view.model = fixed.model;
  if (fixed.human_gate) view.human_gate = { ...fixed.human_gate, prompt: await gatePrompt(shown, notices) };
  if (notices.length > 0) view.notices = notices;
  return view;
}
