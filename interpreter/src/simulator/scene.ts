import { chartOf } from "@rsa/compiler/model/chart";
import type { Model, RunKey } from "@rsa/schemas";
import { fold } from "../runs/checkpoint.ts";
import { type RunEvent, turnsOf } from "../runs/events.ts";
import { outcomeOf } from "../runs/send.ts";
import { summarize } from "../views/event-summary.ts";
import { viewOf } from "../views/view.ts";
import { drawingOf } from "./drawing.ts";
import { findingsOf, toneOf } from "./findings.ts";
import type { Scene, SceneRequest } from "./protocol.ts";
import { riskOf } from "./risk.ts";

/** A stored run or a simulated one. The page shows both alike. */
export interface History extends RunKey {
  archived: boolean;
  model: Model;
  /** The model after an earlier event, where the run may have been migrated since. */
  modelAt?(seq: number): Promise<Model>;
  events: RunEvent[];
}

const EVENTS_SHOWN = 200;
const FRAMES_SHOWN = 60;

/** At most `count` items, with the one at `index` near their middle. */
function around<Item>(items: Item[], index: number, count: number): Item[] {
  const start = Math.max(0, Math.min(index - count / 2, items.length - count));
  return items.slice(start, start + count);
}

/** All that the page shows of a history, as it stood after one event. */
export async function sceneOf(history: History, request: Pick<SceneRequest, "at" | "scope">): Promise<Scene> {
  const { events } = history;
  const at = Math.min(request.at ?? Infinity, events.length);
  const model = (await history.modelAt?.(at)) ?? history.model;
  const chart = chartOf(model);
  const past = events.slice(0, at);
  const checkpoint = fold(past);
  const head = { ...history, model, seq: at, checkpoint, definition: { model }, bytes: 0 };
  const view = await viewOf(head);
  const turn = turnsOf(past).findLast(([first]) => first.type !== "VIEW_FETCHED") ?? [];
  const names = chart.openSignals(checkpoint.state);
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
    changed: outcomeOf(head, turn).changed,
    notices: view.notices ?? [],
    gate: view.human_gate,
    signals: view.contracts.map((line, index) => {
      const name = names[index] as string;
      return { name, contract: line.slice(name.length + 1) };
    }),
    drawing: await drawingOf(chart, checkpoint.state, past, request.scope),
    findings: findingsOf(turn),
    ledger: around(events, at - 1, EVENTS_SHOWN).map((event) => ({
      seq: event.seq,
      type: event.type,
      tone: toneOf(event),
      summary: summarize(event),
    })),
    event: past.at(-1) as RunEvent,
    risk: around(risk, risk.filter(({ seq }) => seq <= at).length, FRAMES_SHOWN),
  };
}
