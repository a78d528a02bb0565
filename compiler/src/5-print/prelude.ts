import type { ActionName, DecidingActor, GuardName } from "../3-lower/config.ts";
import runtimeSource from "../3-lower/runtime.ts?raw";

export const GUARDS: Record<GuardName, string> = {
  accepted: "when()",
  notSentBy: "(args: Args, origin: string) => signalOf(args).origin !== origin",
  raisedByHook: '({ event }: Args) => (event as Sent).origin === "hook"',
  holdsHookSignal: '(args: Args) => signalOf(args).origin === "hook"',
  modulePassed: "whenModulePassed()",
  ruled: "(args: Args, wanted: Data) => Object.entries(wanted).every(([key, value]) => outputOf(args)[key] === value)",
  allowed: "(args: Args) => outputOf(args).allowed === true",
};

export const ACTIONS: Record<ActionName, string> = {
  commit: "assign((args, keep: readonly string[] | undefined) => commit(rules, args, keep))",
  setContext: "assign((_, values: Data) => values)",
  emitSignal: 'raise((_, type: string) => ({ type, origin: "hook" }))',
  hold: "assign((args) => ({ $pending: { signal: signalOf(args) } }))",
  release: "assign({ $pending: undefined })",
  keepChanges: "assign((args) => withChanges(args, moduleChanges(args)))",
  recordVerdict: "assign((args, key: string) => withChanges(args, { [key]: recordOf(args) }))",
  defer: "assign((args) => withDeferred(args, [...(pendingOf(args)?.deferred ?? []), args.event]))",
  resumeDeferred: `enqueueActions((args) => {
  for (const signal of pendingOf(args)?.deferred ?? []) args.enqueue.raise(signal);
  args.enqueue.assign(withDeferred(args, []));
})`,
  reportOutcome: `enqueueActions((args, action: { onSuccess: string; onFailure: string; recordAs?: string }) => {
  if (action.recordAs !== undefined) args.enqueue.assign({ [action.recordAs]: outputOf(args) });
  args.enqueue.raise(outcomeSignal(args, action.onSuccess, action.onFailure));
})`,
};

/** Each actor's output type and input type. */
export const ACTORS: Record<DecidingActor | "runtimeAction", string> = {
  guardModule: "ModuleVerdict, ModuleRequest",
  judge: "Ruling, JudgmentRequest",
  effectBroker: "EffectVerdict, EffectRequest",
  runtimeAction: "ActionResult, ActionRequest",
};

const PRINTED_ONLY = `
// biome-ignore lint/suspicious/noExplicitAny: guards have JavaScript's meaning, whatever a payload holds
type Loose = any; // eslint-disable-line @typescript-eslint/no-explicit-any

type Scope = Record<"payload" | "context" | "event" | "state" | "currentState", Loose>;

/** tsc is slow to check each transition against a union of every guard's name. */
type Guards = Record<string, (args: Args, params: Loose) => boolean>;

type Test = (args: Args) => boolean;

/** A guard that passes if the signal is acceptable and every test holds. */
function when(...tests: Test[]): Test {
  return (args) => objection(rules, args) === undefined && tests.every((test) => test(args));
}

function whenModulePassed(...tests: Test[]): Test {
  return (args) => outputOf(args).passed === true && tests.every((test) => test(args));
}

function fits(fields: Record<string, FieldRule>): Test {
  return (args) => contractBreaches(payloadOf(signalOf(args)), fields).length === 0;
}

/** An inline guard. One that throws is false. */
function holds(guard: (scope: Scope) => unknown, state: string, leaf = state): Test {
  return (args) => {
    const payload = payloadOf(signalOf(args));
    const event = { type: "SIGNAL_EMITTED", state: leaf, payload };
    try {
      return Boolean(guard({ payload, context: trialContext(rules, args), event, state, currentState: state }));
    } catch {
      return false;
    }
  };
}

function hasEvidence(needs: Preconditions, afterModule: boolean): Test {
  return (args) => unmet(rules, args, needs, afterModule).length === 0;
}

/** Until the app provides an actor, every signal that needs it is refused. */
function unprovided<Output, Input>(name: string): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => Promise.reject(new Error(\`Provide the actor "\${name}" with machine.provide().\`)));
}
`;

