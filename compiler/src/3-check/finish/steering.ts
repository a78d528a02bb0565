// When a run is sure to be able to take a leg. The solver only suggests a payload or a result. What follows from
// sending it is then worked out exactly, so a poor suggestion can lose a proof, and never give a false one.

import { getOrMake, isJsonObject, type Json, type JsonObject, type Node, type Ruling } from "@rsa/schemas";
import { resultRule, startsChildren } from "../../machine/actors/call.ts";
import { type ActionResult, assumedResult, successOf } from "../../machine/actors/runtime-action.ts";
import {
  allOf,
  binary,
  call as builtin,
  CONTEXT,
  literal,
  member,
  objectOf,
  PAYLOAD,
} from "../../machine/guards/build.ts";
import { failing, type Need, passing } from "../../machine/guards/needs.ts";
import { isScripted } from "../../machine/guards/script.ts";
import { pathOf, pathsRead, withoutEvent } from "../../machine/guards/walk.ts";
import { preconditionsOf } from "../../machine/lower/conditions.ts";
import { lower } from "../../machine/lower/lower.ts";
import { faultsOf, obeys } from "../../machine/lower/value-rules.ts";
import { ANSWER_KEYS, type Chart } from "../../machine/model/chart.ts";
import type { Choice, Choices } from "../choices.ts";
import { contextKeysIn, partsOf, textOf } from "../logic/conditions.ts";
import { solve } from "../solver/solve.ts";
import { suggestedBy } from "../solver/values.ts";
import { keyOf, only, type Values } from "../values/domain.ts";
import { exampleInput } from "../witness/examples.ts";
import { failuresOf, withDetails } from "../witness/results.ts";
import { type Condition, type Given, passageOf, simplified, unknown } from "./conditions.ts";
import { needsToMove, ruleOf } from "./fits.ts";
import type { Leg } from "./ways.ts";

/** One way for a leg to come about: what it needs of the context before it, and of what its guard sees. */
interface Option {
  before: Need[];
  needs: Need[];
  choice?: Choice;
}

/** The needs of an option, and of what comes after it, once the leg is given this. */
type Demands = (given: Given) => Need[];

const REFLEXIVE = ["===", "==", "<=", ">="];

const readsPayload = ({ node }: Need): boolean => pathsRead(node).some(([root]) => root !== "context");
const nodesIn = (values: JsonObject): [string, Node][] =>
  Object.entries(values).map(([key, value]) => [key, literal(value)]);

export class Steering {
  readonly #chart: Chart;
  readonly #choices: Choices;
  readonly #known = new Map<Leg, Map<string, Condition[]>>();
  #sample?: JsonObject;

  constructor(chart: Chart, choices: Choices) {
    this.#chart = chart;
    this.#choices = choices;
  }

