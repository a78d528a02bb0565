import type { Expression, Model } from "@rsa/schemas";
import { pathsRead, withoutEvent } from "../machine/guards/walk.ts";
import { chartOf } from "../machine/model/chart.ts";
import { isCollection } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import type { Scope } from "./scope.ts";

/** Returns the expressions at any depth of a part of the model. */
function expressionsIn(part: unknown): Expression[] {
  if (!isCollection(part)) return [];
  return "source" in part && isCollection(part.ast) && "kind" in part.ast
    ? [part as unknown as Expression]
    : Object.values(part).flatMap(expressionsIn);
}

/** Returns each `ROOT.KEY` whose `output` an expression in this part of the model reads. */
function outputsRead(part: unknown): Set<string> {
  const readers = expressionsIn(part).filter(({ source }) => source.includes("output"));
  const paths = readers.flatMap(({ ast }) => pathsRead(ast)).map(withoutEvent);
  return new Set(paths.filter((path) => path[2] === "output").map((path) => path.slice(0, 2).join(".")));
}

/** Marks each command whose `output` an expression reads. A cut there would lose data, or open a gate. */
export function keepOutputsWhole({ document }: Scope, model: Model): void {
  let anywhere: Set<string> | undefined;
  for (const { path, at, action } of model.states) {
    if (action?.task.kind !== "command") continue;
    const outcomes = [action.onSuccess, action.onFailure].map((signal) => chartOf(model).transitionsOn(signal, path));
    anywhere ??= outputsRead(model.states);
    if (!anywhere.has(`context.${action.recordAs}`) && !outputsRead(outcomes).has("payload.runtime_result")) continue;
    action.task.wholeOutput = true;
    const message = `An expression reads the \`output\` of ${quote(path)}, which mixes in standard error and hides what looks like a secret.`;
    document.complain({ code: "reads-output", message, at: `${at}/runtime_action` });
  }
}
