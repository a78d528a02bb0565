import type { Expression, Pointer, State } from "@rsa/schemas";
import { PATTERN_KEYS, partsOf } from "../machine/actors/file-gate.ts";
import { pathsRead } from "../machine/guards/walk.ts";
import { chartOf } from "../machine/model/chart.ts";
import { listOf } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";

/** Notes a gate that reads a key which `contextUpdates` can set, because any caller can then open it. */
export function openGate({ model, document }: ReadSkill): void {
  if (model.closedContext) return;
  const chart = chartOf(model);
  const closed = new Set([...chart.ownedKeys(), ...chart.protectedKeys()]);
  const open = model.states
    .flatMap(gatesOf)
    .flatMap(({ at, expression }) =>
      (expression ? pathsRead(expression.ast) : [])
        .filter(([root, key]) => root === "context" && (key === undefined || !closed.has(key)))
        .map((path) => ({ at, name: path.slice(0, 2).join(".") })),
    );
  if (!open[0]) return;
  const names = [...new Set(open.map(({ name }) => name))];
  const message = `This skill's gates read ${listOf(names, "and")}, which any caller can set with \`contextUpdates\`.`;
  document.complain({ code: "open-gate", message, at: open[0].at });
}

function gatesOf({ at, action, transitions }: State): { at: Pointer; expression?: Expression }[] {
  return [
    {
      at: `${at}/runtime_action/expression`,
      expression: action?.task.kind === "expression" ? action.task.expression : undefined,
    },
    ...transitions.flatMap(({ at, guard, files = [], judgment }) => [
      ...files
        .flatMap((rule) => PATTERN_KEYS.flatMap((key) => partsOf(rule[key] ?? [])))
        .map((part) => ({
          at: `${at}/files`,
          expression: typeof part === "object" && "from" in part ? part.from : undefined,
        })),
      { at: `${at}/guard`, expression: guard },
      { at: `${at}/judgment`, expression: judgment?.ask.script },
    ]),
  ];
}
