import type {
  Assignments,
  Call,
  Deadline,
  Model,
  RuntimeAction,
  State,
  StatePath,
  Timer,
  Transition,
  Variable,
} from "@rsa/schemas";
import { memoized } from "@rsa/schemas";
import { isSuccessName } from "./names.ts";

const FINISHED_NAME = /^(COMPLETED|DONE|SUCCESS|ERROR|ABORTED|TERMINAL|BYPASS_DETECTED)$/i;

/** The context keys that the answer at a human gate sets. */
export const ANSWER_KEYS = ["user_choice", "user_feedback"];

/** One way in which a transition can end in a state. */
export interface Branch {
  via: "target" | "route" | "escalate" | "fallback";
  to: StatePath;
  /** The verdict that picks a route. */
  label?: string;
}

/** Who sends a signal, where it is not just any caller. */
export type Origin = "action" | "timer" | "person";

/** Questions about the structure of a model. It decides no transition. */
export class Chart {
  readonly model: Model;
  readonly leaves: State[];
  /** Only the answer at a gate sets `ANSWER_KEYS`.  */
  readonly guardsAnswers: boolean;
  readonly hasHistory: boolean;
  /** Of either kind: with a delay, or with a deadline from the context. */
  readonly hasTimers: boolean;
  readonly hasDeadlines: boolean;
  readonly #states = new Map<StatePath, State>();
  readonly #children = new Map<StatePath | undefined, State[]>();
  readonly #lineages = new Map<StatePath, State[]>();
  readonly #open = new Map<StatePath, Transition[]>();
  /** The transitions that only a success or a timer may take, even from a sibling leaf that inherits them. */
  readonly #closed = new Map<Transition, Origin>();

  constructor(model: Model) {
    this.model = model;
    this.leaves = model.states.filter((state) => state.initial === undefined);
    this.hasHistory = model.states.some(({ history }) => history);
    this.hasDeadlines = model.states.some(({ deadlines }) => deadlines);
    this.hasTimers = this.hasDeadlines || model.states.some(({ timers }) => timers);
    this.guardsAnswers = !model.openAnswers && model.states.some(({ humanGate }) => humanGate?.requirePerson);
    for (const state of model.states) {
      this.#states.set(state.path, state);
      const siblings = this.#children.get(state.parent);
      if (siblings) siblings.push(state);
      else this.#children.set(state.parent, [state]);
    }
    for (const { path } of this.leaves) {
      for (const one of this.successTransitions(path)) if (!one.openToSiblings) this.#closed.set(one, "action");
    }
    for (const { path } of this.hasTimers ? this.leaves : []) {
      for (const { signal } of this.lineage(path).flatMap(timersAndDeadlinesOf))
        for (const one of this.transitionsOn(signal, path)) this.#closed.set(one, "timer");
    }
  }

  state(path: StatePath): State {
    const state = this.#states.get(path);
    if (!state) throw new Error(`The model has no state ${path}`);
    return state;
  }

  /** Without a path, the top-level states. */
  children(path?: StatePath): State[] {
    return this.#children.get(path) ?? [];
  }

  /** The state and its ancestors, from the state up. */
  lineage(path: StatePath): readonly State[] {
    const known = this.#lineages.get(path);
    if (known) return known;
    const state = this.state(path);
    const lineage = state.parent === undefined ? [state] : [state, ...this.lineage(state.parent)];
    this.#lineages.set(path, lineage);
    return lineage;
  }

  /** The states in which a run starts, outermost first. */
  firstStates(): State[] {
    return this.lineage(this.entryLeaf(this.model.initial)).toReversed();
  }

  /** Each `assign` of the skill, in a hook or on a transition. */
  assignments(): Assignments {
    const places = this.model.states.flatMap((state) => [...state.onEnter, ...state.transitions, ...state.onExit]);
    return places.flatMap(({ assign = [] }) => assign);
  }

  /** The leaf in which entering a state ends. */
  entryLeaf(path: StatePath): StatePath {
    const { initial } = this.state(path);
    return initial === undefined ? path : this.entryLeaf(initial);
  }

  /** The state on the way into `to` that a move from the leaf `from` enters where it was last left, if there is one. */
  resumed(from: StatePath, to: StatePath): State | undefined {
    const state = this.state(to);
    if (state.history && !isWithin(from, to)) return state;
    return state.initial === undefined ? undefined : this.resumed(from, state.initial);
  }

  /** Every leaf in which such a move can end. The first is the one without history. */
  destinations(from: StatePath, to: StatePath): StatePath[] {
    const resumed = this.resumed(from, to);
    const others = resumed ? this.leaves.filter(({ path }) => isWithin(path, resumed.path)) : [];
    return [...new Set([this.entryLeaf(to), ...others.map(({ path }) => path)])];
  }

  /** The leaf's runtime action or its call. */
  workOf(leaf: StatePath): RuntimeAction | Call | undefined {
    const { action, call } = this.state(leaf);
    return action ?? call;
  }

  /** Whether a leaf takes this signal before its action has ended. */
  cancels(signal: string, leaf: StatePath): boolean {
    return this.state(leaf).action?.cancelOn?.includes(signal) ?? false;
  }

  /** The transitions that take the success of a leaf's action or call, the nearest first. */
  successTransitions(leaf: StatePath): Transition[] {
    const work = this.workOf(leaf);
    return work ? this.transitionsOn(work.onSuccess, leaf) : [];
  }

