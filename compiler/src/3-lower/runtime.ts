// What a machine's guards and actions do. The engine imports this file, and the printer copies the
// declarations that a machine needs into its generated file, so it imports nothing and uses no Node API.
// Declarations are separated by blank lines and hold none.

export type Data = Record<string, unknown>;

export interface Rules {
  /** Payload fields that are copied into the context. */
  contextKeys: string[];
  /** Context keys that no caller may set. */
  ownedKeys: string[];
  /** The context key that cannot change once it is set. */
  task?: string;
}

export interface Sent {
  type: string;
  payload?: Data;
  origin?: string;
  answer?: Data;
  output?: Data;
}

/** The signal that an actor is deciding on, with what has been settled so far. */
export interface Pending {
  signal: Sent;
  changes?: Data;
  /** Signals from hooks, which wait their turn. */
  deferred?: Sent[];
}

export interface Args {
  context: object;
  event: { type: string };
}

export function pendingOf({ context }: Args): Pending | undefined {
  return (context as { $pending?: Pending }).$pending;
}

export function signalOf(args: Args): Sent {
  return pendingOf(args)?.signal ?? args.event;
}

export function payloadOf({ type, payload }: Sent): Data {
  // V8 is twenty times slower to add a key after a spread than to overwrite one.
  const seen = { signal: type, ...payload };
  seen.signal = type;
  return seen;
}

export function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && same((a as Data)[key], (b as Data)[key]));
}

/** What a signal sets before its guards run. */
export function fieldsOf(rules: Rules, { type, payload, answer }: Sent): Data {
  const fields: Data = {};
  for (const key of rules.contextKeys) {
    if (key === "signal") fields[key] = type;
    else if (payload && Object.hasOwn(payload, key) && payload[key] !== undefined) fields[key] = payload[key];
  }
  return answer ? { ...fields, ...answer } : fields;
}

export function reservedKeyIn(rules: Rules, values: Data): string | undefined {
  return Object.keys(values).find((key) => key === "$pending" || key === "__proto__" || rules.ownedKeys.includes(key));
}

export function startContext(rules: Rules, defaults: Data, input: Data = {}): Data {
  const reserved = reservedKeyIn(rules, input);
  if (reserved !== undefined) throw new Error(`Only the runtime sets "${reserved}". Leave it out of the input.`);
  return { ...defaults, ...Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined)) };
}

/** Why no transition may take this signal, if there is a reason. */
export function objection(rules: Rules, args: Args): string | undefined {
  const signal = signalOf(args);
  if (!signal.payload && !signal.answer) return undefined;
  const fields = fieldsOf(rules, signal);
  const updates = signal.payload?.contextUpdates ?? {};
  if (!isData(updates)) return "payload.contextUpdates must be an object.";
  const reserved = reservedKeyIn(rules, fields) ?? reservedKeyIn(rules, updates);
  if (reserved !== undefined) return `Only the runtime sets "${reserved}". Leave it out of the payload.`;
  const doubled = Object.keys(updates).find((key) => Object.hasOwn(fields, key) && !same(fields[key], updates[key]));
  if (doubled !== undefined) return `The payload and its contextUpdates give "${doubled}" two values. Send one.`;
  if (rules.task === undefined) return undefined;
  const task = (args.context as Data)[rules.task];
  const next = { [rules.task]: task, ...fields, ...updates }[rules.task];
  const isSet = task !== undefined && task !== null && task !== "";
  return isSet && !same(task, next) ? `"${rules.task}" states the task and cannot change. Start a new run.` : undefined;
}

/** The context as guards and actors see it. */
export function trialContext(rules: Rules, args: Args, changes?: Data): Data {
  const trial = { ...args.context, ...fieldsOf(rules, signalOf(args)), ...changes };
  if (!("$pending" in trial)) return trial;
  return Object.fromEntries(Object.entries(trial).filter(([key, value]) => key !== "$pending" && value !== undefined));
}

