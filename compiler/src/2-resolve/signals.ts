import type { Pointer } from "@rsa/schemas";
import { quote, suggest } from "../machine/model/wording.ts";
import { type Declared, descendantsOf, lineageOf } from "./outline.ts";
import { type Scope, unique } from "./scope.ts";

/** A signal that a state itself sends must have a transition that can be active there. */
export function checkSignalIsOpen({ document }: Scope, signal: string, at: Pointer, state: Declared): void {
  if (document.report.isFull) return;
  const maps = [...lineageOf(state), ...descendantsOf(state)].map(({ body }) => body.transitions);
  if (maps.some((transitions) => transitions && document.declares(transitions, signal))) return;
  const open = unique(maps.flatMap((transitions) => document.entries(transitions).map(([name]) => name)));
  const message = `${quote(state.path)} has no transition for ${quote(signal)}.`;
  document.complain({ code: "unknown-signal", message, help: suggest(signal, open), at });
}
