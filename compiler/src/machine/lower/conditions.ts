// Contracts and preconditions mean what they lower to here. The evaluator runs these expressions, the printer
// prints them and the prover reads them, so the three cannot disagree.
import type { FieldRule, Json, Node, Transition } from "@rsa/schemas";
import { allOf, binary, CONTEXT, literal, member, PAYLOAD } from "../guards/build.ts";
import { evaluate, explain } from "../guards/evaluate.ts";
import type { Scope } from "../guards/scope.ts";
import { faultsOf, listFaults, obeys } from "./value-rules.ts";

/** Something that must hold before a transition goes on. */
export interface Condition {
  ast: Node;
  /** Why it does not hold in this scope. */
  explain(scope: Scope): string;
}

/** A longer guard would bury the cause. The view shows it whole. */
const LONGEST_QUOTED = 160;
const LACKS_EVIDENCE = "The judgment lacks its evidence";

const read = (ast: Node, scope: Scope): unknown => (evaluate({ ast }, scope) as { value?: unknown }).value;

export const holds = ({ ast }: Condition, scope: Scope): boolean => Boolean(read(ast, scope));

function together(parts: Condition[], say: (faults: string) => string): Condition[] {
  const faults = (scope: Scope): string[] => parts.flatMap((part) => (holds(part, scope) ? [] : part.explain(scope)));
  const ast = allOf(parts.map((part) => part.ast));
  return parts.length === 0 ? [] : [{ ast, explain: (scope) => say(faults(scope).join("; ")) }];
}

function fieldAt(root: Node, [first = "", ...rest]: string[]): Node {
  const body = rest.reduce((object, key) => member(object, key, true), member(root, first));
  return rest.length === 0 ? body : { kind: "chain", body };
}

function fieldCondition(path: string[], rule: FieldRule): Condition {
  const [field, name] = [fieldAt(PAYLOAD, path), ["payload", ...path].join(".")];
  return { ast: obeys(field, rule), explain: (scope) => listFaults(faultsOf(name, read(field, scope) as Json, rule)) };
}

function contractOf({ contract }: Transition): Condition[] {
  const { fields = {}, refusalHint, notes = [] } = contract ?? {};
  const parts = Object.entries(fields).map(([name, rule]) => fieldCondition([name], rule));
  return together(parts, (faults) => [`${faults}.`, refusalHint, ...notes].filter(Boolean).join(" "));
}

/** The words with which a false guard's reason begins. */
function leadOf({ guard, guardMessage }: Transition): string {
  const source = guard?.source.trim() ?? "";
  const lead = guardMessage ?? `The guard ${source.length > LONGEST_QUOTED ? "" : `\`${source}\` `}is false`;
  return `${lead.replace(/\.$/, "")} (`;
}

function guardOf(transition: Transition): Condition[] {
  const { guard } = transition;
  return guard ? [{ ast: guard.ast, explain: (scope) => `${leadOf(transition)}${explain(guard, scope)}).` }] : [];
}

/** What a judgment needs before it is asked. */
export function preconditionsOf({ judgment }: Transition): Condition[] {
  const present = (path: string): Condition => ({
    ast: binary(fieldAt(CONTEXT, path.split(".")), "!=", literal(null)),
    explain: () => `context.${path} is missing`,
  });
  const parts = [
    ...(judgment?.requiredContextPaths ?? []).map(present),
    ...Object.entries(judgment?.requiredPayload ?? {}).map(([path, rule]) => fieldCondition(path.split("."), rule)),
  ];
  return together(parts, (faults) => `${LACKS_EVIDENCE}: ${faults}.`);
}

/** Which condition gave this reason. The ledger records a transition's conditions as one check. */
export function conditionBehind(transition: Transition, reason: string): "contract" | "guard" | "precondition" {
  if (reason.startsWith(LACKS_EVIDENCE)) return "precondition";
  const isGuards = transition.guard !== undefined && reason.startsWith(leadOf(transition));
  return transition.contract && !isGuards ? "contract" : "guard";
}

/** Returns a refusal's reason without the values that a guard read, so that the refusals by one guard are alike. */
export function causeOfRefusal(transitions: Transition[], reason: string): string {
  const lead = transitions
    .filter(({ guard }) => guard)
    .map(leadOf)
    .find((one) => reason.startsWith(one));
  return lead ? `${lead.slice(0, -" (".length)}.` : reason;
}

/** All that is checked before any actor is asked. A guard module may supply what the judgment needs, so goes first. */
export function conditionsOf(transition: Transition): Condition[] {
  const preconditions = transition.guardModule === undefined ? preconditionsOf(transition) : [];
  return [...contractOf(transition), ...guardOf(transition), ...preconditions];
}
