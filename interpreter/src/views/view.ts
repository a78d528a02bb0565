import { chartOf } from "@rsa/compiler/machine";
import {
  type HumanGate,
  type JsonObject,
  type Model,
  type Notice,
  type State,
  type StepNames,
  wordNotice,
} from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import { signalsTaken, waitsForRuntime } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import { contractsOf } from "./contracts.ts";
import { noticesOf } from "./notices.ts";
import { fillPrompt, gatePrompt, scopeOf, visibleContext } from "./prompt.ts";
import type { SignalSchema } from "./schemas.ts";
import { allowedTools } from "./status.ts";
import type { RetryView } from "./waits.ts";
import { type ChildView, retryShown, timersShown } from "./waits.ts";

/** All that an agent needs for its next step. */
export interface View<Context = JsonObject, StateName = string, SignalName = string> {
  skill: string;
  run_id: string;
  seq: number;
  state: StateName;
  done: boolean;
  prompt: string;
  tools: string[];
  /** Only the keys in the active states' `context_scope`, where they have one. */
  context: Context;
  /** One line for each signal that the run would take now. */
  contracts: string[];
  /** Where the run's commands and deliverables act, if that is not the workspace, or not where the caller is. */
  tree?: string;
  /** The open signals as JSON Schema, where they were asked for. */
  signals?: SignalSchema<SignalName>[];
  /** While the run waits at a call: each child that it has started there. */
  children?: ChildView[];
  /** The signals that the runtime will send if the run is still here then. `due` is in ISO 8601. */
  timers?: { signal: string; due: string }[];
  /** While the state's action waits to be tried again. */
  retry?: RetryView;
  /** The state's hint on which model suits it. */
  model?: JsonObject;
  human_gate?: { type: HumanGate["type"]; prompt?: string; options?: string[]; require_person?: true };
  /** What else there is to know: why the run is held or narrowed, what went wrong beside the signal, that the skill was edited. */
  notices?: string[];
  /** In the library: the same notices as data, each with a code and what to do next. */
  notice_data?: Notice[];
}

/** A view before a front end has worded its notices. */
export type ViewData = Omit<View, "notices" | "notice_data"> & { notices: Notice[] };

export function wordView({ notices, ...view }: ViewData, names: StepNames): View {
  return notices.length > 0 ? { ...view, notices: notices.map((notice) => wordNotice(notice, names)) } : view;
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

/** Whether the next move is not the agent's to make, so that it may end its turn. */
export function isWaiting(head: Pick<Head, "model" | "checkpoint">, view: Pick<View, "human_gate">): boolean {
  const { checkpoint } = head;
  return [
    waitsForRuntime(head),
    view.human_gate !== undefined,
    checkpoint.awaiting !== undefined,
    checkpoint.supervised?.output === "contain",
  ].includes(true);
}

/** Returns those lines, of one for each open signal, whose signal the run would take now. */
function linesTaken(head: Head, lines: string[]): string[] {
  if (!owedAction(head.checkpoint)) return lines;
  const open = chartOf(head.model).openSignals(head.checkpoint.state);
  return signalsTaken(head).map((signal) => lines[open.indexOf(signal)] as string);
}

/** `shown` is the run as its prompts see it. */
export async function viewOf(head: Head, ofRequest: Notice[] = [], shown = head): Promise<ViewData> {
  const { skill, runId, seq, model, checkpoint } = head;
  const { state, supervised } = checkpoint;
  const fixed = fixedPartOf(model, state);
  const { template, description } = fixed;
  const context = visibleContext(model, checkpoint);
  const notices = [...noticesOf(head), ...ofRequest];
  const prompt = template === undefined ? description : await fillPrompt(template, shown, notices);
  const contracts = checkpoint.project?.paths ? contractsOf(model, state, checkpoint.project) : [...fixed.contracts];
  const view: ViewData = {
    skill,
    run_id: runId,
    seq,
    state,
    done: fixed.done,
    prompt,
    tools: allowedTools(head) ?? [],
    context,
    contracts: supervised?.output === "contain" ? [] : linesTaken(head, contracts),
    notices,
    ...timersShown(head),
    ...retryShown(head),
  };
  if (fixed.model) view.model = fixed.model;
  if (fixed.human_gate) view.human_gate = { ...fixed.human_gate, prompt: await gatePrompt(shown, notices) };
  return view;
}
