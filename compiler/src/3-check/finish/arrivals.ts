// Shows that every run which arrives at a vertex meets one of some conditions, whatever it was sent on the way.

import type { Node, ValueRule } from "@rsa/schemas";
import { resultRule } from "../../machine/actors/call.ts";
import { allOf, CONTEXT, literal, member, objectOf } from "../../machine/guards/build.ts";
import { failing, type Need, passing } from "../../machine/guards/needs.ts";
import { pathOf } from "../../machine/guards/walk.ts";
import { lower } from "../../machine/lower/lower.ts";
import { obeys } from "../../machine/lower/value-rules.ts";
import { ANSWER_KEYS, type Chart, isPass } from "../../machine/model/chart.ts";
import { isTime, keysOfDeadlines } from "../deadlines.ts";
import { contextKeysIn, textOf } from "../logic/conditions.ts";
import { isKnown, type Values } from "../values/domain.ts";
import type { Effects } from "../values/effects.ts";
import type { ValuedVertex } from "../values/unfold.ts";
import { openingWrites } from "../writes.ts";
import { bound, type Condition, enter, isUnknown, passageOf, simplified, unknown } from "./conditions.ts";
import { needsToMove } from "./fits.ts";
import type { Leg, Way } from "./ways.ts";

/** How often the conditions may be rewritten by assignments along one path. */
const MOST_REWRITES = 4;

/** Whether every context with these values, that meets `given`, meets one of the conditions. */
export function covers({ valuations }: Effects, conditions: Condition[], values: Values, given: Need[] = []): boolean {
  const names = [...conditions.flat(), ...given].flatMap(({ node }) => valuations.readsOf(node).names);
  return valuations.cases(values, names).every((one) => !valuations.admit(given, "", one, conditions));
}

/** Whether a leg can change a context key. */
export function changes(chart: Chart, leg: Leg, key: string): boolean {
  const isWritten = [...leg.writes, ...leg.memory.writes].some(({ values }) => values.some(([name]) => name === key));
  return isWritten || recordedBy(chart, leg) === key || setFromOutside(chart, leg, key) !== undefined;
}

const recordedBy = (chart: Chart, { leaf, first: { cause } }: Leg): string | undefined =>
  cause?.outcome && !cause.isKept ? chart.workOf(leaf)?.recordAs : undefined;

/** When a caller, a guard module or a judgment can set a key on this leg: before its guard, or only with its move. */
function setFromOutside(chart: Chart, { first, last }: Leg, key: string): "early" | "late" | undefined {
  const { transition } = last.move ?? last.undone ?? {};
  if (!transition || chart.variable(key) || key.startsWith("$pending")) return undefined;
  if (transition.judgment?.recordAs === key) return "late";
  const isCallers = (first.cause?.by ?? "caller") === "caller";
  const { contextKeys, closedContext } = chart.model;
  if (
    isCallers
      ? contextKeys.includes(key) || ANSWER_KEYS.includes(key)
      : contextKeys.includes(key) && ["signal", "runtime_result"].includes(key)
  )
    return "early";
  const isOpen = isCallers && !closedContext && !lower(chart.model).rules.reservedKeys.includes(key);
  return isOpen || transition.guardModule !== undefined ? "late" : undefined;
}

/** A rule that every result of the leaf's action or call obeys, when it ends so. */
function ruleOfResult(chart: Chart, { leaf, first: { cause } }: Leg): ValueRule | undefined {
  const { action, call } = chart.state(leaf);
  const outcome = cause?.outcome;
  if (call) {
    const one = resultRule(chart.childOf(call), call.succeedsIn);
    return outcome !== "success" ? undefined : call.forEach ? { type: "array", items: one } : one;
  }
  if (!action || !outcome) return undefined;
  const { task } = action;
  const fields: ValueRule["fields"] = { outcome: { type: "string", const: outcome, required: true } };
  if (task.kind === "function" && task.returns && outcome === "success")
    fields.value = { ...task.returns, required: true };
  if (task.kind === "command" && outcome === "success") {
    const { expectExit } = task;
    const codes = expectExit === "nonzero" ? { min: 1 } : { enum: expectExit === "zero" ? [0] : expectExit };
    fields.exit_code = { type: "number", integer: true, ...codes, required: true };
    fields.output = { type: "string", required: true };
  }
  return { type: "object", fields };
}

/** The same for what a passed judgment records. */
function ruleOfVerdict({ last: { move } }: Leg): ValueRule | undefined {
  const { branch, transition } = move ?? {};
  const verdict = branch?.label ?? (transition?.judgment?.ask.type === "predicate" ? true : undefined);
  if (!branch || !isPass(branch) || verdict === undefined) return undefined;
  const type = verdict === true ? "boolean" : "string";
  return { type: "object", fields: { verdict: { type, const: verdict, required: true } } };
}

export class Arrivals {
  readonly #chart: Chart;
  readonly #effects: Effects;
  readonly #ways: Map<ValuedVertex, Way[]>;
  /** How many more ways may be looked at, so that many failed proofs do not take quadratic time. */
  #effort: number;

  constructor(chart: Chart, effects: Effects, ways: Map<ValuedVertex, Way[]>) {
    this.#chart = chart;
    this.#effects = effects;
    this.#ways = ways;
    this.#effort = 20_000 + 8 * ways.size;
  }

