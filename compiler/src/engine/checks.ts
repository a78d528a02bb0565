import { preconditionsOf } from "../3-lower/checks.ts";
import type { Check } from "../3-lower/config.ts";
import {
  type Args,
  contractBreaches,
  payloadOf,
  type Rules,
  signalOf,
  trialContext,
  unmet,
} from "../3-lower/runtime.ts";
import { evaluate, explain, guardScope } from "../guards/evaluate.ts";

/** A longer guard would bury the cause. The view shows it whole. */
const LONGEST_QUOTED = 160;

/** Why a transition's synchronous checks fail, or undefined if they pass. */
export function whyNot(rules: Rules, { transition, leaf, afterModule }: Check, args: Args): string | undefined {
  const { contract, guard, guardMessage, guardModule, from } = transition;
  const signal = signalOf(args);
  if (!afterModule && contract) {
    const breaches = contractBreaches(payloadOf(signal), contract.fields);
    if (breaches.length > 0) {
      return [`${breaches.join("; ")}.`, contract.refusalHint, ...contract.notes].filter(Boolean).join(" ");
    }
  }
  if (!afterModule && guard) {
    const context = trialContext(rules, args);
    const scope = guardScope({ payload: signal.payload ?? {}, context, signal: signal.type, state: from, leaf });
    const result = evaluate(guard, scope);
    if ("error" in result || !result.value) {
      const cause = "error" in result ? result.error : explain(guard, scope);
      const source = guard.source.trim();
      const lead =
        guardMessage ?? (source.length > LONGEST_QUOTED ? "The guard is false" : `The guard \`${source}\` is false`);
      return cause ? `${lead.replace(/\.$/, "")} (${cause}).` : lead;
    }
  }
  const needs = afterModule || guardModule === undefined ? preconditionsOf(transition) : undefined;
  const missing = needs ? unmet(rules, args, needs, afterModule) : [];
  return missing.length > 0 ? `The judgment lacks its evidence: ${missing.join("; ")}.` : undefined;
}
