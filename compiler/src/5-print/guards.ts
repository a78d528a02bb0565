import { preconditionsOf } from "../3-lower/checks.ts";
import type { Check } from "../3-lower/config.ts";
import { printExpression } from "../guards/print.ts";
import { block, Code, literal, quote } from "./literals.ts";

/** What printed guards call, of the machine's own helpers and of the guard language's. */
export interface GuardNeeds {
  machine: Set<string>;
  language: Set<string>;
}

/** A named guard as source text. */
export function printCheck({ transition, leaf, afterModule }: Check, { machine, language }: GuardNeeds): Code {
  const call = (helper: string, args: string[]): string => {
    machine.add(helper);
    return helper + (args.length === 1 ? `(${args[0]})` : block("(", args, ")"));
  };
  const { contract, guard, guardModule, from } = transition;
  const needs = afterModule || guardModule === undefined ? preconditionsOf(transition) : undefined;
  const parts: string[] = [];
  if (contract && !afterModule) parts.push(call("fits", [literal(contract.fields)]));
  if (guard && !afterModule) {
    const { code, names, helpers } = printExpression(guard);
    for (const helper of helpers) language.add(helper);
    const scope = names.length > 0 ? `{ ${names.join(", ")} }` : "";
    const where = leaf === from ? [quote(from)] : [quote(from), quote(leaf)];
    parts.push(call("holds", [`(${scope}) => ${code.startsWith("{") ? `(${code})` : code}`, ...where]));
  }
  if (needs) parts.push(call("hasEvidence", [literal(needs), String(afterModule)]));
  return new Code(call(afterModule ? "whenModulePassed" : "when", parts));
}
