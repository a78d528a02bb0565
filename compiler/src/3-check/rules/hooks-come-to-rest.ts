import { LIMITS, type Pointer } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import type { Move } from "../../machine/engine/types.ts";
import type { Chart } from "../../machine/model/chart.ts";
import type { Rule } from "../analysis.ts";
import { pathOf, routeOf } from "../describe.ts";
import { emittersOf } from "../moves.ts";
import { shownRun } from "../witness/shown-run.ts";
import { movesOf, type Trial } from "../witness/trials.ts";

/** No signal sets off hooks that emit for ever, or past the limit. The proof is a run that does. */
export const hooksComeToRest: Rule = ({ chart, runaways }) => {
  const findings = new Map<Pointer, Finding>();
  for (const run of runaways) {
    const finding = explain(chart, run);
    if (!findings.has(finding.at)) findings.set(finding.at, { ...finding, run: shownRun(run) });
  }
  return [...findings.values()];
};

/** The moves that repeat at the end, if any do. */
function cycleIn(moves: Move[]): Move[] | undefined {
  const last = moves.at(-1);
  const earlier = moves
    .slice(0, -1)
    .findLastIndex((move) => move.from === last?.from && move.transition === last.transition);
  return earlier < 0 ? undefined : moves.slice(earlier + 1);
}

function explain(chart: Chart, run: Trial): Finding {
  const moves = movesOf(run);
  const emitters = ({ from, to }: Move): Pointer[] => emittersOf(chart, from, to).map(({ at }) => `${at}/emit_signal`);
  const cycle = cycleIn(moves);
  if (cycle?.flatMap(emitters).length) {
    // However a run enters the cycle, it is reported once, from the state that the manifest declares first.
    const order = (move: Move): number => chart.model.states.indexOf(chart.state(move.to));
    const [first] = cycle.filter((move) => emitters(move).length > 0).sort((a, b) => order(a) - order(b)) as [Move];
    const turn = cycle.indexOf(first) + 1;
    const loop = [...cycle.slice(turn), ...cycle.slice(0, turn)];
    const message = `These hooks emit signals for ever: ${routeOf(loop)}.`;
    return { code: "signal-cycle", message, at: emitters(first)[0] as Pointer, path: pathOf(chart, loop) };
  }
  const route = moves.length > 0 ? `: ${routeOf(moves)}` : "";
  return {
    code: "signal-cycle",
    message: `Hooks emit more than ${LIMITS.hookSignalsInARow} signals in a row, so the runtime refuses the call${route}.`,
    help: "Let a caller send one of the signals, so that the run comes to rest in between.",
    at: moves.flatMap(emitters)[0] ?? chart.state(run.step.position.state).at,
    path: pathOf(chart, moves),
  };
}
