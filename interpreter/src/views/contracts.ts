import {
  type Chart,
  chartOf,
  contextKeysRead,
  describeFileRule,
  describeList,
  type describePattern,
  describeRule,
  describeSender,
  fieldsStored,
  pathOf,
  payloadFields,
  withoutEvent,
} from "@rsa/compiler/machine";
import {
  describeThreshold,
  type Expression,
  type FieldRule,
  type JsonType,
  type Model,
  type Node,
  needsSensors,
  type StatePath,
  type Transition,
} from "@rsa/schemas";
import { listIn, type Project } from "../workspace/project.ts";

/** A payload field that a transition asks for. */
export interface WantedField {
  name: string;
  type?: JsonType;
  required: boolean;
  /** The value or values that pass, where the skill tells. */
  hint?: string;
  rule?: FieldRule;
}

const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, " ");

const declared = (rules: Record<string, FieldRule> = {}): WantedField[] =>
  Object.entries(rules).map(([name, rule]) => {
    const hint = (rule.const === undefined ? rule.enum : [rule.const])?.map((value) => JSON.stringify(value)).join("|");
    return { name, type: rule.type, required: rule.required, hint, rule };
  });

const expressionsOf = ({ guard, judgment }: Transition): Expression[] =>
  [guard, judgment?.ask.script].flatMap((expression) => expression ?? []);

export function contextKeysOf(transition: Transition): string[] {
  const { judgment } = transition;
  const paths = [...(judgment?.requiredContextPaths ?? []), ...(judgment?.ask.contextPaths ?? [])];
  return [...expressionsOf(transition).flatMap(contextKeysRead), ...paths.map((path) => path.split(".")[0] as string)];
}

/** Fields that no guard's text shows: a contract's, and those that reach a guard or a judge through the context. */
function statedFields(model: Model, transition: Transition): WantedField[] {
  const { contract, judgment } = transition;
  const read = contextKeysOf(transition);
  const settable = (key: string): boolean =>
    model.contextKeys.includes(key) && !chartOf(model).ownedKeys().includes(key);
  const stored = (transition.assign ?? []).flatMap(([, value]) =>
    payloadFields(value).map(({ path }) => path[0] as string),
  );
  const others = [...read.filter(settable), ...(judgment?.ask.payloadPaths ?? []), ...stored].map((name) => ({
    name,
    required: false,
  }));
  return distinct([
    ...declared(contract?.fields),
    ...declared(judgment?.requiredPayload),
    ...declared(fieldsStored(model, transition)),
    ...others,
  ]);
}

const distinct = (fields: WantedField[]): WantedField[] =>
  fields.filter((field, index) => fields.findIndex(({ name }) => name === field.name) === index);

/** Every top-level field that a signal's transitions read, for asking a person. */
export function wantedFields(model: Model, transitions: Transition[]): WantedField[] {
  const fields = transitions.flatMap((transition) => {
    const read = expressionsOf(transition)
      .flatMap(payloadFields)
      .map(({ path: [name = "", ...rest], type, required, hint }) =>
        rest.length === 0 ? { name, type, required, hint } : { name, required },
      );
    return [...declared(transition.contract?.fields), ...read, ...statedFields(model, transition)];
  });
  return distinct(
    fields.map((field) =>
      field.name.includes(".")
        ? { name: field.name.split(".")[0] as string, type: "object", required: field.required }
        : field,
    ),
  );
}

function describeField({ name, type, required, hint, rule }: WantedField): string {
  const shape = rule ? describeRule(rule, "notes") : (hint ?? type);
  return `${name}${required ? "" : "?"}${shape === undefined ? "" : `: ${shape}`}`;
}