/** What a transition writes. Exit hooks have already run, and win over the signal's fields for the keys in `keep`. */
export function commit(rules: Rules, args: Args, keep?: readonly string[]): Data {
  const signal = signalOf(args);
  const pending = pendingOf(args);
  const patch = fieldsOf(rules, signal);
  if (pending) Object.assign(patch, pending.changes, { $pending: undefined });
  for (const key of keep ?? []) delete patch[key];
  return Object.assign(patch, signal.payload?.contextUpdates);
}

export interface FieldRule {
  type: string;
  required: boolean;
  const?: unknown;
}

export function fieldAt(root: unknown, path: string[]): unknown {
  const step = (value: unknown, key: string): unknown =>
    typeof value === "object" && value !== null && Object.hasOwn(value, key) ? (value as Data)[key] : undefined;
  return path.reduce(step, root);
}

export function breach(name: string, value: unknown, rule: FieldRule): string | undefined {
  if (value === undefined) return rule.required ? `payload.${name} is missing (${rule.type})` : undefined;
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  if (type !== rule.type) return `payload.${name} must be of type ${rule.type}, not ${type}`;
  if (rule.const === undefined || same(value, rule.const)) return undefined;
  return `payload.${name} must be ${JSON.stringify(rule.const)}`;
}

export function contractBreaches(payload: Data, fields: Record<string, FieldRule>): string[] {
  return Object.entries(fields).flatMap(([name, rule]) => breach(name, fieldAt(payload, [name]), rule) ?? []);
}

export interface Preconditions {
  contextPaths: string[];
  payload: Record<string, FieldRule>;
}

/** What a judgment needs and lacks. It runs after the guard module, and sees what that changed. */
export function unmet(rules: Rules, args: Args, needs: Preconditions, afterModule: boolean): string[] {
  const context = trialContext(rules, args, afterModule ? moduleChanges(args) : undefined);
  const payload = payloadOf(signalOf(args));
  return [
    ...needs.contextPaths
      .filter((path) => (fieldAt(context, path.split(".")) ?? null) === null)
      .map((path) => `context.${path} is missing`),
    ...Object.entries(needs.payload).flatMap(
      ([path, rule]) => breach(path, fieldAt(payload, path.split(".")), rule) ?? [],
    ),
  ];
}

export function outputOf({ event }: Args): Data {
  return (event as Sent).output ?? {};
}

export function moduleChanges(args: Args): Data {
  const { updates, removed = [] } = outputOf(args) as { updates?: Data; removed?: string[] };
  return { ...updates, ...Object.fromEntries(removed.map((key) => [key, undefined])) };
}

export function withChanges(args: Args, changes: Data): Data {
  return { $pending: { signal: signalOf(args), changes: { ...pendingOf(args)?.changes, ...changes } } };
}

/** What a judgment's `record_as` receives. An undecided one overwrites an older verdict too. */
export function recordOf(args: Args): Data {
  const { verdict = null, confidence = 0, adapter = null } = outputOf(args);
  return { verdict, confidence, adapter };
}

export function withDeferred(args: Args, deferred: Sent[]): Data {
  return { $pending: { ...pendingOf(args), deferred } };
}

export interface Evidence {
  signal: string;
  payload: Data;
  context: Data;
  /** The state that declares the transition. */
  state: string;
  /** The active leaf. */
  leaf: string;
}

export function evidence(rules: Rules, args: Args, state: string, leaf: string): Evidence {
  const signal = signalOf(args);
  const context = trialContext(rules, args, pendingOf(args)?.changes);
  return { signal: signal.type, payload: payloadOf(signal), context, state, leaf };
}

/** The signal that a runtime action's result sends. */
export function outcomeSignal(args: Args, success: string, failure: string): Sent {
  const result = outputOf(args);
  const type = result.outcome === "success" ? success : failure;
  return { type, payload: { runtime_result: result }, origin: "action" };
}

export function settledContext({ context }: Args): Data {
  return Object.fromEntries(Object.entries(context).filter(([, value]) => value !== undefined));
}
