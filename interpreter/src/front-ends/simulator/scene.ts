import { branchesOf, chartOf, describeRule, isPass } from "@rsa/compiler/machine";
import type { Model, Notice, RunKey } from "@rsa/schemas";
import { fold, isContained } from "../../history/checkpoint.ts";
import { signalsTaken } from "../../history/due.ts";
import type { RunEvent } from "../../history/events.ts";
import { emptyHead } from "../../history/head.ts";
import { outcomeOf } from "../../operations/send/outcome.ts";
import { viewOf, wordView } from "../../views/view.ts";
import type { WaitingRun } from "../waiting/types.ts";
import { COMMAND_NAMES } from "../wording/step-names.ts";
import { drawingOf } from "./drawing.ts";
import { factsOf } from "./facts.ts";
import { STARTS_CHILDREN } from "./family.ts";
import { findingsOf, lastRequestIn, rowsOf } from "./findings.ts";
import type { Scene, SceneRequest } from "./protocol.ts";
import { riskOf } from "./risk.ts";

/** A stored run or a simulated one. The page shows both alike. */
export interface History extends RunKey {
  archived: boolean;
  model: Model;
  /** The model after an earlier event, where the run may have been migrated since. */
  modelAt?(seq: number): Promise<Model>;
  events: RunEvent[];
  /** What a stored run asks of a person now. */
  asks?: WaitingRun;
}

/** The notices that still hold for a run which takes no more signals. */
const LAST_WORDS = ["archived", "contained", "call-failed"];
/** The notices that only repeat a question. */
const QUESTIONS = ["held", "undecided", "needs-person"];

const EVENTS_SHOWN = 200;
const FRAMES_SHOWN = 60;

/** At most `count` items, with the one at `index` near their middle. */
function around<Item>(items: Item[], index: number, count: number): Item[] {
  const start = Math.max(0, Math.min(index - count / 2, items.length - count));
  return items.slice(start, start + count);
}

/** All that the page shows of a history, as it stood after one event. */
export async function sceneOf(history: History, wanted: Pick<SceneRequest, "at" | "scope">): Promise<Scene> {
  const { events } = history;
  const at = Math.min(wanted.at ?? Infinity, events.length);
  const model = (await history.modelAt?.(at)) ?? history.model;
  const chart = chartOf(model);
  const past = events.slice(0, at);
  const checkpoint = fold(past);
  const isLatest = at === events.length;
  const head = { ...emptyHead(history, { model }), archived: history.archived && isLatest, seq: at, checkpoint };
  const takesNothing = head.archived || isContained(checkpoint);
  const waiting = isLatest ? history.asks : undefined;
  const data = await viewOf(head);
  const isShown = ({ code }: Notice): boolean =>
    takesNothing ? LAST_WORDS.includes(code) : code !== "base" && !(waiting && QUESTIONS.includes(code));
  const view = wordView({ ...data, notices: data.notices.filter(isShown) }, COMMAND_NAMES);
  const request = lastRequestIn(past);
  const names = signalsTaken(head);
  const risk = riskOf(events);
  return {
    at,
    total: events.length,
    state: view.state,
    done: view.done,
    prompt: view.prompt,
    tools: view.tools,
    context: checkpoint.context,
    hidden: Object.keys(checkpoint.context).filter((key) => !Object.hasOwn(view.context, key)),
    changed: outcomeOf(head, request).changed,
    variables: Object.entries(model.variables ?? {}).map(([name, rule]) => ({
      name,
      rule: [describeRule(rule, "notes"), rule.input && "input", rule.output && "output"].filter(Boolean).join(", "),
    })),
    history: checkpoint.history ?? {},
    timers: takesNothing ? [] : (view.timers ?? []),
    retry: takesNothing ? undefined : view.retry,
    hasFamily: checkpoint.parentRunId !== undefined || events.some(({ type }) => STARTS_CHILDREN.includes(type)),
    notices: view.notices ?? [],
    gate: takesNothing ? undefined : view.human_gate,
    waiting,
    facts: factsOf(head, past),
    signals: (takesNothing ? [] : view.contracts).map((line, index) => {
      const name = names[index] as string;
      const targets = chart.transitionsOn(name, checkpoint.state).flatMap(branchesOf).filter(isPass);
      const leadsTo = [...new Set(targets.map(({ to }) => chart.state(to).name))];
      return { name, contract: line.slice(name.length + 1), leadsTo };
    }),
    drawing: await drawingOf(chart, checkpoint, past, wanted.scope),
    findings: findingsOf(chart, request),
    ledger: rowsOf(chart, around(events, at - 1, EVENTS_SHOWN)),
    event: past.at(-1) as RunEvent,
    risk: around(risk, risk.filter(({ seq }) => seq <= at).length, FRAMES_SHOWN),
  };
}
