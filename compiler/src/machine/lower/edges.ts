import type { State, StatePath, Transition } from "@rsa/schemas";
import { gatesOf } from "../actors/kinds.ts";
import { type Branch, branchesOf, type Chart, isPass } from "../model/chart.ts";
import { type AssignmentTable, writes } from "./assignments.ts";
import { type CheckTable, camelCase, Names } from "./checks.ts";
import { type Action, type Edge, type Heading, IDLE, type NodeConfig, RUNNING } from "./config.ts";
import { absolute, descendantFrom, targetFrom } from "./targets.ts";
import { deadlinesOf, postponed, startCall, stopCall } from "./waiting.ts";

export interface Lowering {
  chart: Chart;
  checks: CheckTable;
  assignments: AssignmentTable;
  /** A transition's `assign` may read what an exit hook overwrites. */
  looksBack: boolean;
  /** Some hook emits a signal, so a deciding state must keep those for later. */
  emits: boolean;
  /** The context keys that a signal can set before exit hooks run. */
  fieldKeys: Set<string>;
}

export const needsActor = (transition: Transition): boolean => gatesOf(transition).length > 0;

export const keysSetOnExit = (states: State[]): string[] =>
  states.flatMap((state) => state.onExit.flatMap((hook) => Object.keys(hook.setContext ?? {})));

export const entryActions = ({ assignments }: Lowering, state: State): Action[] => [
  ...assignments.ofHooks(state.onEnter, "enter", state.path),
  ...deadlinesOf(state).map(({ id }): Action => ({ type: "startDeadline", params: id })),
];

export function exitActions({ assignments, looksBack }: Lowering, { onExit, path }: State): Action[] {
  return [
    ...(looksBack && onExit.some(writes) ? ["remember" as const] : []),
    ...assignments.ofHooks(onExit, "exit", path),
  ];
}

const guarded = (guards: Edge["guards"], edges: Edge[]): Edge[] =>
  edges.map((edge) => ({ ...edge, guards: [...(guards ?? []), ...(edge.guards ?? [])] }));

const REFUSE: Edge = { meta: { kind: "refuse", because: "checks" } };

function alsoForHooks(edge: Edge): Edge[] {
  if (edge.meta.kind !== "refuse") return [edge];
  return [{ ...edge, guards: ["holdsHookSignal", ...(edge.guards ?? [])], target: RUNNING }, edge];
}

/** Whether an edge leaves the state itself, or one of the substates in which it waits for an actor. */
type Site = "state" | "substate";

/** Builds the edges of one state, and the substates that its actors need. Only a leaf has actors. */
export class EdgeBuilder {
  readonly substates: Record<string, NodeConfig> = {};
  readonly #lowering: Lowering;
  readonly #state: State;
  readonly #names = new Names();
  readonly #openings = new Map<Transition, string>();

  readonly #whileRunning: boolean;

  /**
   * With `whileRunning`, the edges are for the signals that cancel the leaf's action. They and their substates lie
   * inside the one in which the action runs, so that it goes on until a gate has passed.
   */
  constructor(lowering: Lowering, state: State, whileRunning = false) {
    this.#whileRunning = whileRunning;
    this.#lowering = lowering;
    this.#state = state;
  }

