import type { Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { inPlace, passing } from "../../machine/guards/needs.ts";
import type { Rule } from "../analysis.ts";
import { nameOf } from "../describe.ts";
import { isImpossible } from "../prover/prove.ts";

/** No transition has a contract, a guard and preconditions that provably cannot all be met. */
export const guardsCanPass: Rule = ({ chart, choices }) =>
  chart.model.states.flatMap((state) => state.transitions.filter((one) => choices.isDead(one)).map(explain));

function explain(transition: Transition): Finding {
  const { at, guard, contract, judgment, signal } = transition;
  const code = "dead-transition";
  if (!guard) {
    const message = `No payload meets all that ${nameOf(transition)} requires of it.`;
    const help = "Make the fields' types and constants agree.";
    return { code, message, help, at: `${at}/${contract ? "payload_contract" : "judgment/precondition"}` };
  }
  if (isImpossible([passing(inPlace(guard, transition))], signal)) {
    return { code, message: `The guard of ${nameOf(transition)} can never be true.`, at: `${at}/guard` };
  }
  const rivals = [contract && "`payload_contract`", judgment && "judgment's preconditions"]
    .filter(Boolean)
    .join(" and ");
  const message = `The guard of ${nameOf(transition)} is false for every payload that meets its ${rivals}.`;
  return { code, message, help: "Make the guard agree with the fields' types and constants.", at: `${at}/guard` };
}