  /** Works backwards from the vertex, until each way to it settles the conditions. */
  alwaysMeet(target: ValuedVertex, wanted: Condition[]): boolean {
    const [start] = this.#ways.keys();
    const claimOf = (conditions: Condition[], rewrites: number) => ({
      conditions,
      rewrites,
      text: conditions.map((one) => one.map(textOf).join()).join(";"),
      keys: [...new Set(contextKeysIn(conditions.flat()))],
    });
    const seen = new Map<ValuedVertex, Set<string>>();
    const agenda = [[target, claimOf(wanted, 0)] as const];
    for (const [vertex, claim] of agenda) {
      const texts = seen.get(vertex) ?? new Set();
      if (texts.has(claim.text)) continue;
      seen.set(vertex, texts.add(claim.text));
      if (vertex === start && !this.#holdAtStart(claim.conditions, claim.keys)) return false;
      for (const way of this.#ways.get(vertex) ?? []) {
        if (--this.#effort < 0) return false;
        const { leg, from } = way;
        const isChanged = claim.keys.some((key) => changes(this.#chart, leg, key));
        const checks = [leg.first, leg.last].flatMap(({ condition }) => condition?.checks ?? []);
        const read = [...contextKeysIn(checks), ...leg.timeKeys];
        if (!isChanged && ![...leg.touched, ...read].some((key) => claim.keys.includes(key))) {
          agenda.push([from, claim]);
          continue;
        }
        const { conditions, given } = this.#before(way, claim.conditions, [...claim.keys, ...read]);
        if (!given || covers(this.#effects, conditions, from.values, given)) continue;
        const known = conditions.filter((one) => !contextKeysIn(one).some(isUnknown));
        if (known.length === 0 || (isChanged && claim.rewrites >= MOST_REWRITES)) return false;
        agenda.push([from, isChanged ? claimOf(known, claim.rewrites + 1) : claim]);
      }
    }
    return true;
  }

  /** The conditions in terms of the context before a way, and what holds if it is taken. Without that, it never is. */
  #before({ leg, from }: Way, wanted: Condition[], read: string[]): { conditions: Condition[]; given?: Need[] } {
    const chart = this.#chart;
    const { first, last, signal } = leg;
    const rules = new Map<string, ValueRule>();
    const obeying = (rule: ValueRule | undefined, node = unknown()): Node => {
      if (rule) rules.set(pathOf(node)?.[1] as string, rule);
      return node;
    };
    const assigned = leg.writes.flatMap(({ values }) => values.map(([, node]) => passing(node)));
    const keys = [...new Set([...read, ...contextKeysIn(assigned)])];
    const verdictKey = last.move?.transition?.judgment?.recordAs;
    const outside = (when: "early" | "late"): [string, Node][] =>
      keys
        .filter((key) => setFromOutside(chart, leg, key) === when)
        .map((key) => [key, obeying(key === verdictKey ? ruleOfVerdict(leg) : undefined)]);
    const result = obeying(ruleOfResult(chart, leg));
    const fields: [string, Node][] = [["signal", literal(signal)]];
    if (first.cause?.outcome) fields.push(["runtime_result", chart.state(leg.leaf).action ? result : unknown()]);
    const recorded = recordedBy(chart, leg);
    const early = outside("early");
    const passage = passageOf(chart, leg, from.values, {
      payload: (first.cause?.by ?? "caller") === "caller" ? unknown() : objectOf(fields),
      fields,
      early,
      // A guard module, or `contextUpdates` where the payload lacks the field, can set those keys after the guard.
      late: [
        ...outside("late"),
        ...early.flatMap(([key]): [string, Node][] =>
          chart.model.closedContext && last.move?.transition?.guardModule === undefined ? [] : [[key, unknown()]],
        ),
      ],
      recorded: recorded === undefined ? [] : [[recorded, result]],
    });
    const { before, atGuard, after, times } = passage;
    const fitting = needsToMove(passage, (key) => chart.variable(key) ?? rules.get(key));
    const given = simplified([
      ...leg.memory.needs.map(before),
      ...(first === last ? [] : (first.condition?.checks ?? []).map(first.cause?.outcome ? before : atGuard)),
      ...(last.condition?.checks ?? []).map(atGuard),
      ...(last.undone ? [failing(allOf(fitting.map(({ node }) => node)))] : times.map(isTime)),
      ...[...rules].map(([key, rule]) => passing(obeys(member(CONTEXT, key), rule))),
    ]);
    return { conditions: wanted.map((one) => simplified(one.map(after))).filter((one) => one !== undefined), given };
  }

  #holdAtStart(wanted: Condition[], keys: string[]): boolean {
    const chart = this.#chart;
    const entered = chart.firstStates();
    const assigned = openingWrites(chart).flatMap(({ values }) => values.map(([, node]) => passing(node)));
    const { defaults } = lower(chart.model).rules;
    const read = [...keys, ...contextKeysIn(assigned), ...keysOfDeadlines(entered)];
    const context = new Map(
      read.flatMap((key): [string, Node][] => {
        if (isUnknown(key)) return [];
        const remembered = key.startsWith("$pending") ? this.#effects.opening.get(key) : undefined;
        if (isKnown(remembered)) return [[`context.${key}`, literal(remembered)]];
        return chart.takesInput(key)
          ? []
          : [[`context.${key}`, literal(Object.hasOwn(defaults, key) ? defaults[key] : undefined)]];
      }),
    );
    // No run starts unless its first deadlines have their times.
    const { times } = enter(context, entered);
    const conditions = wanted.map((one) =>
      simplified(one.map(({ node, want }) => ({ node: bound(node, context), want }))),
    );
    return covers(
      this.#effects,
      conditions.filter((one) => one !== undefined),
      new Map(),
      times.map(isTime),
    );
  }
}
