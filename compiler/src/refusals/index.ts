import { getOrMake, type JsonObject, type Model, type Ruling, type StatePath } from "@rsa/schemas";
import { gateOf } from "../machine/actors/kinds.ts";
import { engineOf } from "../machine/engine/engine.ts";
import { busyReason } from "../machine/engine/trace.ts";
import type { Signal } from "../machine/engine/types.ts";
import { type Chart, chartOf } from "../machine/model/chart.ts";
import { unpackModel } from "../machine/model/packed.ts";

/** What is needed of an XState snapshot. */
interface Snapshot {
  value: unknown;
  context: object;
  tags: Set<string>;
}

const models = new WeakMap<object, Model>();

/** A machine's value goes on below the leaf where the leaf has actors. */
function leafOf(chart: Chart, value: unknown, above?: StatePath): StatePath {
  const [name, rest] = typeof value === "string" ? [value] : (Object.entries(value ?? {})[0] ?? []);
  const state = chart.children(above).find((child) => child.name === name);
  if (!state) throw new Error("This snapshot is not of this skill's machine. Take both from one skill.machine.ts.");
  return state.initial === undefined ? state.path : leafOf(chart, rest, state.path);
}

/**
 * Why a generated machine would refuse an event, in the interpreter's words. It sends nothing and asks no actor.
 * Undefined if the event would be taken, or if that is up to an actor. `ruling` is a judge's answer that is known.
 */
export function whyRefused<Event extends { type: string }>(
  skill: { definition: string; types?: { event: Event } },
  snapshot: Snapshot,
  event: NoInfer<Event>,
  { ruling }: { ruling?: Ruling } = {},
): string | undefined {
  const model = getOrMake(models, skill, () => unpackModel(skill.definition));
  const state = leafOf(chartOf(model), snapshot.value);
  const actionDue = snapshot.tags.has("running");
  if (snapshot.tags.has("deciding") || (actionDue && !chartOf(model).cancels(event.type, state)))
    return busyReason(state, event.type);

  const engine = engineOf(model);
  let step = engine.send(
    engine.restore({ state, actionDue, context: snapshot.context as JsonObject }),
    event as Signal,
  );
  for (let known = ruling; ; ) {
    const end = step.trace.find(({ kind }) => kind === "move" || kind === "refusal");
    if (end || !step.waitingFor?.transition) return end?.kind === "refusal" ? end.reason : undefined;
    const { actor, input } = step.waitingFor;
    const given = actor === "judge" && known ? { output: known } : undefined;
    const answer = given ?? gateOf(actor).compute?.(input);
    if (!answer) return undefined;
    if (given) known = undefined;
    step = engine.answer(step, answer);
  }
}
