// A guard may need context that only an earlier step can set. The run is then played again with that step changed.

import { isJsonObject, type Json, type JsonObject, memoized } from "@rsa/schemas";
import { equals, member, PAYLOAD } from "../../machine/guards/build.ts";
import { passing, substitute } from "../../machine/guards/needs.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { lower } from "../../machine/lower/lower.ts";
import { ANSWER_KEYS, type Chart } from "../../machine/model/chart.ts";
import type { Settable } from "../solver/guess.ts";
import { solve } from "../solver/solve.ts";
import { magnitudesIn } from "../values/domain.ts";
import { composed, writesOf } from "../writes.ts";
import { type Aim, historyOf, type Input, movesOf, play, type Trial } from "./trials.ts";

/** How many of the callers' last steps are asked to carry a patch, and how far back those may lie. */
const CARRIERS = 3;
const FARTHEST = 64;
/** Only one step can set a variable, an answer or a result, so it is looked for further. */
const FARTHEST_OWNER = 512;
/** How many steps may be changed to reach a sum. */
const MOST_ADDENDS = 16;

/** The context keys whose values a run can choose. */
export const settableIn = memoized((chart: Chart): Settable => {
  const { states, variables = {}, closedContext, contextKeys } = chart.model;
  const assigns = chart.assignments();
  const chosen = new Set([
    ...Object.keys(variables).filter((name) => chart.takesInput(name)),
    ...assigns.flatMap(([name, { ast }]) =>
      pathsRead(ast).some(([root, key = ""]) => root !== "context" || !chart.variable(key)) ? name : [],
    ),
    ...states.flatMap(({ action, call }) => (action ?? call)?.recordAs ?? []),
    ...(chart.guardsAnswers ? ANSWER_KEYS : []),
  ]);
  // A caller cannot influence variables that are computed only from each other, so their values are not searched for.
  for (const key of chosen)
    for (const [name, { ast }] of assigns) if (pathsRead(ast).some(([, read]) => read === key)) chosen.add(name);
  const { reservedKeys } = lower(chart.model).rules;
  return (key) => chosen.has(key) || (!reservedKeys.includes(key) && (!closedContext || contextKeys.includes(key)));
});

export const isAnswerKey = (chart: Chart, key: string): boolean => chart.guardsAnswers && ANSWER_KEYS.includes(key);

const isCallers = (input: Input): input is Extract<Input, { signal: object }> =>
  "signal" in input && !input.signal.type.startsWith("#");

function carrying({ model }: Chart, { input }: Trial, patch: JsonObject): Input | undefined {
  if ("start" in input) return { start: { ...input.start, ...patch } };
  if (!isCallers(input)) return undefined;
  const { payload = {} } = input.signal;
  const contextUpdates = { ...(isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {}), ...patch };
  return {
    signal: { ...input.signal, payload: { ...payload, ...(model.closedContext ? patch : { contextUpdates }) } },
  };
}

/** The input with which this step gives one of the skill's own keys a value, if it is a step that sets the key. */
function owning(chart: Chart, run: Trial, key: string, value: Json): Input | undefined {
  const { input, before, aims } = run;
  if ("start" in input || !before) return chart.takesInput(key) ? carrying(chart, run, { [key]: value }) : undefined;
  const { position } = before.step;
  if ("outcome" in input) {
    const result = chart.workOf(position.state)?.recordAs === key ? value : resultGiving(chart, run, key, value);
    return result === undefined ? undefined : { ...input, result };
  }
  if (!isCallers(input)) return undefined;
  const { signal } = input;
  if (isAnswerKey(chart, key)) {
    const isAnswer = chart.gateState(position.state) && typeof value === "string";
    return isAnswer ? { signal: { ...signal, answer: { ...signal.answer, [key]: value } } } : undefined;
  }
  const [move] = movesOf(run);
  const { values, needs: fitting } = composed(chart, move ? writesOf(chart, move) : []);
  const assigned = values.get(key);
  if (!assigned) return undefined;
  // Keep the step's values for the other variables, because a later guard may depend on them.
  const kept = [...values].flatMap(([name, node]) =>
    name !== key && chart.variable(name) ? passing(equals(node, run.step.position.context[name] as Json)) : [],
  );
  const needs = [...(aims[0]?.choice.needs ?? []), passing(equals(assigned, value)), ...fitting];
  const solved = (all: typeof needs): JsonObject | undefined =>
    solve({ machine: lower(chart.model), position, signal: signal.type, needs: all }, () => false)?.payload;
  const payload = (kept.length > 0 ? solved([...needs, ...kept]) : undefined) ?? solved(needs);
  return payload && { signal: { ...signal, payload: { ...signal.payload, ...payload } } };
}

