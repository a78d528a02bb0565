import type { Need } from "../../machine/guards/needs.ts";
import { textOf } from "../logic/conditions.ts";
import { startSearch } from "../logic/effort.ts";
import { Guess, type Problem, type Settable, type Solution } from "./guess.ts";
import { put, type Repair } from "./put.ts";
import { conjuncts, repairsOf } from "./repairs.ts";
import { fieldsIn } from "./values.ts";

/** How many repairs one search may try. It is a count, so every computer gives the same result. */
const EFFORT = 4000;
/** How often one need may be repaired along one line of the search. */
const RETRIES = 4;
/** How many values are followed up for one need. Later needs can still change them. */
const BREADTH = 2;
/** The search recurses once for each repair that it follows up. */
const DEPTH = 1000;

interface Task extends Need {
  tries: number;
}

const isGiven = ({ node, want }: Need): boolean => node.kind === "literal" && node.value === (want === "truthy");

const isSame = (a: Need, b: Need): boolean => textOf(a) === textOf(b);

const tasksOf = (needs: Need[], tries: number): Task[] => needs.flatMap(conjuncts).map((need) => ({ ...need, tries }));

/**
 * Looks for a payload, and context, that meet a problem's needs. It starts from an empty payload and repairs one
 * unmet need at a time, keeping those already met. Where the syntax suggests nothing that works, each field that
 * the need reads is tried with the `spare` values.
 */
export function solve(problem: Problem, settable: Settable, spare: unknown[] = []): Solution | undefined {
  if (problem.needs.every(isGiven)) return { payload: problem.fixedPayload ?? {}, patch: {} };
  let effort = EFFORT;
  const isSpent = startSearch();

  const ids = new Map<string, number>();
  const visited = new Set<string>();

  /** Two needs that undo each other's repairs lead back to the same guess, which need not be searched again. */
  function isVisited(tasks: Task[], { payload, patch }: Guess): boolean {
    for (const task of tasks) if (!ids.has(textOf(task))) ids.set(textOf(task), ids.size);
    const key = JSON.stringify([[...new Set(tasks.map((task) => ids.get(textOf(task))))].sort(), payload, patch]);
    return visited.size === visited.add(key).size;
  }

  function* candidates(need: Need, guess: Guess): Generator<Repair> {
    yield* repairsOf(need, guess);
    for (const field of spare.length > 0 ? fieldsIn(need.node) : []) {
      // A field that cannot be set yields nothing, and still takes time.
      for (const value of spare) if (--effort >= 0 && !isSpent()) yield* put(field, value, guess);
    }
  }

  function search(agenda: Task[], met: Task[], guess: Guess, depth: number): Solution | undefined {
    const index = agenda.findIndex((task) => !guess.meets(task));
    const task = agenda[index];
    if (!task) return guess.solution();
    if (task.tries >= RETRIES || depth >= DEPTH) return undefined;
    if (task.tries > 0 && isVisited([...met, ...agenda], guess)) return undefined;
    const kept = [...met, ...agenda.slice(0, index)];
    const brokenBy = (repair: Repair): Task[] =>
      repair.guess === guess ? [] : kept.filter((one) => !repair.guess.meets(one));
    const follow = (repair: Repair, broken: Task[]): Solution | undefined => {
      const again = [task, ...broken].map((one) => ({ ...one, tries: one.tries + 1 }));
      // A repair may ask for the very need that it repairs, as one of a sum does. That need is asked again anyway.
      const smaller = tasksOf(repair.needs, task.tries).filter((one) => !isSame(one, task));
      const next = [...smaller, ...again, ...agenda.slice(index + 1)];
      const stillMet = kept.filter((one) => !broken.includes(one));
      return search(next, stillMet, repair.guess, depth + 1);
    };

    const disruptive: [Repair, Task[]][] = [];
    let followed = 0;
    for (const repair of candidates(task, guess)) {
      if (--effort < 0 || isSpent()) return undefined;
      const complete = repair.needs.length === 0;
      if (complete && (followed >= BREADTH || !repair.guess.meets(task))) continue;
      const broken = brokenBy(repair);
      if (broken.length > 0) {
        disruptive.push([repair, broken]);
        continue;
      }
      if (complete) followed++;
      const solution = follow(repair, broken);
      if (solution) return solution;
    }
    for (const [repair, broken] of disruptive.slice(0, BREADTH)) {
      const solution = follow(repair, broken);
      if (solution) return solution;
    }
    return undefined;
  }

  return isHopeless(problem, settable)
    ? undefined
    : search(tasksOf(problem.needs, 0), [], new Guess(problem, settable), 0);
}

/** Whether an unmet need reads nothing that the search may set. Asking first saves solving the needs before it. */
export function isHopeless(problem: Problem, settable: Settable): boolean {
  if (problem.needs.every(isGiven)) return false;
  const start = new Guess(problem, settable);
  return problem.needs.flatMap(conjuncts).some((need) => !start.canChange(need.node) && !start.meets(need));
}
