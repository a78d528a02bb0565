import { LIMITS, type Pointer, type StatePath } from "@rsa/schemas";
import type { ManifestState } from "@rsa/schemas/manifest";
import type { Document } from "../1-parse/document.ts";
import { childOf } from "../machine/model/pointer.ts";
import { countOf } from "../machine/model/wording.ts";
import { checkName } from "./names.ts";

/** A state as written, with its place among the others. */
export interface Declared {
  name: string;
  path: StatePath;
  at: Pointer;
  body: ManifestState;
  parent?: Declared;
  children: Declared[];
}

/** In the manifest's order, each parent before its children. */
export type Outline = Map<StatePath, Declared>;

/** Undefined where there are more states or levels than the limits allow. */
export function outlineOf(document: Document, states: Record<string, ManifestState>): Outline | undefined {
  const outline: Outline = new Map();
  let count = 0;

  function add(map: ManifestState["substates"], mapAt: Pointer, level: number, parent?: Declared): boolean {
    return document.entries(map).every(([name, body = {}]) => {
      const at = childOf(mapAt, name);
      if (++count > LIMITS.states || level > LIMITS.stateDepth) {
        const limit = count > LIMITS.states ? countOf(LIMITS.states, "state") : `${LIMITS.stateDepth} levels of states`;
        document.complain({ code: "limit-exceeded", message: `A skill may have at most ${limit}.`, at, on: "key" });
        return false;
      }
      checkName(document, "state", name, at, "key");
      const state = { name, path: parent ? `${parent.path}.${name}` : name, at, body, parent, children: [] };
      outline.set(state.path, state);
      parent?.children.push(state);
      return add(body.substates, `${at}/substates`, level + 1, state);
    });
  }

  return add(states, "/states", 1) ? outline : undefined;
}

/** The state and its ancestors, from the state up. */
export function lineageOf(state: Declared | undefined): Declared[] {
  return state ? [state, ...lineageOf(state.parent)] : [];
}

export function descendantsOf(state: Declared): Declared[] {
  return state.children.flatMap((child) => [child, ...descendantsOf(child)]);
}
