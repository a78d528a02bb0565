import type { Rule } from "../analysis.ts";
import { assertionsHold } from "./assertions-hold.ts";
import { guardsCanFail } from "./guards-can-fail.ts";
import { guardsCanPass } from "./guards-can-pass.ts";
import { hooksComeToRest } from "./hooks-come-to-rest.ts";
import { invariantsHold } from "./invariants-hold.ts";
import { judgmentsGate } from "./judgments-gate.ts";
import { runsCanFinish } from "./runs-can-finish.ts";
import { statesAreReachable } from "./states-are-reachable.ts";
import { transitionsAreWitnessed } from "./transitions-are-witnessed.ts";
import { transitionsGetTheirTurn } from "./transitions-get-their-turn.ts";

/** The rules, ordered so that a cause is reported before its consequences. */
export const RULES: Rule[] = [
  guardsCanPass,
  guardsCanFail,
  transitionsGetTheirTurn,
  hooksComeToRest,
  statesAreReachable,
  runsCanFinish,
  invariantsHold,
  assertionsHold,
  judgmentsGate,
  transitionsAreWitnessed,
];
