import { type ContextField, isJsonObject, type Json, type JsonType, type Model, type Transition } from "@rsa/schemas";
import { resultRule } from "../machine/actors/call.ts";
import { kindOf, typesOfActor } from "../machine/actors/kinds.ts";
import { contextKeysRead, fieldsStored, payloadFields } from "../machine/guards/shape.ts";
import type { NodeConfig } from "../machine/lower/config.ts";
import { lower } from "../machine/lower/lower.ts";
import { ANSWER_KEYS, chartOf, isRuntimes } from "../machine/model/chart.ts";
import { resultTypeOf } from "./functions.ts";
import { block, docComment, memberName, quote, SOFT, union } from "./literals.ts";
import { canBeTyped, TYPE_OF, typeOfRule } from "./value-types.ts";

function typeOfValue(value: Json): string {
  if (value === null) return "unknown";
  return TYPE_OF[Array.isArray(value) ? "array" : isJsonObject(value) ? "object" : (typeof value as JsonType)];
}

function declaredType({ type = "", nullable }: ContextField, start: Json | undefined): string {
  const name = type === "integer" ? "number" : type;
  if (!Object.hasOwn(TYPE_OF, name)) return "unknown";
  return TYPE_OF[name as JsonType] + (name !== "null" && (nullable || start === null) ? " | null" : "");
}

/** Every context key that the manifest names, with its type. */
function contextTypes(model: Model): Map<string, string> {
  const types = new Map<string, string>();
  const transitions = model.states.flatMap((state) => state.transitions);
  const read = transitions.flatMap(({ guard }) => (guard ? contextKeysRead(guard) : []));
  const answers = model.states.some((state) => state.humanGate) ? ANSWER_KEYS : [];
  const hooks = model.states.flatMap((state) => [...state.onEnter, ...state.onExit]);
  const written = [model.defaultContext, ...hooks.map((hook) => hook.setContext ?? {})].flatMap(Object.entries);

  const seen = new Map<string, Set<string>>();
  for (const [key, value] of written) seen.set(key, (seen.get(key) ?? new Set<string>()).add(typeOfValue(value)));
  for (const [key, kinds] of seen) types.set(key, kinds.has("unknown") ? "unknown" : [...kinds].join(" | "));
  for (const key of [...model.contextKeys, ...answers, ...read]) if (!types.has(key)) types.set(key, "unknown");
  for (const [key, field] of Object.entries(model.contextSchema))
    types.set(key, declaredType(field, model.defaultContext[key]));
  const results = new Map<string, Set<string>>();
  for (const { action } of model.states)
    if (action?.recordAs !== undefined)
      results.set(action.recordAs, new Set(results.get(action.recordAs)).add(resultTypeOf(action)));
  for (const [key, kinds] of results) types.set(key, [...kinds].join(" | "));
  for (const { judgment } of transitions)
    if (judgment?.recordAs !== undefined) types.set(judgment.recordAs, "RecordedVerdict");
  for (const { call } of model.states) {
    const output = call && resultRule(chartOf(model).childOf(call), []).fields?.output;
    if (output && call.recordAs !== undefined)
      types.set(call.recordAs, `ChildResult<${typeOfRule(output)}>${call.forEach ? "[]" : " | null"}`);
  }
  for (const [name, rule] of Object.entries(model.variables ?? {})) types.set(name, typeOfRule(rule));
  return types;
}

function printContextType(model: Model): string {
  const owned = chartOf(model).ownedKeys();
  const members = [...contextTypes(model)].map(([key, type]) => {
    const hasDefault = Object.hasOwn(model.defaultContext, key);
    const shown =
      hasDefault && owned.includes(key)
        ? `${type} | ${model.defaultContext[key] === null ? "null" : typeOfValue(model.defaultContext[key] as Json)}`
        : type;
    const variable = chartOf(model).variable(key);
    const about = variable ?? (Object.hasOwn(model.contextSchema, key) ? model.contextSchema[key] : undefined);
    return `${docComment(about?.description)}${memberName(key)}${hasDefault || variable ? "" : "?"}: ${shown}`;
  });
  const body = members.length > 0 ? block("{", members, "}", ";", 200) : "Record<string, unknown>";
  return `export type SkillContext = ${body};`;
}

interface Field {
  type: string;
  required: boolean;
}

function fieldsOf(model: Model, transition: Transition): Map<string, Field> {
  const { contract, guard } = transition;
  const fields = new Map<string, Field>();
  for (const { path, type, required } of guard ? payloadFields(guard) : []) {
    const [name] = path as [string];
    const known = fields.get(name);
    const own = path.length === 1 && type ? TYPE_OF[type] : "unknown";
    fields.set(name, {
      type: known && known.type !== "unknown" ? known.type : own,
      required: required || !!known?.required,
    });
  }
  for (const [name, rule] of Object.entries({ ...fieldsStored(model, transition), ...contract?.fields })) {
    const required = rule.required || !!fields.get(name)?.required;
    fields.set(name, { type: typeOfRule(rule), required });
  }
  for (const [name, { required }] of fields) if (!canBeTyped(name, required)) fields.delete(name);
  fields.delete("signal");
  fields.delete("contextUpdates");
  return fields;
}