  /** Edges that try each transition in turn. With `closed`, a signal that none takes goes no further up. */
  tries(transitions: Transition[], closed: boolean, site: Site = "state"): Edge[] {
    const { chart, checks } = this.#lowering;
    const edges: Edge[] = [];
    let required: string | undefined;
    for (const [index, transition] of transitions.entries()) {
      const origin = chart.requiredOrigin(transition, this.#state.path);
      if (origin !== undefined && origin !== required) {
        const meta = { kind: "refuse", because: "origin", origin } as const;
        edges.push({
          ...(site === "substate" ? this.#refusal() : {}),
          guards: [{ type: "notSentBy", params: origin }],
          meta,
        });
        required = origin;
      }
      const guards = [checks.opening(transition, this.#state.path)];
      const [first, ...others] = guarded(guards, this.#opening(transition, transitions.slice(index + 1), site));
      edges.push({ ...(first as Edge), description: transition.description }, ...others);
    }
    if (site === "substate") return [...edges, this.#refusal()];
    return closed ? [...edges, REFUSE] : edges;
  }

  /** An edge to a state, with no transition of the author's behind it. */
  jump(to: StatePath): Edge[] {
    return this.#resuming(to, (end) => this.#arrive({ to: end }, "state", this.#lowering.looksBack ? ["release"] : []));
  }

  /** The edges to each leaf at which history may take up a state again, and last those to the state itself. */
  #resuming(to: StatePath, edgesTo: (end: StatePath) => Edge[]): Edge[] {
    const { chart } = this.#lowering;
    const state = chart.resumed(this.#state.path, to)?.path ?? "";
    const leaves = chart.destinations(this.#state.path, to).slice(1);
    return [
      ...leaves.flatMap((leaf) => guarded([{ type: "leftAt", params: [state, leaf] }], edgesTo(leaf))),
      ...edgesTo(to),
    ];
  }

  #opening(transition: Transition, rest: Transition[], site: Site): Edge[] {
    const branch = branchesOf(transition)[0] as Branch;
    if (!needsActor(transition)) return this.#move(transition, branch, site, []);
    const name = this.#openings.get(transition) ?? this.#gate(transition, 0, branch, rest);
    this.#openings.set(transition, name);
    return [{ target: this.#substate(name, site), actions: ["hold"], meta: { kind: "wait" } }];
  }

  /** Adds the substate of one of a transition's actors, and those of the actors behind it. */
  #gate(transition: Transition, index: number, heading: Branch, rest: Transition[]): string {
    const gates = gatesOf(transition);
    const { src, kind, subject } = gates[index] as (typeof gates)[number];
    const exits = kind.exits(transition);
    const onDone = exits.flatMap(({ answer, branch = heading, actions = [], changesContext }): Edge[] => {
      const recheck = changesContext && this.#lowering.checks.afterModule(transition);
      const guards = [...(answer ? [{ type: "answered", params: answer }] : []), ...(recheck ? [recheck] : [])];
      if (index + 1 === gates.length || !isPass(branch)) {
        return guarded(guards, this.#move(transition, branch, "substate", actions));
      }
      return [{ guards, target: this.#gate(transition, index + 1, branch, rest), actions, meta: { kind: "wait" } }];
    });
    if (exits.some(({ changesContext }) => changesContext) && this.#lowering.chart.protectedKeys().length > 0) {
      onDone.unshift({
        ...this.#refusal(),
        guards: ["changesReserved"],
        meta: { kind: "refuse", because: "reserved" },
      });
    }
    if (kind.noIsFalseGuard) onDone.push(...this.tries(rest, true, "substate"));
    else if (exits.every(({ answer }) => answer)) onDone.push(this.#refusal());

    const name = this.#names.take(camelCase(kind.verb, transition.signal));
    const busy: Edge = { meta: { kind: "refuse", because: "busy" } };
    const defer: Edge = { guards: ["raisedByHook"], actions: ["defer"], meta: { kind: "defer" } };
    const { emits } = this.#lowering;
    // Hooks are handled before the leaf's runtime action, so after refusing one's signal that is still to run.
    const resumingAction = (edges: Edge[]): Edge[] =>
      emits && this.#state.action && !this.#whileRunning ? edges.flatMap(alsoForHooks) : edges;
    const later = postponed(this.#lowering.chart, this.#state);
    this.substates[name] = {
      tags: ["deciding"],
      exit: emits || Object.keys(later).length > 0 ? ["resumeDeferred"] : undefined,
      invoke: {
        src,
        transition,
        subject,
        leaf: this.#state.path,
        onDone: resumingAction(onDone),
        onError: resumingAction([this.#refusal()]),
      },
      on: { ...later, "*": emits ? [defer, busy] : [busy] },
    };
    return name;
  }

  #refusal(): Edge {
    return { ...REFUSE, target: IDLE, actions: ["release"] };
  }

  #move(transition: Transition, branch: Branch, site: Site, before: Action[]): Edge[] {
    const { chart, fieldKeys, assignments } = this.#lowering;
    const from = this.#state.path;
    return this.#resuming(branch.to, (to) => {
      const leaf = chart.entryLeaf(to);
      const written = keysSetOnExit(chart.crossing(from, leaf).exits);
      const keep = written.filter((key) => transition.guardModule !== undefined || fieldKeys.has(key));
      const callsAgain = from === leaf && chart.startsCall({ from, to: leaf, signal: transition.signal });
      return this.#arrive({ to, transition, branch }, site, [
        ...before,
        ...(isPass(branch) ? assignments.ofTransition(transition, from) : []),
        keep.length > 0 ? { type: "commit", params: [...new Set(keep)] } : "commit",
        ...(callsAgain ? [stopCall(leaf), startCall(leaf)] : []),
      ]);
    });
  }

  /** The edge of a move and, where one of its assignments may fail, the refusal that is taken in its place. */
  #arrive(heading: Heading, site: Site, actions: Action[]): Edge[] {
    const lowering = this.#lowering;
    const { chart, assignments } = lowering;
    const move: Edge = { target: this.#target(heading.to, site), actions, meta: { kind: "move", ...heading } };
    if (!chart.model.variables && !chart.hasDeadlines) return [move];
    const { exits, entries } = chart.crossing(this.#state.path, chart.entryLeaf(heading.to));
    const params = assignments.toTry([
      ...exits.flatMap((state) => exitActions(lowering, state)),
      ...actions,
      ...entries.flatMap((state) => entryActions(lowering, state)),
    ]);
    if (params.length === 0) return [move];
    return [
      { ...move, guards: [{ type: "canAssign", params }] },
      { ...(site === "substate" ? this.#refusal() : {}), meta: { kind: "refuse", because: "assign", heading } },
    ];
  }

  #target(to: StatePath, site: Site): string | undefined {
    const { chart } = this.#lowering;
    const { path, action } = this.#state;
    if (this.#whileRunning) {
      const isAgain = chart.entryLeaf(to) === path;
      return isAgain ? absolute(chart, `${path}.${RUNNING}`) : targetFrom(chart, `${path}.${RUNNING}.${IDLE}`, to);
    }
    if (chart.entryLeaf(to) !== path) return targetFrom(chart, site === "state" ? path : `${path}.${IDLE}`, to);
    if (action) return this.#substate(RUNNING, site);
    return site === "substate" ? IDLE : undefined;
  }

  #substate(name: string, site: Site): string {
    const { path } = this.#state;
    return site === "substate" || this.#whileRunning
      ? name
      : descendantFrom(this.#lowering.chart, path, `${path}.${name}`);
  }
}
