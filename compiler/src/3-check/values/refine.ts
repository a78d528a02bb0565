// Answers a question on as few variables as it needs: where the route that it finds is closed to the other variables,
// those that close it are followed too, and the question is asked again.

import type { Need } from "../../machine/guards/needs.ts";
import type { Vertex } from "../graph.ts";
import { edgesOn, type Route } from "../routes.ts";
import { only } from "./domain.ts";
import type { Effects } from "./effects.ts";
import type { Watch } from "./liveness.ts";
import { sampleOf } from "./search.ts";
import type { Focus } from "./sketch.ts";
import type { Unfolder, ValuedVertex } from "./unfold.ts";

/** How many valuations are carried along one route. */
const WIDEST_FRONT = 16;
/** With more variables than this to follow, cheaper ways to an answer are tried first. */
const FEW = 2;

export interface Obstacles {
  /** The variables that close a route, in groups of which the first is the likeliest cause. None if it may be open. */
  groups: string[][];
  /** The needs on it that their values leave unmet. */
  missed: Need[];
}

export function obstaclesOn(effects: Effects, route: Route): Obstacles {
  const { valuations } = effects;
  const seen = new Set<string>();
  const [groups, missed]: [string[][], Need[]] = [[], []];
  const edges = edgesOn(route);
  const touched = edges.flatMap((edge) => effects.of(edge)?.touched ?? []);
  let front = [only(touched, effects.opening)];
  for (const edge of edges) {
    const effect = effects.of(edge);
    if (!effect) continue;
    for (const name of effect.tested) seen.add(name);
    const split = new Set(effect.tested.length > FEW ? [] : effect.tested);
    const next = front.flatMap((values) => {
      const passings = effects.through(edge, values, split);
      return passings.map(({ values: changed }) => {
        const result = passings.length > 1 ? new Map(values) : values;
        for (const [name, value] of changed) result.set(name, value);
        return result;
      });
    });
    if (next.length > WIDEST_FRONT) {
      // Keep only what they agree on.
      const [first = new Map()] = next;
      front = [new Map([...first].filter(([name, value]) => next.every((other) => other.get(name) === value)))];
    } else if (next.length > 0) front = next;
    else {
      const parts = effect.needs.flatMap((need) => valuations.partsOf(need));
      const unmet = parts.filter((part) => front.every((values) => valuations.miss(part, values)));
      missed.push(...unmet);
      // The obstacle nearest to the route's end has the most to do with the question.
      groups.unshift(
        unmet.flatMap(({ node }) => valuations.readsOf(node).names),
        effect.touched,
      );
      for (const values of front) for (const name of effect.touched) values.delete(name);
    }
  }
  return { groups: groups.length > 0 ? [...groups, [...seen]] : [], missed };
}

export interface Suspicion {
  /** The routes that could not be ruled out, the likeliest first. With none, the question is settled. */
  routes: Route[];
  /** The variables that were followed. */
  names: string[];
}

export interface Question {
  /** The routes that it is about, in an unfolding that follows at least `names`. */
  find(vertices: ValuedVertex[]): Route[];
  names?: string[];
  watch?: Watch;
  /** With this, it is first asked of a sketch of the graph. */
  focus?: Focus;
}

/** The likeliest group of variables that close a route, without those that are followed already. */
function freshIn(groups: string[][], known: Set<string>): string[] {
  const fresh = groups.map((group) => [...new Set(group)].filter((name) => !known.has(name)));
  return fresh.find((group) => group.length > 0) ?? [];
}

function isRuledOutInSketch(unfolder: Unfolder, { find, names = [] }: Question, focus: Focus): boolean {
  const { effects } = unfolder;
  const isWritten = (name: string): boolean =>
    focus.edges.some((edge) => effects.of(edge)?.writes.some(({ values }) => values.some(([key]) => key === name)));
  for (let followed = names; ; ) {
    const vertices = unfolder.sketch(followed, focus);
    if (!vertices) return false;
    const routes = find(vertices);
    if (routes.length === 0) return true;
    const fresh = freshIn(obstaclesOn(effects, routes[0]).groups, effects.withSources(followed));
    // Of many variables, those that the question's own edges set are the likeliest to matter.
    const likely = fresh.length > FEW ? fresh.filter(isWritten) : fresh;
    if (likely.length === 0) return false;
    followed = [...followed, ...likely];
  }
}

export function suspects(unfolder: Unfolder, question: Question): Suspicion {
  const { find, names = [], watch, focus } = question;
  if (focus && isRuledOutInSketch(unfolder, question, focus)) return { routes: [], names };
  const ask = (followed: string[]): Suspicion | undefined => {
    const vertices = unfolder.unfold(followed, watch);
    return vertices && { routes: find(vertices), names: followed };
  };
  let answer = ask(names) ?? { routes: find(unfolder.plain()), names: [] };
  let isSampled = false;
  while (answer.routes.length > 0) {
    const { routes, names: followed } = answer;
    const known = unfolder.effects.withSources(followed);
    const { groups, missed } = obstaclesOn(unfolder.effects, routes[0]);
    const fresh = freshIn(groups, known);
    if (fresh.length === 0) break;
    if (known.size + fresh.length > FEW && !isSampled) {
      // A route that is open to all variables ends the search, however many they are.
      isSampled = true;
      const open = find(sampleOf(unfolder.effects, unfolder.graph[0] as Vertex, missed));
      if (open.length > 0) return { routes: open, names: followed };
    }
    for (const name of fresh.length > FEW ? fresh : []) {
      const alone = ask([...followed, name]);
      if (alone?.routes.length === 0) return alone;
    }
    // A route with many obstacles gets twice the variables in each round, so that it takes few rounds.
    const others = [...new Set(groups.slice(0, -1).flat())].filter((name) => !known.has(name) && !fresh.includes(name));
    const more = known.size > FEW ? others.slice(0, known.size) : [];
    const finer = (more.length > 0 && ask([...followed, ...fresh, ...more])) || ask([...followed, ...fresh]);
    if (!finer) break;
    answer = finer;
  }
  return answer;
}
