import type { State, StatePath, Transition } from "@rsa/schemas";
import { getAdjacencyMap } from "@xstate/graph";
import type { AnyActorLogic, AnyActorScope, AnyMachineSnapshot } from "xstate";
import { gateOf, gatesOf, kindOf } from "../machine/actors/kinds.ts";
import type { ActionResult } from "../machine/actors/runtime-action.ts";
import { invocationIn, stateValue } from "../machine/engine/engine.ts";
import { buildMachine } from "../machine/engine/machine.ts";
import { inertScope } from "../machine/engine/scope.ts";
import { type Heading, type Invocation, type Meaning, RUNNING } from "../machine/lower/config.ts";
import type { Sent } from "../machine/lower/runtime.ts";
import { callEnded } from "../machine/lower/waiting.ts";
import { branchesOf, type Chart, isRuntimes, timersAndDeadlinesOf } from "../machine/model/chart.ts";
import { reportProgress } from "../node/progress.ts";
import { type Choice, type Choices, outcomeDemand } from "./choices.ts";
import { type BareMove, runtimeEdges } from "./moves.ts";

/** A leaf, what it waits for, and the hook signals that are still to be handled there. */
export interface Vertex {
  leaf: StatePath;
  /** A run may be seen here: no signal of its own is still to be handled, and none is being decided. */
  atRest: boolean;
  /** What the run does here. It is `lost` once too many of its own signals were waiting to follow them. */
  phase: "idle" | "running" | "deciding" | "due" | "lost";
  edges: GraphEdge[];
}

/** What sets an edge off. `result` is the signal that the `end` of an action or a call sends. */
export interface Cause {
  by: "caller" | "hook" | "timer" | "end" | "result" | "gate" | "resume";
  signal: string;
  /** The transition whose checks pass. */
  aim?: Transition;
  outcome?: ActionResult["outcome"];
  /** A paused call sends again the outcome that it has kept. */
  isKept?: boolean;
}

export interface GraphEdge {
  to: Vertex;
  move?: BareMove;
  /** The move in whose place this edge is taken, if that one's assignments fail. */
  undone?: BareMove;
  /** What the context and the payload must meet. */
  condition?: Pick<Choice, "signal" | "checks">;
  fires?: TimerOf;
  /** Absent where no run can count on the edge, as with a crash, a bypass or a preemption. */
  cause?: Cause;
  /** Script never rules this way here, though another judge might. */
  unscripted?: boolean;
}

/** One of a state's timers, counted as `timersAndDeadlinesOf` lists them. */
export type TimerOf = { state: State; index: number };

interface Configuration {
  snapshot: AnyMachineSnapshot;
  leaf: StatePath;
  /** The signals that the run has sent itself, in order. Absent once there were too many to follow. */
  due?: Sent[];
  /** How it came about. Absent if another probe has the same result. */
  arrival?: Omit<GraphEdge, "to">;
}

/** An event, and the one transition whose checks are to pass. */
interface Probe extends Sent {
  aim?: Transition;
  by?: Cause["by"];
  isKept?: boolean;
  isDue?: boolean;
  assignmentsFail?: boolean;
  fires?: TimerOf;
  /** The leaf that history is to lead to. */
  resumes?: StatePath;
}

/** With more signals waiting than this, any signal is taken to come at any time. That only adds paths. */
const LONGEST_QUEUE = 4;

/** A paused action is started again without a move, perhaps after timers that nothing took. */
const RESUME: Probe = { type: "#resume", by: "resume" };

/**
 * Traverses the skill's XState machine through every signal and every outcome of every actor. A guard is open
 * unless the prover has shut it, and context is left out, so the graph is finite and holds every run that can happen.
 * The start comes first.
 */
export function traverse(chart: Chart, choices: Choices): Vertex[] {
  const adjacency = getAdjacencyMap(steppedLogic(chart, choices), {
    events: (configuration: Configuration) =>
      withFailures(chart, withHistory(chart, configuration, probesAt(chart, choices, configuration))),
    serializeState: keyOf,
    serializeEvent: (probe: Probe) =>
      JSON.stringify([
        probe.type,
        probe.aim?.at,
        probe.output,
        probe.assignmentsFail,
        probe.fires?.state.path,
        probe.fires?.index,
        probe.resumes,
        probe.isKept,
      ]),
  }) as unknown as Record<string, { state: Configuration; transitions: Record<string, { state: Configuration }> }>;

  const entries = Object.entries(adjacency);
  const vertices = new Map(
    entries.map(([key, { state }]): [string, Vertex] => [
      key,
      {
        leaf: state.leaf,
        atRest: !state.due?.length && !state.snapshot.hasTag("deciding"),
        phase: phaseOf(state),
        edges: [],
      },
    ]),
  );
  const vertexAt = (key: string): Vertex => vertices.get(key) as Vertex;
  for (const [key, { transitions }] of entries) {
    vertexAt(key).edges = Object.values(transitions).flatMap(({ state }) =>
      state.arrival ? { to: vertexAt(keyOf(state)), ...state.arrival } : [],
    );
  }
  return [...vertices.values()];
}

