// Proves an `always` of variables whose values are not followed, from the guards of the moves that lead to a vertex.

import type { Node } from "@rsa/schemas";
import { anyOf, binary, CONTEXT, member } from "../../machine/guards/build.ts";
import { failing, passing, substitute } from "../../machine/guards/needs.ts";
import { nodesOf, pathOf, pathsRead } from "../../machine/guards/walk.ts";
import { lower } from "../../machine/lower/lower.ts";
import { obeys } from "../../machine/lower/value-rules.ts";
import type { Chart } from "../../machine/model/chart.ts";
import type { Choices } from "../choices.ts";
import { contextKeysIn, isSteady } from "../logic/conditions.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";
import type { BareMove } from "../moves.ts";
import { isImpossible } from "../prover/prove.ts";
import { openingWrites, type Write, writesOf } from "../writes.ts";
import { stepOf } from "./domain.ts";
import type { ValuedVertex } from "./unfold.ts";

/** Each use of a variable repeats its expression, so a long row of hooks could spell out one of exponential size. */
const MOST_REWRITES = 3;

const keysIn = (node: Node): string[] => contextKeysIn([passing(node)]);

/** The vertices at which `claim` may be false: `mayFail` says so of their values, and some move to them does not settle it. */
export function verticesInDoubt(
  chart: Chart,
  choices: Choices,
  vertices: ValuedVertex[],
  claim: Node,
  mayFail: (vertex: ValuedVertex) => boolean,
): Set<ValuedVertex> {
  const answers = [new Map<BareMove, boolean>(), new Map<BareMove, boolean>()] as const;
  const doubted = new Set(holdsAtStart(chart, claim) ? [] : vertices.slice(0, 1).filter(mayFail));
  const agenda = new Set(vertices);
  for (const vertex of agenda) {
    agenda.delete(vertex);
    const held = !doubted.has(vertex);
    const known = answers[held ? 1 : 0];
    for (const { to, move } of vertex.edges) {
      if (doubted.has(to) || !mayFail(to)) continue;
      if (move && !known.has(move)) known.set(move, holdsAfter(chart, choices, claim, move, held));
      if (move ? known.get(move) : held) continue;
      doubted.add(to);
      agenda.add(to);
    }
  }
  return doubted;
}

function holdsAtStart(chart: Chart, claim: Node): boolean {
  const wanted = before(chart, claim, openingWrites(chart));
  if (!wanted || keysIn(wanted).some((name) => chart.takesInput(name))) return false;
  const result = resultOf(wanted, { context: lower(chart.model).rules.defaults });
  return result !== THROWS && Boolean(result);
}

function holdsAfter(chart: Chart, choices: Choices, claim: Node, move: BareMove, held: boolean): boolean {
  const writes = writesOf(chart, move);
  const wanted = before(chart, claim, writes);
  if (!wanted) return false;
  if (wanted === claim && held) return true;
  const checks = (move.transition && choices.leadingTo(move)[0]?.checks) ?? [];
  const names = [...new Set([claim, wanted].flatMap(keysIn))];
  const rules = names.flatMap((name) => {
    const rule = chart.variable(name);
    return rule ? obeys(member(CONTEXT, name), rule) : [];
  });
  const given = [...rules, ...wholeSteps(chart, writes, names), ...(held ? [claim] : [])];
  return isImpossible([...checks, ...given.map(passing), failing(wanted)], move.signal);
}

/** What must be true before these writes for the claim to be true after them. Undefined where that cannot be said. */
function before(chart: Chart, claim: Node, writes: Write[]): Node | undefined {
  let [wanted, rewrites, isPastOwn] = [claim, 0, false];
  for (const { values, isOwn } of writes.toReversed()) {
    const keys = keysIn(wanted);
    const read = values.filter(([name]) => keys.includes(name));
    if (read.length === 0) continue;
    // A transition's own values do not see what exit hooks wrote.
    if (isPastOwn || ++rewrites > MOST_REWRITES) return undefined;
    if (!read.every(([name, value]) => standsFor(chart, name, value, wanted))) return undefined;
    if (!isOwn && read.some(([, value]) => pathsRead(value).some(([root]) => root !== "context"))) return undefined;
    wanted = substitute(wanted, new Map(read.map(([name, value]) => [`context.${name}`, value])));
    isPastOwn = isOwn === true;
  }
  return wanted;
}

/** Whether, within `claim`, an expression means what the variable that it was stored in does. */
function standsFor(chart: Chart, name: string, value: Node, claim: Node): boolean {
  // Storing makes a copy as JSON, which has no identity and no negative zero.
  const isCopied = ["array", "object"].includes(chart.variable(name)?.type ?? "");
  const isSame = !isCopied || (pathOf(value) !== undefined && keysIn(claim).every((key) => key === name));
  const isPlain = nodesOf(claim).every((part) =>
    part.kind === "arrow"
      ? !part.params.includes("payload")
      : part.kind !== "builtin" && !(part.kind === "binary" && ["/", "**"].includes(part.operator)),
  );
  return isSteady(chart, value) && isSame && isPlain;
}

/** The prover knows no arithmetic, so it is told that a step of one takes no whole number past another. */
function wholeSteps(chart: Chart, writes: Write[], names: string[]): Node[] {
  const whole = names.filter((name) => chart.variable(name)?.integer);
  return writes
    .flatMap(({ values }) => values)
    .flatMap(([name, next]) => {
      const step = whole.includes(name) ? stepOf(name, next) : undefined;
      if (step !== 1 && step !== -1) return [];
      const [reached, within] = step === 1 ? ([">=", "<="] as const) : (["<=", ">="] as const);
      return whole
        .map((other) => member(CONTEXT, other))
        .map((bound) => anyOf([binary(member(CONTEXT, name), reached, bound), binary(next, within, bound)]));
    });
}
