import type { Pointer } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import { childOf } from "../1-parse/pointer.ts";
import { quote } from "../diagnostics/wording.ts";

type Kind = "state" | "signal" | "context key";

const XSTATE_RULES: [RegExp, string][] = [
  [/^$/, "it is empty"],
  [/\*/, "XState reads `*` as a wildcard"],
  [/^#/, "XState reads a leading `#` as an id"],
  [/^xstate\./, "XState keeps names that start with `xstate.` for itself"],
];

const RULES: Record<Kind, [RegExp, string][]> = {
  signal: XSTATE_RULES,
  state: [
    ...XSTATE_RULES,
    [/\./, "a `.` separates a state from its substates"],
    [/^__proto__$/, "XState cannot hold a state of that name"],
  ],
  "context key": [
    [/^\$pending$/, "the machine keeps the signal that it is deciding on there"],
    [/^__proto__$/, "a JavaScript object cannot hold it"],
  ],
};

/** Refuses the few names that mean something to the machine. */
export function checkName(document: Document, kind: Kind, name: string | undefined, at: Pointer, on?: "key"): void {
  if (name === undefined) return;
  const reason = RULES[kind].find(([pattern]) => pattern.test(name))?.[1];
  if (reason === undefined) return;
  const message = `${quote(name)} cannot name a ${kind}: ${reason}.`;
  document.complain({ code: "invalid-value", message, help: `Rename the ${kind}.`, at, on });
}

export function checkContextKeys(document: Document, map: object | undefined, at: Pointer): void {
  for (const key of Object.keys(map ?? {})) checkName(document, "context key", key, childOf(at, key), "key");
}
