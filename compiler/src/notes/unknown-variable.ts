import type { Model } from "@rsa/schemas";
import { closest, quote } from "../diagnostics/wording.ts";
import { chartOf } from "../model/chart.ts";
import type { ReadSkill } from "./rule.ts";

/** What the runtime gives a template beside the context's keys. */
const GIVEN = {
  prompt: ["context", "state", "activeStatePath", "manifest"],
  deliverable: [
    "context",
    "skillName",
    "currentState",
    "current_state",
    "jobId",
    "events",
    "transitions",
    "lastUpdated",
    "timestamp",
  ],
};
/** Each unknown name is held against each declared one, and a hostile skill has thousands of both. */
const MOST_COMPARISONS = 200_000;

/** A caller may set any key, so an undeclared name is suspect only where it is close to a declared one. */
export function unknownVariable({ model, document, templates }: ReadSkill): void {
  const keys = declaredKeys(model);
  let comparisons = 0;
  for (const { kind, path, source, span } of templates.reads) {
    const isInContext = path[0] === "context";
    const name = path[isInContext ? 1 : 0];
    const given = isInContext ? [] : GIVEN[kind];
    if (name === undefined || keys.has(name) || given.includes(name)) continue;
    comparisons += keys.size;
    if (comparisons > MOST_COMPARISONS) return;
    const meant = closest(name, [...keys, ...given]);
    if (meant === undefined) continue;
    const message = `Nothing declares ${quote(name)}. Did you mean ${quote(meant)}?`;
    document.report.add(source.diagnose({ code: "unknown-variable", message }, span));
  }
}

function declaredKeys(model: Model): Set<string> {
  const ofStates = model.states.flatMap(({ onEnter, onExit, contextScope = [], humanGate }) => [
    ...[...onEnter, ...onExit].flatMap(({ setContext = {} }) => Object.keys(setContext)),
    ...contextScope,
    ...(humanGate ? ["user_choice", "user_feedback"] : []),
  ]);
  return new Set([
    ...model.contextKeys,
    ...Object.keys({ ...model.defaultContext, ...model.contextSchema }),
    ...chartOf(model).ownedKeys(),
    ...(model.supervision ? [model.supervision.task] : []),
    ...ofStates,
  ]);
}
