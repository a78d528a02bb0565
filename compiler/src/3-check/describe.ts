import type { Pointer, Transition } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import { BYPASS } from "../machine/lower/config.ts";
import type { Branch, Chart } from "../machine/model/chart.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import type { BareMove } from "./moves.ts";
import type { Breach } from "./order/breach.ts";
import { shownRun } from "./witness/shown-run.ts";

export const nameOf = ({ signal, from }: Transition): string => `${quote(signal)} in ${quote(from)}`;

/** Where the manifest names a branch's target. */
export function placeOf({ at }: Transition, { via, label = "" }: Branch): string {
  if (via === "route") return childOf(`${at}/judgment/routes`, label);
  return `${at}/${{ target: "target", fallback: "judgment/fallback_target", escalate: "judgment/escalate/target" }[via]}`;
}

function arrowOf({ signal, transition, branch }: BareMove): string {
  if (!transition || !branch) return signal === BYPASS ? "(bypass)" : "(preemption)";
  return branch.via === "target" ? signal : `${signal} (${branch.label ?? branch.via})`;
}

/** The steps of a run, for a finding's `path`. */
export function pathOf(chart: Chart, moves: BareMove[]): NonNullable<Finding["path"]> {
  return moves.map((move) => ({
    at: move.transition?.at ?? chart.state(move.from).at,
    message: `${move.from} --${arrowOf(move)}--> ${move.to}`,
  }));
}

const SHOWN_AT_EACH_END = 4;

/** The same on one line, with the middle of a long run left out. */
export function routeOf(moves: BareMove[]): string {
  const hops = moves.map((move) => `--${arrowOf(move)}--> ${move.to}`);
  const hidden = hops.length - 2 * SHOWN_AT_EACH_END;
  if (hidden > 1) hops.splice(SHOWN_AT_EACH_END, hidden, `… ${hidden} more moves …`);
  return [moves[0]?.from, ...hops].join(" ");
}

/** The part of a finding that shows a breach. */
export function shownBreach(chart: Chart, { moves, run }: Breach): Pick<Finding, "path" | "run"> {
  return { path: pathOf(chart, moves), ...(run && { run: shownRun(run) }) };
}

/** Says that `subject` can do what `claim` says, or only that it may, and by which moves. */
export function breachText(subject: string, claim: string, { moves, run }: Breach): string {
  const route = moves.length === 0 ? "a run starts there" : routeOf(moves);
  if (run) return `${subject} can ${claim}: ${route}.`;
  return `${subject} may ${claim}: ${route}. No run along this path was found, and none was ruled out.`;
}

/** An invariant that a run breaks, or that the graph does not prove and no run was found to break. */
export function brokenInvariant(chart: Chart, at: Pointer, subject: string, claim: string, breach: Breach): Finding {
  const code = breach.run ? "invariant-violated" : "unproven-invariant";
  return { code, message: breachText(subject, claim, breach), at, ...shownBreach(chart, breach) };
}