/** What holds for every transition that takes a signal, so that no payload which one of them accepts is a type error. */
function payloadType(model: Model, transitions: Transition[]): Field {
  const shapes = transitions.map((transition) => fieldsOf(model, transition));
  const names = new Set(shapes.flatMap((shape) => [...shape.keys()]));
  const members = [...names].map((name) => {
    const uses = shapes.flatMap((shape) => shape.get(name) ?? []);
    const types = new Set(uses.map((use) => use.type));
    const required = uses.length === shapes.length && uses.every((use) => use.required);
    return {
      name,
      required,
      type: types.has("unknown") || uses.length < shapes.length ? "unknown" : [...types].join(" | "),
    };
  });
  const texts = members.map(({ name, required, type }) => `${memberName(name)}${required ? "" : "?"}: ${type}`);
  return {
    type: texts.length > 0 ? `SkillPayload<${block("{", texts, "}", ";", 50)}>` : "SkillPayload",
    required: members.some((member) => member.required),
  };
}

function printEventType(model: Model): string {
  const chart = chartOf(model);
  const bySignal = new Map<string, Transition[]>();
  for (const state of model.states) {
    for (const transition of state.transitions) {
      if (isRuntimes(chart.requiredOrigin(transition, state.path))) continue;
      const group = bySignal.get(transition.signal);
      if (group) group.push(transition);
      else bySignal.set(transition.signal, [transition]);
    }
  }
  const events = [...bySignal].map(([signal, transitions]) => {
    const payload = payloadType(model, transitions);
    const members = [`type: ${quote(signal)}`, `payload${payload.required ? "" : "?"}: ${payload.type}`];
    if (transitions.some(({ from }) => chart.state(from).humanGate?.requirePerson)) members.push('origin?: "person"');
    if (chart.guardsAnswers && transitions.some(({ from }) => chart.gateState(from)))
      members.push("answer?: { user_choice?: string; user_feedback?: string }");
    return block("{", members, "}", ";", 100);
  });
  return `export type SkillEvent =${events.length > 0 ? union(events) : " { type: never }"};`;
}

/** The members of XState's `snapshot.value` union for a set of sibling states. */
function stateValueTypes(states: Record<string, NodeConfig>): string[] {
  return Object.entries(states).map(([name, node]) =>
    node.states ? `{ ${memberName(name)}: ${stateValueTypes(node.states).join(`${SOFT}| `)} }` : quote(name),
  );
}

/** What starts a run, and what a signal may carry beside its own fields. */
function printInputTypes(model: Model): string {
  const variables = Object.entries(model.variables ?? {});
  const keys = (names: string[]): string => names.map(quote).join(`${SOFT}| `) || "never";
  const inputs = variables.filter(([, { input }]) => input).map(([name]) => name);
  const needed = variables.filter(([, { initial }]) => initial === undefined).map(([name]) => name);
  const open = `Open<Partial<${variables.length > 0 ? `Omit<SkillContext, ${keys(variables.map(([name]) => name))}>` : "SkillContext"}>>`;
  const optional = [
    ...inputs.filter((name) => !needed.includes(name)),
    ...(model.closedContext ? model.contextKeys : []),
  ];
  const parts = [
    ...(needed.length > 0 ? [`Pick<SkillContext, ${keys(needed)}>`] : []),
    ...(optional.length > 0 ? [`Partial<Pick<SkillContext, ${keys(optional)}>>`] : []),
    ...(model.closedContext ? [] : [open]),
  ];
  const updates = model.closedContext ? "never" : variables.length > 0 ? open : "SkillInput";
  return `export type SkillInput = ${parts.join(`${SOFT}& `) || "Record<string, never>"};${SOFT}// It overlays the defaults.
export type SkillPayload<Fields = unknown> = Open<Fields &${SOFT}{ contextUpdates?: ${updates} }>;`;
}

/** The module's exported types. */
export function printTypes(model: Model, actors: string[]): string {
  const actorTypes = actors.map((name) => {
    const { output, input } = kindOf(name).types;
    return `{ src: ${quote(name)}; logic: XState.PromiseActorLogic<${output}, ${input}>; id: string | undefined }`;
  });
  const needsInput = Object.values(model.variables ?? {}).some(({ initial }) => initial === undefined);
  const nested = model.states.filter(({ parent }) => parent !== undefined).map(({ path }) => quote(path));
  return `${printContextType(model)}
${printInputTypes(model)}
export type Open<Fields> = Fields & (object | Record<string, unknown>); // These fields, and any others.
${printEventType(model)}
export type SkillSignal = SkillEvent["type"];
export type SkillState =${union(chartOf(model).leaves.map(({ path }) => quote(path)))};
/** What \`snapshot.value\` holds and \`snapshot.matches\` takes. */
export type SkillStateValue =${union([...stateValueTypes(lower(model).states), ...nested])};
export type SkillActor =${union(actorTypes)};
/** Spelled out, since the type that XState infers grows too large to export. */
export type SkillMachine = XState.StateMachine<SkillContext, SkillEvent, Record<string, XState.AnyActorRef | undefined>,
  SkillActor, never, never, never, SkillStateValue, "deciding" | "running" | "finished", SkillInput${needsInput ? "" : " | undefined"},
  SkillContext, XState.EventObject, XState.MetaObject, XState.StateSchema>;
${[...new Set(actors.flatMap((name) => typesOfActor(name, model)))].join("\n")}`.trim();
}