/** The types of the actors. They match those of the package's adapters by structure, so neither imports the other. */
const ACTOR_TYPES = `
export interface ActorRequest {
  signal: string;
  payload: Record<string, unknown>;
  context: Record<string, unknown>;
  /** The state that declares the transition. */
  state: string;
  /** The active leaf. */
  leaf: string;
}

export interface ModuleRequest extends ActorRequest {
  /** The guard module's path in the skill folder. */
  module: string;
}

export interface ModuleVerdict {
  passed: boolean;
  reason?: string;
  /** Changes to the context, which commit with the transition. */
  updates?: Record<string, unknown>;
  removed?: string[];
}

export interface ParsedExpression {
  source: string;
  ast: unknown;
}

export interface Judgment {
  type: "predicate" | "categorical" | "evaluation";
  questions: { id: string; criterion: string; options?: string[]; rubric?: string[]; minScore?: number }[];
  adapter: string;
  fallbackAdapter: string;
  script?: ParsedExpression;
  minConfidence?: number;
  minProbability?: number;
  escalateFrom?: number;
  timeoutMs: number;
  totalTimeoutMs?: number;
  attemptsPerAdapter: number;
  contextPaths?: string[];
  payloadPaths?: string[];
  includePayload: boolean;
}

export interface JudgmentRequest extends ActorRequest {
  judgment: Judgment;
}

/** Only "passed" reaches a guarded target. */
export interface Ruling {
  outcome: "passed" | "escalated" | "rejected" | "undecided";
  verdict?: boolean | string | number | Record<string, number>;
  confidence?: number;
  adapter?: string;
  reason?: string;
}

export interface RecordedVerdict {
  verdict: boolean | string | number | Record<string, number> | null;
  confidence: number;
  adapter: string | null;
}

export interface EffectRequest extends ActorRequest {
  effect: { kind: string; class: 0 | 1 | 2 | 3 | 4 };
}

export interface EffectVerdict {
  allowed: boolean;
  reason?: string;
}

export type ActionTask =
  | { kind: "command"; command: string; args: string[]; timeoutMs: number; cwd?: string; expectExit: "zero" | "nonzero" }
  | { kind: "path_exists"; path: string; type: "file" | "directory" | "any" }
  | { kind: "json_schema"; value: string; schema: Record<string, unknown> }
  | { kind: "expression"; expression: ParsedExpression };

export interface ActionRequest {
  task: ActionTask;
  context: Record<string, unknown>;
  state: string;
}

export interface ActionResult {
  kind: string;
  outcome: "success" | "failure";
  exit_code?: number | null;
  [detail: string]: unknown;
}
`;

interface Declaration {
  name: string;
  text: string;
  mentions: Set<string>;
}

/** The names that a piece of code uses. Its strings and comments hold users' text and prose, and do not count. */
export function namesIn(code: string): Set<string> {
  const bare = code.replace(/"(?:[^"\\\n]|\\.)*"|\/\*\*.*?\*\/|\/\/.*/g, "");
  return new Set(bare.match(/(?<![\w$])(?<!(?<!\.\.)\.)[A-Za-z_]\w*(?![\w]|\??: )/g));
}

function declarationsOf(source: string): Declaration[] {
  return source.split("\n\n").flatMap((piece) => {
    const name = /^(?:export )?(?:function|interface|type) (\w+)/m.exec(piece)?.[1];
    return name === undefined ? [] : [{ name, text: piece.trim(), mentions: namesIn(piece) }];
  });
}

const HELPERS = declarationsOf(`${PRINTED_ONLY}\n${runtimeSource.replace(/^export /gm, "")}`);
const TYPES = declarationsOf(ACTOR_TYPES);

function needed(declarations: Declaration[], names: Set<string>): string[] {
  const wanted = new Set(names);
  for (const name of wanted) {
    for (const mention of declarations.find((declaration) => declaration.name === name)?.mentions ?? [])
      wanted.add(mention);
  }
  return declarations.filter(({ name }) => wanted.has(name)).map(({ text }) => text);
}

/** The helper functions that code with these names needs, directly or not. */
export const helpersFor = (names: Set<string>): string[] => needed(HELPERS, names);

export const actorTypesFor = (names: Set<string>): string[] => needed(TYPES, names);
