import {
  type Call,
  type FieldRule,
  isJsonObject,
  type Json,
  type JsonObject,
  LIMITS,
  type Model,
  type Node,
  type StatePath,
  type ValueRule,
} from "@rsa/schemas";
import { allOf, binary, call as builtin, literal, member, objectOf, withEach } from "../guards/build.ts";
import { evaluate } from "../guards/evaluate.ts";
import { faultsOf, obeys } from "../lower/value-rules.ts";
import { chartOf } from "../model/chart.ts";
import { suggest } from "../model/wording.ts";
import type { ActorKind, Given } from "./kind.ts";
import { OUTCOMES } from "./runtime-action.ts";

export type ChildResult = { run_id: string; state: StatePath; output: JsonObject };

/** `children` are those that were started, in the order of the items. */
export type CallResult = { outcome: (typeof OUTCOMES)[number]; children: ChildResult[]; error?: string };

export type CallRequest = Pick<Call, "skill" | "concurrency" | "succeedsIn"> & { inputs: JsonObject[] };

const TYPES = `/** One child run of \`skill\` for each of \`inputs\`, with at most \`concurrency\` unfinished at a time. */
export type CallRequest = { skill: string; inputs: Record<string, unknown>[];
  concurrency: number; succeedsIn: string[] };
export type ChildResult<Output = Record<string, unknown>> = { run_id: string; state: string; output: Output };
export type CallResult = { outcome: "success" | "failure"; children: ChildResult[]; error?: string };`;

const ITEM = ["item", "index"];

/** The list of the children's inputs, as an expression over `context`. */
export function inputsOf({ forEach, input }: Call): Node {
  const one = objectOf(input.map(([key, { ast }]) => [key, ast]));
  return forEach ? withEach(forEach.ast, "map", ITEM, one) : { kind: "array", items: [one] };
}

/** Each child's input, or why the call fails at once. */
export function evaluateInputs(call: Call, context: JsonObject): JsonObject[] | string {
  const list = call.forEach && evaluate(call.forEach, { context });
  if (list && !("value" in list && Array.isArray(list.value) && list.value.length <= LIMITS.childrenOfACall)) {
    const cause = "error" in list ? ` ${list.error}` : "";
    return `for_each, \`${call.forEach?.source.trim()}\`, gives no list of up to ${LIMITS.childrenOfACall} items.${cause}`;
  }
  const inputs = evaluate({ ast: inputsOf(call) }, { context });
  return "error" in inputs
    ? `The children's input cannot be worked out. ${inputs.error}`
    : JSON.parse(JSON.stringify(inputs.value));
}

/** What `record_as` adds to the context. */
export function recordedBy({ recordAs, forEach }: Call, { children }: CallResult): JsonObject | undefined {
  return recordAs === undefined ? undefined : { [recordAs]: forEach ? children : (children[0] ?? null) };
}

/** True where the call starts at least this many children, and none rejects its input. */
export function startsChildren({ forEach, input }: Call, child: Model, least: number): Node {
  const fits = input.flatMap(([key, { ast }]) => {
    const rule = chartOf(child).variable(key);
    const optional: FieldRule | undefined = rule && { ...rule, required: rule.initial === undefined };
    return optional ? obeys(ast, optional) : [];
  });
  if (!forEach) return allOf(fits);
  const list = forEach.ast;
  return allOf([
    builtin("Array.isArray", list),
    binary(member(list, "length"), ">=", literal(least)),
    withEach(list, "every", ITEM, allOf(fits)),
  ]);
}

/** The rule for what `record_as` holds of one child. */
export function resultRule(child: Model, states: StatePath[]): ValueRule {
  const outputs = Object.entries(child.variables ?? {}).filter(([, { output }]) => output);
  const fields = Object.fromEntries(outputs.map(([name, rule]) => [name, { ...rule, required: true }]));
  return {
    type: "object",
    fields: {
      run_id: { type: "string", required: true },
      state: { type: "string", required: true, enum: states },
      output: { type: "object", required: true, fields },
    },
  };
}

type End = { state: StatePath; output?: JsonObject };

/** An output that the test does not give is as the child started with it. */
function childResultOf(child: Model, { state, output = {} }: End, input: JsonObject, index: number): ChildResult {
  const leaves = chartOf(child).leaves.map(({ path }) => path);
  if (!leaves.includes(state)) throw new Error(`${child.name} has no leaf ${state}. ${suggest(state, leaves)}`);
  const rules = new Map(Object.entries(child.variables ?? {}).filter(([, rule]) => rule.output));
  for (const [name, value] of Object.entries(output)) {
    const rule = rules.get(name);
    const [fault] = rule ? faultsOf(`output.${name}`, value, rule) : [`${child.name} has no output ${name}.`];
    if (fault !== undefined) throw new Error(fault);
  }
  const start = Object.fromEntries([...rules].map(([name, { initial = null }]) => [name, input[name] ?? initial]));
  return { run_id: `child-${index + 1}`, state, output: { ...start, ...output } };
}

function endsOf(value: Json, { inputs, succeedsIn }: CallRequest, child: Model): End[] | undefined {
  if (isJsonObject(value)) return value.ends as End[] | undefined;
  const [success] = succeedsIn;
  if (value === "success") return success === undefined ? undefined : inputs.map(() => ({ state: success }));
  if (value !== "failure") return undefined;
  const chart = chartOf(child);
  const failure = chart.leaves.find(({ path }) => chart.isFinished(path) && !succeedsIn.includes(path));
  // A child that cannot fail can still be archived.
  return [{ state: failure?.path ?? chart.entryLeaf(child.initial) }];
}

/** A test says where the children end, and the call's `succeeds_in` makes the outcome of that. */
const givenChildren: Given<CallRequest, CallResult, CallResult> = {
  key: "children",
  forms: () => ["success", "failure", "{ends: [{state: DONE, output: {…}}]}"],
  read(value, request, { model }) {
    const { skill, inputs, succeedsIn } = request;
    const child = model.children?.[skill] as Model;
    const ends = endsOf(value, request, child);
    if (!ends) return undefined;
    const children = ends.map((end, index) => childResultOf(child, end, inputs[index] ?? {}, index));
    const failed = children.find(({ state }) => !succeedsIn.includes(state));
    if (failed ? ends.length > inputs.length : ends.length !== inputs.length)
      throw new Error(`It gives the ends of ${ends.length} children, and the call starts ${inputs.length}.`);
    const error = failed && `The child ${failed.run_id} of ${child.name} ended in ${failed.state}.`;
    return { output: error ? { outcome: "failure", children, error } : { outcome: "success", children } };
  },
  write: ({ outcome, children }, inFull) =>
    inFull ? { ends: children.map(({ state, output }) => ({ state, output })) } : outcome,
};

/** A leaf's `call`. It is owed work, but the run rests meanwhile and takes its other signals. */
export const call: ActorKind<CallRequest, CallResult> = {
  types: { input: "CallRequest", output: "CallResult", declarations: [TYPES] },
  given: givenChildren,
  outputs: () => OUTCOMES.map((outcome) => ({ outcome, children: [] })),
  offer: ({ skill }) => ({
    title: "How do the children end?",
    subjects: [skill],
    outcomes: OUTCOMES.map((outcome) => ({
      label: outcome === "success" ? "All succeed" : "One fails",
      answer: { output: { outcome, children: [] } },
    })),
  }),
};
