import type { Pointer, StatePath } from "@rsa/schemas";
import { closest, quote, suggest } from "../machine/model/wording.ts";
import { type Declared, lineageOf } from "./outline.ts";
import { invalid, type Scope } from "./scope.ts";

/** A path from the root, or else from the state that declares it or the nearest of its ancestors. */
export function resolveTarget<Written extends string | undefined>(
  scope: Scope,
  written: Written,
  at: Pointer,
  from?: Declared,
): StatePath | Written {
  if (written === undefined) return written;
  const { outline, document } = scope;
  const nearby = lineageOf(from)
    .map(({ path }) => `${path}.${written}`)
    .find((path) => outline.has(path));
  if (!outline.has(written)) {
    if (nearby === undefined) reportUnknown(scope, written, at);
    return nearby ?? written;
  }
  if (nearby !== undefined) {
    const message = `${quote(written)} is read from the root, but could also mean ${quote(nearby)}.`;
    document.complain({ code: "ambiguous-target", message, at });
  }
  return written;
}

function reportUnknown({ outline, document }: Scope, written: string, at: Pointer): void {
  if (document.report.isFull) return;
  const states = [...outline.values()];
  const names = states.map((state) => state.name);
  const name = closest(written.split(".").at(-1) ?? "", names);
  const meant = closest(written, outline.keys()) ?? states.find((state) => state.name === name)?.path;
  const isSignal = states.some(({ body }) => document.entries(body.transitions).some(([key]) => key === written));
  const point = /^#?(start|base)$/i.exec(written)?.[1];
  const other =
    isSignal && /^\/invariants\/\d+\/only_after$/.test(at)
      ? `{ signal: ${written} }`
      : point && /\/files(\/\d+)?\/since$/.test(at)
        ? `"#${point.toLowerCase()}"`
        : meant;
  const help = other === undefined ? undefined : `Did you mean ${quote(other)}?`;
  document.complain({ code: "unknown-target", message: `There is no state ${quote(written)}.`, help, at });
}

/** A top-level state. A longer path is the same as its first part, where entering that leads down it. */
export function resolveInitialState(scope: Scope, written: string): StatePath {
  const at = "/initial_state";
  const lineage = lineageOf(scope.outline.get(resolveTarget(scope, written, at)));
  const top = lineage.at(-1)?.path ?? written;
  if (
    lineage.some(({ name, path, parent }) => parent && ![name, path].includes(parent.body.initial_substate ?? name))
  ) {
    const help = `Write ${quote(`initial_state: ${top}`)}, and choose the substate with \`initial_substate\`.`;
    invalid(scope, at, `A run starts by entering ${quote(top)}, which does not lead to ${quote(written)}.`, help);
  }
  return top;
}

/** The child that entry goes to, named by itself or by its full path. */
export function resolveInitialSubstate(scope: Scope, state: Declared): StatePath | undefined {
  const { children, body, path, at } = state;
  const written = body.initial_substate;
  const names = children.map(({ name }) => name);
  if (written === undefined) {
    if (children.length > 0) {
      const help = `Add ${quote(`initial_substate: ${names[0]}`)}.`;
      invalid(scope, `${at}/substates`, `${quote(path)} has substates but no \`initial_substate\`.`, help);
    }
    return undefined;
  }
  const child = children.find((one) => one.name === written || one.path === written);
  if (!child) {
    const message = `${quote(path)} has no substate ${quote(written)}.`;
    const help = suggest(written, names);
    scope.document.complain({ code: "unknown-target", message, help, at: `${at}/initial_substate` });
  }
  return child?.path;
}