  childOf({ skill }: Call): Model {
    return this.model.children?.[skill] as Model;
  }

  /** Whether a move starts the call of the leaf that it ends in. */
  startsCall({ from, to, signal }: { from: StatePath; to: StatePath; signal?: string }): boolean {
    const { call } = this.state(to);
    return call !== undefined && (from !== to || signal === call.onSuccess || signal === call.onFailure);
  }

  /** The transitions that a leaf has or inherits, in the order in which they are tried. */
  openTransitions(leaf: StatePath): readonly Transition[] {
    const known = this.#open.get(leaf);
    if (known) return known;
    const open = this.lineage(leaf).flatMap((state) => state.transitions);
    this.#open.set(leaf, open);
    return open;
  }

  transitionsOn(signal: string, leaf: StatePath): Transition[] {
    return this.openTransitions(leaf).filter((open) => open.signal === signal);
  }

  /** The signals that a caller can send to a leaf. */
  openSignals(leaf: StatePath): string[] {
    const sendable = this.openTransitions(leaf).filter((open) => !isRuntimes(this.requiredOrigin(open, leaf)));
    return [...new Set(sendable.map((open) => open.signal))];
  }

  /** The states that a move between two leaves exits, innermost first, and enters, outermost first. */
  crossing(from: StatePath, to: StatePath): { exits: State[]; entries: State[] } {
    return {
      exits: this.lineage(from).filter((state) => !isWithin(to, state.path)),
      entries: this.lineage(to)
        .filter((state) => !isWithin(from, state.path))
        .reverse(),
    };
  }

  isFinished(leaf: StatePath): boolean {
    const { final } = this.state(leaf);
    if (final !== undefined || FINISHED_NAME.test(leaf)) return final ?? true;
    return this.openTransitions(leaf).every((open) => branchesOf(open).length === 0);
  }

  /** The finished leaves that are a success. */
  successes(): StatePath[] {
    const byName = ({ name, path }: State): boolean => isSuccessName(name) && this.isFinished(path);
    return this.model.succeedsIn ?? this.leaves.filter(byName).map(({ path }) => path);
  }

  /** The nearest active state with a human gate. */
  gateState(leaf: StatePath): State | undefined {
    return this.lineage(leaf).find((state) => state.humanGate);
  }

  /** Where strict execution moves an idle run. Finished states and human gates have no such edge. */
  bypassTarget(leaf: StatePath): StatePath | undefined {
    const { bypassTarget } = this.state(leaf);
    return bypassTarget === undefined || this.isFinished(leaf) || this.gateState(leaf) ? undefined : bypassTarget;
  }

  preemptTarget(leaf: StatePath): StatePath | undefined {
    const { supervision } = this.model;
    return supervision && !this.isFinished(leaf) ? supervision.preemptTarget : undefined;
  }

  /** Who alone may send a signal to the state that declares it. Undefined means anyone. */
  requiredOrigin(transition: Transition, leaf: StatePath): Origin | undefined {
    const { from, signal } = transition;
    const work = this.workOf(leaf);
    if (work && (signal === work.onSuccess || signal === work.onFailure)) return "action";
    if (this.#closed.has(transition)) return this.#closed.get(transition);
    return this.state(from).humanGate?.requirePerson ? "person" : undefined;
  }

  variable(name: string): Variable | undefined {
    const { variables = {} } = this.model;
    return Object.hasOwn(variables, name) ? variables[name] : undefined;
  }

  /** The context keys that neither a caller's signal nor a guard module may set. */
  protectedKeys(): string[] {
    return [...Object.keys(this.model.variables ?? {}), ...(this.guardsAnswers ? ANSWER_KEYS : [])];
  }

  /** Whether the payload that starts a run may hold this key. */
  takesInput(key: string): boolean {
    if (this.variable(key)) return this.variable(key)?.input === true;
    if ([...this.ownedKeys(), ...this.protectedKeys()].includes(key)) return false;
    return !this.model.closedContext || this.model.contextKeys.includes(key);
  }

  /** The context keys that only a `record_as` may set. */
  ownedKeys(): string[] {
    const keys = this.model.states.flatMap((state) => [
      (state.action ?? state.call)?.recordAs,
      ...state.transitions.map((transition) => transition.judgment?.recordAs),
    ]);
    return [...new Set(keys.filter((key) => key !== undefined))];
  }
}

export const chartOf = /* @__PURE__ */ memoized((model: Model) => new Chart(model));

export const timersAndDeadlinesOf = ({ timers = [], deadlines = [] }: State): (Timer | Deadline)[] => [
  ...timers,
  ...deadlines,
];

export const isRuntimes = (origin: string | undefined): boolean => origin === "action" || origin === "timer";

export function isWithin(path: StatePath, ancestor: StatePath): boolean {
  return path === ancestor || path.startsWith(`${ancestor}.`);
}

/** Whether the transition's gate is passed on this branch. */
export const isPass = ({ via }: Branch): boolean => via === "target" || via === "route";

export function branchesOf({ target, judgment }: Transition): Branch[] {
  const branches: Branch[] = (judgment?.routes ?? []).map(([label, to]) => ({ via: "route", to, label }));
  if (target !== undefined) branches.push({ via: "target", to: target });
  if (judgment?.escalateTarget !== undefined) branches.push({ via: "escalate", to: judgment.escalateTarget });
  if (judgment?.fallbackTarget !== undefined) branches.push({ via: "fallback", to: judgment.fallbackTarget });
  return branches;
}