function phaseOf({ snapshot, due }: Configuration): Vertex["phase"] {
  if (!due) return "lost";
  if (snapshot.hasTag("deciding")) return "deciding";
  return due.length > 0 ? "due" : snapshot.hasTag("running") ? "running" : "idle";
}

function keyOf({ snapshot, due }: Configuration): string {
  const sender = snapshot.context.$pending?.signal.origin;
  return JSON.stringify([snapshot.value, sender, due?.map((signal) => signal.type)]);
}

/** The machine, made to stop after each microstep, so that the traversal can branch in the middle of a hook chain. */
function steppedLogic(chart: Chart, choices: Choices): AnyActorLogic {
  let probed: Probe | undefined;
  let raised: Sent[] = [];
  let meanings: (Meaning | undefined)[] = [];
  const machine = buildMachine(chart.model, (check) => check.afterModule || check.transition === probed?.aim, {
    canAssign: () => !probed?.assignmentsFail,
    leftAt: (_, [, leaf]) => leaf === probed?.resumes,
  });
  const ignore = (): void => {};
  for (const name of ["emitSignal", "reportOutcome", "reportCall", "setContext", "store", "markLeaf"])
    machine.implementations.actions[name] = ignore;
  // The context is left out, so there is no input to check.
  Object.assign(machine.config, { context: {} });
  const taken = new Set(chart.model.states.flatMap(({ transitions }) => transitions.map(({ signal }) => signal)));
  const actionExecutor: AnyActorScope["actionExecutor"] = ({ type, info, params }) => {
    // A signal that no transition takes changes nothing, and would only fill the queue.
    if (type === "emitSignal" && taken.has(String(params))) raised.push({ type: String(params), origin: "hook" });
    if (type !== "reportOutcome" && type !== "reportCall") return;
    raised.push({
      type: (params as Record<string, string>)[(info.event as Sent).output.outcome] as string,
      origin: "action",
    });
  };
  const scope = inertScope((_, meaning) => meanings.push(meaning), actionExecutor);
  const queued = (waiting: Sent[] | undefined): Sent[] | undefined =>
    waiting && waiting.length + raised.length <= LONGEST_QUEUE ? [...waiting, ...raised] : undefined;

  const logic = {
    getInitialSnapshot(): Configuration {
      const snapshot = machine.getInitialSnapshot(scope, undefined);
      return { snapshot, leaf: chart.entryLeaf(chart.model.initial), due: queued([]) };
    },
    transition(from: Configuration, probe: Probe): Configuration {
      if (probe === RESUME) {
        const snapshot = machine.resolveState({ value: stateValue(from.leaf, RUNNING), context: {} });
        return { snapshot, leaf: from.leaf, due: from.due, arrival: { cause: causeOf(probe) } };
      }
      reportProgress("walking the machine");
      [probed, raised, meanings] = [probe, [], []];
      const snapshot = machine.transition(from.snapshot, probe, scope);
      // If XState reported no microsteps, the graph would have no moves, and every invariant would seem to hold.
      if (meanings.length === 0)
        throw new Error("XState reported no microstep. Install the version that is asked for.");
      const [meaning] = meanings;
      const due = queued(probe.isDue ? from.due?.slice(1) : from.due);
      const moveOf = ({ to, transition, branch }: Heading): BareMove => ({
        signal: transition?.signal ?? probe.type,
        from: from.leaf,
        to: chart.entryLeaf(to),
        transition,
        branch,
      });
      const move = meaning?.kind === "move" ? moveOf(meaning) : undefined;
      const undone = meaning?.kind === "refuse" && meaning.because === "assign" ? moveOf(meaning.heading) : undefined;
      const passed = meaning?.kind === "wait" ? invocationIn(snapshot)?.transition : (move ?? undone)?.transition;
      const condition = passed
        ? choices.of(from.leaf, passed.signal).find(({ transition }) => transition === passed)
        : (probe.isDue || probe.fires) && !probe.aim
          ? choices.of(from.leaf, probe.type).at(-1)
          : meaning?.kind === "outcome" && probe.output && chart.state(from.leaf).action
            ? outcomeDemand(chart, from.leaf, probe.output.outcome)
            : undefined;
      const arrival = { move, undone, condition, fires: probe.fires, cause: causeOf(probe) };
      const isRepeat = probe.assignmentsFail && !undone;
      return { snapshot, leaf: move?.to ?? from.leaf, due, arrival: isRepeat ? undefined : arrival };
    },
  };
  return logic as unknown as AnyActorLogic;
}

