// Lays a manifest over the one that it extends. Both are still unchecked, and each entry keeps its place in its own file.

import { isJsonObject, type Pointer } from "@rsa/schemas";
import { childOf } from "../machine/model/pointer.ts";
import type { Slot, Tree } from "./tree.ts";

type Data = Record<string, unknown>;
type Entry = [value: unknown, slot: Slot];

const STATE = "^/states/[^/]*(/substates/[^/]*)*";
const TRANSITION = new RegExp(`${STATE}/transitions/[^/]*$`);
const ACTION = new RegExp(`${STATE}/runtime_action$`);
const PATTERN = new RegExp(`${STATE}/transitions/[^/]*/files/(changed|unchanged|only)$`);
const COMMON_TO_ACTIONS = ["on_success", "on_failure", "record_as", "timeout_ms"];

/** Returns whether an inherited key makes no sense beside what the extending map says, and so is left out. */
function isSuperseded(key: string, base: Data, own: Data, at: Pointer): boolean {
  if (PATTERN.test(at)) return "use" in own || "from" in own;
  if (!ACTION.test(at)) return false;
  if ("kind" in own && own.kind !== base.kind) {
    const hasTimeout = ["command", "function", "tests"].includes(String(own.kind));
    return !COMMON_TO_ACTIONS.includes(key) || (key === "timeout_ms" && !hasTimeout);
  }
  return key === "command" ? "use" in own : (key === "use" || key === "default") && "command" in own;
}

/** Maps are merged by key, and anything else replaces. Invariants are added, and so is the `add` of a list of paths. */
export function mergeTrees(base: Tree, own: Tree): Tree {
  const slots = new Map([...base.slots, ...own.slots]);

  const entriesOf = (collection: object): [string, Entry][] =>
    [...(slots.get(collection) ?? [])].map(([key, slot]) => [key, [(collection as Data)[key], slot]]);
  const itemsOf = ([value, slot]: Entry): Entry[] =>
    Array.isArray(value) ? entriesOf(value).map(([, item]) => item) : [[value, slot]];

  function mapOf(entries: [string, Entry][]): Data {
    const map = Object.fromEntries(entries.map(([key, [value]]) => [key, value]));
    slots.set(map, new Map(entries.map(([key, [, slot]]) => [key, slot])));
    return map;
  }

  function listOf(items: Entry[]): unknown[] {
    const list = items.map(([value]) => value);
    slots.set(list, new Map(items.map(([, slot], index) => [String(index), slot])));
    return list;
  }

  function mergeMaps(under: Data, over: Data, at: Pointer): Data {
    const entries = new Map(entriesOf(under).filter(([key]) => !isSuperseded(key, under, over, at)));
    for (const [key, entry] of entriesOf(over)) {
      const inherited = entries.get(key);
      entries.set(key, inherited ? mergeEntries(inherited, entry, childOf(at, key)) : entry);
    }
    return mapOf([...entries]);
  }

  function mergeEntries(under: Entry, over: Entry, at: Pointer): Entry {
    const [[inherited], [value, slot]] = [under, over];
    if (at === "/invariants" && Array.isArray(inherited) && (value === null || Array.isArray(value)))
      return [listOf([...itemsOf(under), ...(value ? itemsOf(over) : [])]), slot];
    // A key without a value is as if left out.
    if (value === null && !slot.text) return under;
    if (!isJsonObject(value)) return over;
    if (/^\/paths\/[^/]*$/.test(at) && Object.keys(value).join() === "add") {
      const added = itemsOf(entriesOf(value)[0]?.[1] as Entry);
      const earlier = isJsonObject(inherited) ? entriesOf(inherited).find(([key]) => key === "add")?.[1] : undefined;
      const list = listOf([...itemsOf(earlier ?? under), ...added]);
      return [earlier ? mapOf([["add", [list, slot]]]) : list, slot];
    }
    // `GO: NEXT` is short for `GO: { target: NEXT }`.
    const map = TRANSITION.test(at) && typeof inherited === "string" ? mapOf([["target", under]]) : inherited;
    return isJsonObject(map) ? [mergeMaps(map, value, at), slot] : over;
  }

  return { data: mergeMaps(base.data as Data, own.data as Data, ""), slots };
}