  /** In a context that meets any of these conditions, a run can take the leg so that `wanted` holds afterwards. */
  conditionsFor(leg: Leg, all: Values, wanted: Condition): Condition[] {
    const names = [...new Set([...leg.touched, ...contextKeysIn(wanted)])].filter((name) => all.has(name));
    const key = names.join() + keyOf(names, all) + wanted.map(textOf).join();
    const known = getOrMake(this.#known, leg, () => new Map());
    return getOrMake(known, key, () => this.#conditionsFor(leg, only(names, all), wanted));
  }

  #conditionsFor(leg: Leg, values: Values, wanted: Condition): Condition[] {
    const chart = this.#chart;
    const conditions: Condition[] = [];
    const isCopied = chart.model.contextKeys.length > 0 && leg.writes.length > 0;
    for (const option of this.#optionsOf(leg, isCopied || wanted.length > 0 || leg.timeKeys.length > 0)) {
      const demands: Demands = (given) => {
        const passage = passageOf(chart, leg, values, given);
        const { before, atGuard, after, stored } = passage;
        const fitting = needsToMove(passage, (key) => chart.variable(key));
        return [
          ...[...option.before, ...leg.memory.needs].map(before),
          ...option.needs.map(atGuard),
          ...(leg.last.undone ? [failing(allOf(stored.map(([node, rule]) => obeys(node, rule))))] : fitting),
          ...wanted.map(after),
        ];
      };
      const withVerdict: Demands = (given) =>
        demands({ ...given, late: [...verdictOf(option), ...(given.late ?? [])] });
      for (const given of this.#suggestions(leg, option, wanted, withVerdict)) {
        const condition = simplified(
          withVerdict(given)
            .flatMap(partsOf)
            .filter((need) => !isReflexive(chart, need)),
        );
        if (condition?.length === 0) return [[]];
        if (condition) conditions.push(condition);
      }
    }
    return conditions;
  }

  /** `dependsOnMore` says that the payload may also decide what context the leg leaves. */
  #optionsOf(leg: Leg, dependsOnMore: boolean): Option[] {
    const { leaf, signal, first, last } = leg;
    if (!first.cause || !last.cause) return [];
    if (first.cause.by === "resume") return [{ before: [], needs: [] }];
    const choices = this.#choices;
    const move = last.move ?? last.undone;
    const all = choices.of(leaf, signal);
    const { by, aim } = last.cause;
    // A signal whose checks pass is refused by a judgment, or else because another sender must send it.
    const isRefusal = (choice: Choice): boolean =>
      by === "gate" ? !!choice.transition && !choice.branch : choice.transition === aim;
    const open = (move ? choices.leadingTo(move) : all.filter(isRefusal)).filter(
      (choice) => !choices.isRefuted(choice),
    );
    return this.#endings(leg).flatMap((before) =>
      open.map((choice): Option => {
        const { transition } = choice;
        const late =
          transition?.guardModule === undefined ? [] : preconditionsOf(transition).map(({ ast }) => passing(ast));
        const needs = [...choice.needs, ...late, ...choices.farRivals(leaf, choice)];
        const isPayloads = needs.every(({ node }) =>
          pathsRead(node).every((path) => withoutEvent(path)[0] === "payload"),
        );
        const isIsolated =
          first.cause?.by === "caller" &&
          isPayloads &&
          !leg.writes.some(({ values }) => values.some(([, node]) => readsPayload(passing(node))));
        // A witness has shown that some payload does it, and nothing else depends on which.
        const isSettled =
          isIsolated && needs.length === choice.needs.length && choices.isConfirmed(choice) && !dependsOnMore;
        return { before, needs: isSettled ? [] : needs, choice };
      }),
    );
  }

  /** The conditions under which the action or the call can end as the leg has it. */
  #endings({ leaf, first: { cause, condition } }: Leg): Need[][] {
    if (!cause?.outcome || cause.isKept) return [[]];
    const { call } = this.#chart.state(leaf);
    if (!call) return [condition?.checks ?? []];
    const list = call.forEach?.ast;
    const isEmpty = list
      ? allOf([builtin("Array.isArray", list), binary(member(list, "length"), "===", literal(0))])
      : literal(false);
    if (cause.outcome === "failure") return [[failing(isEmpty)]];
    const starts = passing(startsChildren(call, this.#chart.childOf(call), 0));
    return [[passing(isEmpty)], ...(this.#choices.successesOf(call).length > 0 ? [[starts]] : [])];
  }

  *#suggestions(leg: Leg, option: Option, wanted: Condition, demands: Demands): Generator<Given> {
    const { by, outcome } = leg.first.cause ?? {};
    if (outcome) return yield* this.#results(leg, outcome, demands);
    const plain = this.#sending(leg, []);
    const assigned = leg.writes.flatMap(({ values }) => values.map(([, node]) => passing(node)));
    const later = [...wanted, ...leg.timeKeys.map((key) => passing(member(CONTEXT, key)))];
    const read = [...option.needs, ...later, ...assigned];
    if (by === "caller") yield* this.#payloads(leg, read, new Set(contextKeysIn(later)), demands);
    yield plain;
  }

  /** What a leg is given by a signal with these fields, and with this answer to a human gate. */
  #sending({ signal }: Leg, sent: [string, Node][], updates: JsonObject = {}, answer: [string, Node][] = []): Given {
    const fields = [...new Map([...sent, ["signal", literal(signal)]])];
    const early = [...fields.filter(([key]) => this.#chart.model.contextKeys.includes(key)), ...answer];
    return { payload: objectOf(fields), fields, early, late: nodesIn(updates) };
  }

  *#payloads(leg: Leg, read: Need[], wantedKeys: Set<string>, demands: Demands): Generator<Given> {
    const chart = this.#chart;
    const { contextKeys, closedContext } = chart.model;
    const { reservedKeys, task } = lower(chart.model).rules;
    const keys = [...new Set(contextKeysIn(read))].filter((key) => key !== task && key !== "");
    const answers = keys.filter((key) => ANSWER_KEYS.includes(key) && chart.gateState(leg.leaf));
    const isOpen = (key: string): boolean =>
      !reservedKeys.includes(key) && !chart.variable(key) && !key.startsWith("$pending");
    const carried = keys.filter((key) => contextKeys.includes(key) && isOpen(key));
    const updated = closedContext
      ? []
      : keys.filter((key) => wantedKeys.has(key) && isOpen(key) && !carried.includes(key));
    // The solver is asked for the answer as if it were a part of the payload.
    const early = [
      ...carried.map((key): [string, Node] => [key, member(PAYLOAD, key)]),
      ...answers.map((key): [string, Node] => [key, member(member(PAYLOAD, "$answer"), key)]),
    ];
    const late = updated.map((key): [string, Node] => [key, member(member(PAYLOAD, "contextUpdates"), key)]);
    const areSent = [...early, ...late].map(([, node]) => passing(binary(node, "!==", literal(undefined))));
    const asked = demands({ payload: PAYLOAD, early, late }).flatMap(partsOf).filter(readsPayload);
    if (asked.length === 0) return;

    const givenBy = ({ $answer, ...payload }: JsonObject, echoes: [string, Node][] = []): Given[] => {
      const updates = isJsonObject(payload.contextUpdates) ? payload.contextUpdates : {};
      const answer = Object.entries(isJsonObject($answer) ? $answer : {}).filter(
        ([key, value]) => answers.includes(key) && typeof value === "string",
      );
      const setsTask = task !== undefined && (Object.hasOwn(updates, task) || Object.hasOwn(payload, task));
      return setsTask
        ? []
        : [this.#sending(leg, [...nodesIn(payload), ...echoes], updates, nodesIn(Object.fromEntries(answer)))];
    };
    const first = this.#solve(leg, [...asked, ...areSent]) ?? this.#solve(leg, asked);
    if (!first) return;
    yield* givenBy(first);
    const mixed = asked.filter((need) => contextKeysIn([need]).length > 0);
    if (mixed.length === 0) return;
    const echoes = mixed.flatMap((need) => echoIn(chart, need));
    if (echoes.length > 0) yield* givenBy(first, echoes);
    // Another payload may serve where the first does not, as when a field must differ from a variable.
    const { atGuard } = passageOf(chart, leg, new Map(), this.#sending(leg, nodesIn(first)));
    const comparisons = mixed.filter(({ node }) => node.kind !== "builtin");
    for (const { node, want } of comparisons.slice(0, 2).map(atGuard)) {
      const second = this.#solve(leg, [...asked, ...areSent, want === "truthy" ? failing(node) : passing(node)]);
      if (second) yield* givenBy(second);
    }
  }

  /** An action or a call is taken to be able to give any result that its kind can have. */
  *#results(leg: Leg, outcome: ActionResult["outcome"], demands: Demands): Generator<Given> {
    const { action, call } = this.#chart.state(leg.leaf);
    const key = this.#chart.workOf(leg.leaf)?.recordAs;
    const giving = (result: Node, recorded?: Node): Given => ({
      ...this.#sending(leg, [["runtime_result", result]]),
      recorded: key === undefined || !recorded ? [] : [[key, recorded]],
    });
    const asked = (given: Given): Need[] =>
      demands({ ...given, payload: PAYLOAD, fields: [] })
        .flatMap(partsOf)
        .filter(readsPayload);
    if (action) {
      const { task } = action;
      const assumed = successOf(task) ? { kind: task.kind, outcome } : assumedResult(task, outcome, {});
      const plain = assumed && withDetails(task, assumed, {});
      if (!plain) return;
      yield giving(literal(plain), literal(plain));
      const field = member(PAYLOAD, "runtime_result");
      const needs = asked(giving(field, field));
      const solved = needs.length > 0 ? this.#solve(leg, needs, { runtime_result: plain }) : undefined;
      const result = solved && withDetails(task, plain, solved.runtime_result ?? null);
      if (result) yield giving(literal(result), literal(result));
    } else if (call) {
      const result = literal({ kind: "call", outcome, ...(outcome === "failure" && { error: "A child failed." }) });
      if (leg.first.cause?.isKept) return yield giving(result);
      yield giving(result, unknown(`${leg.leaf} ${outcome}`));
      const child = this.#chart.childOf(call);
      const successes = this.#choices.successesOf(call);

      const one = resultRule(child, outcome === "success" ? successes : failuresOf(call, child));
      const rule = call.forEach ? ({ type: "array", items: one, min: 1 } as const) : one;
      const field = member(PAYLOAD, "children");
      const needs = asked(giving(result, field)).filter(({ node }) =>
        pathsRead(node).some(([, name]) => name === "children"),
      );
      const children =
        needs.length > 0 ? this.#solve(leg, [passing(obeys(field, rule)), ...needs])?.children : undefined;
      if (children && faultsOf("", children, rule).length === 0) yield giving(result, literal(children));
    }
  }

  /** A payload that meets the needs in some context. */
  #solve({ leaf, signal }: Leg, needs: Need[], fixedPayload?: JsonObject): JsonObject | undefined {
    const machine = lower(this.#chart.model);
    this.#sample ??= { ...machine.rules.defaults, ...exampleInput(this.#chart.model) };
    const problem = {
      machine,
      position: { state: leaf, context: this.#sample as JsonObject },
      signal,
      needs,
      fixedPayload,
    };
    const spare = (): Json[] => suggestedBy(needs.map(({ node }) => node));
    return (solve(problem, () => false) ?? solve(problem, () => true) ?? solve(problem, () => true, spare()))?.payload;
  }
}

/** A payload field that must equal a plain value of the context can be sent as that value. */
function echoIn(chart: Chart, { node, want }: Need): [string, Node][] {
  if (want !== "truthy" || node.kind !== "binary" || !REFLEXIVE.includes(node.operator)) return [];
  return [[node.left, node.right] as const, [node.right, node.left] as const].flatMap(
    ([field, value]): [string, Node][] => {
      const [root, key, ...deeper] = pathOf(field) ?? [];
      const isField = root === "payload" && key !== undefined && key !== "contextUpdates" && deeper.length === 0;
      return isField && ruleOf(value, (name) => chart.variable(name)) ? [[key, value]] : [];
    },
  );
}

/** Whether a need compares a plain value with itself, and so is met. */
function isReflexive(chart: Chart, { node, want }: Need): boolean {
  if (want !== "truthy" || node.kind !== "binary" || !REFLEXIVE.includes(node.operator)) return false;
  const type =
    JSON.stringify(node.left) === JSON.stringify(node.right) && ruleOf(node.left, (key) => chart.variable(key))?.type;
  return type === "string" || type === "number" || type === "boolean";
}

/** What the option's judgment records. */
function verdictOf({ choice }: Option): [string, Node][] {
  const { recordAs, ask } = choice?.transition?.judgment ?? {};
  if (recordAs === undefined || !ask) return [];
  // A script's score is whatever it computes.
  if (isScripted(ask) && ask.type === "evaluation") return [[recordAs, unknown()]];
  const { verdict = null, confidence = 0, adapter = null } = choice?.ruling ?? ({} as Partial<Ruling>);
  return [[recordAs, literal({ verdict, confidence, adapter })]];
}