function causeOf({ by, type: signal, aim, output, isKept }: Probe): Cause | undefined {
  return by && { by, signal, aim, outcome: by === "end" ? output.outcome : undefined, isKept };
}

/** A failed assignment uses up a signal that the run sent itself. After a caller's, the run is where it was. */
function withFailures({ model, hasDeadlines }: Chart, probes: Probe[]): Probe[] {
  const failing =
    model.variables || hasDeadlines ? probes.filter(({ isDue, fires, output }) => isDue || fires || output) : [];
  return [...probes, ...failing.map((probe) => ({ ...probe, assignmentsFail: true }))];
}

/** A move into a state with history is tried once for each leaf that it can end in. */
function withHistory(chart: Chart, { snapshot, leaf }: Configuration, probes: Probe[]): Probe[] {
  if (!chart.hasHistory) return probes;
  return probes.flatMap((probe) => {
    const transitions = [probe.aim, invocationIn(snapshot)?.transition].filter((one) => one !== undefined);
    const ways = [
      ...transitions.flatMap(branchesOf),
      ...runtimeEdges(chart, leaf).filter(({ type }) => type === probe.type),
    ];
    const leaves = new Set(ways.flatMap(({ to }) => chart.destinations(leaf, to).slice(1)));
    return [probe, ...[...leaves].map((resumes) => ({ ...probe, resumes }))];
  });
}

function probesAt(chart: Chart, choices: Choices, { snapshot, leaf, due }: Configuration): Probe[] {
  const [next] = due ?? [];
  const aimsOf = (type: string): Probe["aim"][] => [
    ...choices.contenders(leaf, type),
    ...(choices.mayRefuse(leaf, type) ? [undefined] : []),
  ];
  // A hook's signal is handled after a gate has answered, and before a runtime action starts.
  if (next && !snapshot.hasTag("deciding")) {
    return aimsOf(next.type).map((aim) => ({
      ...next,
      aim,
      isDue: true,
      by: next.origin === "hook" ? "hook" : "result",
    }));
  }
  const invocation = invocationIn(snapshot);
  const answers = invocation && [...outcomesOf(invocation, choices), { type: `xstate.error.actor.${invocation.src}` }];
  if (answers && (invocation.transition || !chart.state(leaf).action?.cancelOn)) return answers;

  const signals = choices
    .signalsAt(leaf)
    .flatMap((type) =>
      choices.contenders(leaf, type).map((aim) => ({ type, aim, origin: choices.senderOf(leaf, aim) })),
    );
  const hasOutcome = chart.workOf(leaf) !== undefined && !due;
  const timers = (chart.isFinished(leaf) ? [] : chart.lineage(leaf)).flatMap((state) =>
    timersAndDeadlinesOf(state).flatMap(({ signal: type }, index) =>
      aimsOf(type).map((aim) => ({ type, aim, origin: "timer", by: "timer" as const, fires: { state, index } })),
    ),
  );
  // A timer's signal that was left to a person is sent again with their verdict, however many timers have fired since.
  const mayAwaitVerdict = ({ type, aim }: Probe): boolean =>
    timers.some((timer) => timer.type === type) && gatesOf(aim as Transition).some(({ kind }) => kind.leftToPerson);
  const ends = chart.state(leaf).call ? choices.outcomesOfCall(leaf) : [];
  const sent = [
    ...signals.filter(({ origin }) => !isRuntimes(origin)).map((probe): Probe => ({ ...probe, by: "caller" })),
    ...signals.filter(({ origin }) => origin === "action" && hasOutcome),
    ...timers,
    ...signals.filter((probe) => probe.origin === "timer" && mayAwaitVerdict(probe)),
  ];
  if (answers) return [...answers, ...sent.filter(({ type }) => chart.cancels(type, leaf))];
  return [
    ...sent,
    ...ends.flatMap((outcome) =>
      [false, true].map((isKept): Probe => ({ type: callEnded(leaf), output: { outcome }, by: "end", isKept })),
    ),
    ...(chart.state(leaf).action ? [RESUME] : []),
    ...runtimeEdges(chart, leaf),
  ];
}

function outcomesOf({ src, leaf, transition }: Invocation, choices: Choices): Probe[] {
  const rivals = transition && gateOf(src).noIsFalseGuard ? choices.contenders(leaf, transition.signal) : [];
  // After a gate says no, only later transitions are tried, so this one cannot be the one that passes.
  const others = rivals.filter((rival) => rival !== transition);
  const type = `xstate.done.actor.${src}`;
  return kindOf(src)
    .outputs(transition)
    .flatMap((output) => [undefined, ...others].map((aim) => ({ type, output, aim, by: transition ? "gate" : "end" })));
}