/** A result with which the action or the call that this step ends assigns a value to a variable. */
function resultGiving(chart: Chart, run: Trial, key: string, value: Json): Json | undefined {
  const [move] = movesOf(run);
  const position = run.before?.step.position;
  if (!move || !position) return undefined;
  const { values, needs: fitting } = composed(chart, writesOf(chart, move));
  const assigned = values.get(key);
  const { action, call } = chart.state(position.state);
  const recordAs = (action ?? call)?.recordAs ?? "";
  const sent = run.trace.find((entry) => entry.kind === "signal")?.signal.payload?.runtime_result;
  const result = action ? sent : run.recorded?.[recordAs];
  if (!assigned || result === undefined) return undefined;
  const bindings = new Map([[`context.${recordAs}`, member(PAYLOAD, "runtime_result")]]);
  const needs = [passing(equals(assigned, value)), ...fitting].map(({ node, want }) => ({
    node: substitute(node, bindings),
    want,
  }));
  // A command's output is a text, which the solver has to know.
  const plain = action?.task.kind === "command" && isJsonObject(result) ? { output: "", ...result } : result;
  const problem = {
    machine: lower(chart.model),
    position,
    signal: move.signal,
    needs,
    fixedPayload: { runtime_result: plain },
  };
  const texts = [String(value), JSON.stringify(value)];
  const guesses = isJsonObject(plain)
    ? texts.map((output) => ({ ...problem, fixedPayload: { runtime_result: { ...plain, output } } }))
    : [];
  for (const one of [...(action?.task.kind === "command" ? guesses : []), problem]) {
    const solved = solve(one, () => false)?.payload.runtime_result;
    if (solved !== undefined) return solved;
  }
  return undefined;
}

/** Yields the run with one step changed, trying the latest step first. The final step is given these aims. */
function* replays(
  chart: Chart,
  run: Trial,
  aims: Aim[],
  farthest: number,
  change: (step: Trial) => Input | undefined,
): Generator<Trial> {
  const again = (before: Trial | undefined, original: Trial, input = original.input): Trial | undefined =>
    play(chart.model, before, input, original === run ? aims : original.aims);
  const later: Trial[] = [];
  let carriers = 0;
  for (let at: Trial | undefined = run; at && carriers < CARRIERS && later.length < farthest; at = at.before) {
    const input = change(at);
    if (input) {
      carriers++;
      const replayed = later.reduceRight((before, next) => before && again(before, next), again(at.before, at, input));
      if (replayed) yield replayed;
    }
    later.push(at);
  }
}

/** A sum that no one step can bring to a value may get there by several, each of which adds as much as it may. */
function summed(chart: Chart, original: Trial, aims: Aim[], key: string, value: number): Trial | undefined {
  const sumAt = (run: Trial): number => run.step.position.context[key] as number;
  const adds = (step: Trial): boolean => !!step.before && sumAt(step) !== sumAt(step.before);
  const addends = historyOf(original).filter(adds).slice(-MOST_ADDENDS);
  let run = original;
  for (const { depth } of addends.length > 1 ? addends.reverse() : []) {
    const missing = value - sumAt(run);
    const further = (step: Trial): Input | undefined => {
      // The most that a step may add is likely to be a number in its guard or its contract.
      const limits = (step.aims[0]?.choice.needs ?? []).flatMap(({ node }) => magnitudesIn(node));
      const shares = limits.flatMap((limit) => [limit, limit - 1]).sort((a, b) => b - a);
      const sums = shares.map((share) => sumAt(step.before as Trial) + Math.sign(missing) * share);
      const short = sums.filter((sum) => (sum - sumAt(step)) / missing > 0 && (sum - sumAt(step)) / missing < 1);
      for (const sum of [sumAt(step) + missing, ...short.slice(0, 2)]) {
        const input = owning(chart, step, key, sum);
        if (input) return input;
      }
      return undefined;
    };
    const change = (step: Trial): Input | undefined => (step.depth === depth ? further(step) : undefined);
    const next: Trial | undefined = replays(chart, run, aims, FARTHEST, change).next().value;
    if (!next) return undefined;
    if (sumAt(next) === value) return next;
    run = next;
  }
  return undefined;
}

/** The same run, played again so that it ends with this context, and its very last step has these aims. */
export function* amended(chart: Chart, original: Trial, patch: JsonObject, aims = original.aims): Generator<Trial> {
  const { reservedKeys } = lower(chart.model).rules;
  const isOwned = (key: string): boolean => reservedKeys.includes(key) || chart.variable(key) !== undefined;
  let run: Trial | undefined = original;
  for (const [key, value] of Object.entries(patch).filter(([name]) => isOwned(name))) {
    const change = (step: Trial): Input | undefined => owning(chart, step, key, value);
    if (!run) return;
    const before: Trial = run;
    run = replays(chart, before, aims, FARTHEST_OWNER, change).next().value;
    if (typeof value === "number") run ??= summed(chart, before, aims, key, value);
  }
  if (!run) return;
  const open = Object.fromEntries(Object.entries(patch).filter(([key]) => !isOwned(key)));
  if (Object.keys(open).length > 0)
    return yield* replays(chart, run, aims, FARTHEST, (step) => carrying(chart, step, open));
  const same = aims === run.aims ? run : play(chart.model, run.before, run.input, aims);
  if (same) yield same;
}
