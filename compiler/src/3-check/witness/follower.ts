import type { Chart } from "../../machine/model/chart.ts";
import type { Choices } from "../choices.ts";
import { type BareMove, isSameMove } from "../moves.ts";
import type { Route } from "../routes.ts";
import { Driver, shows } from "./driver.ts";
import { movesOf, play, type Trial } from "./trials.ts";

/** A node in the tree of routes. Routes with the same beginning share their nodes. */
interface Fork {
  next: [BareMove, Fork][];
  /** Whether a run has stood here at rest, and whether one has waited here for an action. */
  taken: Set<boolean>;
}

/** How many other ways are tried for the signals that a run sends itself in one step. */
const DIVERSIONS = 32;

const branchOf = (fork: Fork | undefined, move: BareMove): Fork | undefined =>
  fork?.next.find(([known]) => isSameMove(known, move))?.[1];

function treeOf(routes: Route[]): Fork {
  const root: Fork = { next: [], taken: new Set() };
  const forks = new Map<Route, Fork>([[undefined, root]]);
  for (const route of routes) {
    const fresh: NonNullable<Route>[] = [];
    for (let step = route; step && !forks.has(step); step = step.before) fresh.push(step);
    for (const step of fresh.reverse()) {
      const parent = forks.get(step.before) as Fork;
      const { move } = step.edge;
      if (move && !branchOf(parent, move)) parent.next.push([move, { next: [], taken: new Set() }]);
      forks.set(step, move ? (branchOf(parent, move) as Fork) : parent);
    }
  }
  return root;
}

/** Concrete runs of the real machine along routes of the graph, as far as each can be followed, the shortest first. The routes begin where the run `start` stands, or else at the start. */
export function* follow(chart: Chart, choices: Choices, routes: Route[], start?: Trial): Generator<Trial> {
  const driver = new Driver(chart, choices);

  function onward(run: Trial, move: BareMove): Trial | undefined {
    const work = chart.workOf(move.from);
    const outcome = move.signal === work?.onSuccess ? "success" : "failure";
    const mustEnd = run.step.waitingFor && !chart.cancels(move.signal, move.from);
    if (mustEnd || move.signal === work?.onSuccess || move.signal === work?.onFailure)
      return driver.endAction(run, outcome).run;
    if (!move.transition) return play(chart.model, run, { signal: { type: move.signal } }, []);
    for (const choice of choices.leadingTo(move)) {
      const next = driver.canSend(move.from, choice) && driver.send(run, choice).run;
      if (next) return next;
    }
    // A route leaves out the timers that no transition takes, and one of those may be due first.
    const isTimed = choices.senderOf(move.from, move.transition) === "timer";
    const earlier = isTimed
      ? run.timers.map(({ signal: type }) => play(chart.model, run, { signal: { type, origin: "timer" } }, []))
      : [];
    const dropped = earlier.find((other) => other && movesOf(other).length === 0);
    return dropped && onward(dropped, move);
  }

  function diverted(original: Trial | undefined): Trial[] {
    const runs = original ? [original] : [];
    const tried = new Set<object>();
    for (const run of runs) {
      for (const own of driver.ownSignals(run)) {
        for (const choice of choices.of(own.position.state, own.signal.type)) {
          const isFresh = tried.size < DIVERSIONS && !tried.has(choice);
          const other = isFresh && !shows(run, own.position.state, choice) && driver.divert(run, own, choice).run;
          if (other) runs.push(other);
          tried.add(choice);
        }
      }
    }
    return runs;
  }

  const root = treeOf(routes);
  const queue = (start ? [start] : diverted(driver.start())).map((run): [Trial, Fork] => [run, root]);
  for (const [run, from] of queue) {
    yield run;
    const fork = run.step.runaway ? undefined : run === start ? from : movesOf(run).reduce(branchOf, from);
    const waits = run.step.waitingFor !== undefined;
    if (!fork || fork.taken.has(waits)) continue;
    fork.taken.add(waits);
    for (const [move] of fork.next) for (const next of diverted(onward(run, move))) queue.push([next, fork]);
  }
}
