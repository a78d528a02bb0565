import { isJsonObject, type JsonObject } from "@rsa/schemas";
import { closest, listOf, quote } from "../machine/model/wording.ts";
import type { Document } from "./document.ts";
import type { Tree } from "./tree.ts";

/** A state or a transition of the extended skill, as the entry `key` of `map`. */
interface Part {
  map: JsonObject;
  key: string;
  /** For a transition, the human gate of its state. */
  gate?: unknown;
}

export function dropEntry({ slots }: Tree, map: JsonObject, key: string): void {
  delete map[key];
  slots.get(map)?.delete(key);
}

/** Returns each part by its name in `remove`. A substate comes after a signal of the same name, and so wins. */
function partsOf(states: unknown, prefix = ""): [string, Part][] {
  if (!isJsonObject(states)) return [];
  return Object.entries(states).flatMap(([name, state]): [string, Part][] => {
    const { transitions, substates, human_gate: gate } = isJsonObject(state) ? state : ({} as JsonObject);
    const map = isJsonObject(transitions) ? transitions : {};
    return [
      [prefix + name, { map: states, key: name }],
      ...Object.keys(map).map((key): [string, Part] => [`${prefix}${name}.${key}`, { map, key, gate }]),
      ...partsOf(substates, `${prefix}${name}.`),
    ];
  });
}

/** An option whose signal is gone is no longer offered. */
function dropOptions(tree: Tree, gate: unknown, signal: string): void {
  if (!isJsonObject(gate) || !isJsonObject(gate.signals)) return;
  for (const [option, sent] of Object.entries(gate.signals)) {
    if (sent !== signal) continue;
    dropEntry(tree, gate.signals, option);
    if (Array.isArray(gate.options)) gate.options = gate.options.filter((one) => one !== option);
  }
}

/** Returns help for a name that is none of `known`: what it may stand for, or else what there is in its place. */
function helpToFind(name: string, known: string[]): string {
  const lastOf = (path: string): string => path.slice(path.lastIndexOf(".") + 1);
  const state = known.findLast((path) => name.startsWith(`${path}.`));
  const prefix = state === undefined ? "" : `${state}.`;
  const inside = known.filter((path) => path.startsWith(prefix));
  const slip = closest(name, known);
  const last = closest(lastOf(name), inside.map(lastOf));
  const meant = slip === undefined ? inside.filter((path) => lastOf(path) === last) : [slip];
  if (meant.length > 0) return `Did you mean ${listOf(meant, "or")}?`;
  const nearest = inside.filter((path) => path === prefix + lastOf(path));
  const choice = `${state === undefined ? "The extended skill" : quote(state)} has ${listOf(nearest, "and") || "nothing inside it"}.`;
  return `${choice} Name a state by its whole path, or a signal as \`STATE.SIGNAL\`.`;
}

/** Takes what a manifest lists under `remove` out of the manifest that it extends. */
export function removeParts(base: Tree, document: Document): void {
  const { remove = null } = document.data as JsonObject;
  if (remove === null) return;
  const help = "Write it as in `remove: [REFACTOR, GREEN.ASK_PERSON]`. Invariants cannot be removed.";
  if (!Array.isArray(remove)) {
    document.complain({ code: "invalid-value", message: "`remove` must be a list.", help, at: "/remove" });
    return;
  }
  const parts = new Map(partsOf((base.data as JsonObject).states));
  for (const [index, written] of remove.entries()) {
    const name = document.slot(remove, String(index))?.text ?? JSON.stringify(written);
    const part = parts.get(name);
    if (part) {
      dropEntry(base, part.map, part.key);
      dropOptions(base, part.gate, part.key);
    } else {
      document.complain({
        code: "unknown-target",
        message: `The extended skill has no state or signal ${quote(name)}.`,
        help: /^invariants/.test(name) ? help : helpToFind(name, [...parts.keys()]),
        at: `/remove/${index}`,
      });
    }
  }
}
