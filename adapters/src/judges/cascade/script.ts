import { SCRIPT, scriptRuling } from "@rsa/compiler/machine";
import type { AdapterDeclined, JudgmentAdapter, JudgmentRequest, Ruling } from "@rsa/schemas";
import { redactText } from "../../redact.ts";

/** Script needs no timeout or breaker: the guard language ends in bounded time and reaches nothing outside. */
export function ruleByScript(request: JudgmentRequest): Ruling | AdapterDeclined {
  return scriptRuling(request, redactText) ?? { declined: "the criterion is prose (give the judgment a `script`)" };
}

/** Evaluates a judgment's expression over the whole scope of a guard. */
export const scriptAdapter: JudgmentAdapter = {
  name: SCRIPT,
  async judge(request) {
    const ruling = ruleByScript(request);
    return "declined" in ruling ? ruling : { answers: ruling.answers ?? {} };
  },
};