/** The fields of a guard that asks only for fixed values, which the payload's shape then says in full. */
function fixedFields(node: Node): WantedField[] | undefined {
  if (node.kind === "logical" && node.operator === "&&") {
    const [left, right] = [fixedFields(node.left), fixedFields(node.right)];
    if (!left || !right) return undefined;
    return distinct([...left, ...right]).length === left.length + right.length ? [...left, ...right] : undefined;
  }
  if (node.kind !== "binary" || !/^===?$/.test(node.operator) || node.right.kind !== "literal") return undefined;
  const [root, name = "", ...deeper] = withoutEvent(pathOf(node.left) ?? []);
  if (root !== "payload" || !/^\w+$/.test(name) || name === "signal" || deeper.length > 0) return undefined;
  return [{ name, required: true, hint: JSON.stringify(node.right.value) }];
}

/** Names a project's list, and spells it out only if it is short. A refusal names the files at fault. */
const patternsFor =
  (project?: Project): typeof describePattern =>
  (pattern) =>
    describeList(pattern, "use" in pattern ? listIn(project, "paths", pattern) : undefined);

/** Its payload, and the rest. */
function describeTransition(
  chart: Chart,
  leaf: StatePath,
  transition: Transition,
  show: typeof describePattern,
): [string, string] {
  const { target, sender, guard, files = [], guardModule, judgment, contract, effect, description } = transition;
  const fixed = guard && fixedFields(guard.ast);
  const fields = distinct([...(fixed ?? []), ...statedFields(chart.model, transition)]).map(describeField);
  const targets = new Set([...(judgment?.routes.map(([, to]) => to) ?? []), ...(target === undefined ? [] : [target])]);
  const questions = judgment?.ask.questions.map(({ criterion }) => oneLine(criterion)) ?? [];
  const script = judgment?.ask.script && oneLine(judgment.ask.script.source);
  const isScripted = script !== undefined && questions.includes(script);
  // Where a contract states the payload, a stand-in script says nothing more that the sender needs.
  const standIn = script && !contract ? ` (without a judge: ${script})` : "";
  const conditions = [
    guard && !fixed && oneLine(guard.source),
    sender && `${describeSender(sender)}${sender.optional ? " (where the host names subagents)" : ""}`,
    ...files.map((rule) => describeFileRule(rule, show)),
    guardModule && `${guardModule} passes${transition.guardMessage ? ` (${oneLine(transition.guardMessage)})` : ""}`,
    judgment &&
      (isScripted
        ? script
        : `${judgment.ask.diff ? "the diff is " : ""}judged "${questions.join('", "')}" at ${describeThreshold(judgment.ask)}${standIn}`),
    effect && needsSensors(effect) && `the effect ${effect.kind} is allowed`,
  ].filter(Boolean);
  const notes = [description, ...(contract?.notes ?? [])].flatMap((note) => (note ? oneLine(note) : []));
  const rest = [
    `→ ${[...targets].join(" | ")}`,
    conditions.length > 0 && `if ${conditions.join(" and ")}`,
    judgment?.fallbackTarget !== undefined && `else ${judgment.fallbackTarget}`,
    chart.requiredOrigin(transition, leaf) === "person" && "(a person only)",
    notes.length > 0 && `— ${notes.join(" ")}`,
  ];
  return [fields.length > 0 ? `{${fields.join(", ")}} ` : "", rest.filter(Boolean).join(" ")];
}

/** One line for each open signal: the payload that it needs, and where it leads. */
export function contractsOf(model: Model, leaf: StatePath, project?: Project): string[] {
  const chart = chartOf(model);
  const show = patternsFor(project);
  return chart.openSignals(leaf).map((signal) => {
    const tries = chart.transitionsOn(signal, leaf);
    const parts = tries.map((transition) => describeTransition(chart, leaf, transition, show));
    const isShared = parts.every(([payload]) => payload === parts[0]?.[0]);
    const ways = parts
      .map(([payload, rest], index) => (index > 0 && isShared ? "" : payload) + rest)
      .join("; otherwise ");
    const slots = (model.evidence ?? []).filter((slot) => slot.signal === signal);
    return `${signal} ${ways}${slots.map(({ pointer, mediaType, required }) => ` [${required ? "needs" : "takes"} evidence: ${pointer} ${mediaType}]`).join("")}`;
  });
}
