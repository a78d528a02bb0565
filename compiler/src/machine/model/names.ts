import { RsaError } from "@rsa/schemas";

export type NameKind = "state" | "signal" | "context key";

const XSTATE_RULES: [RegExp, string][] = [
  [/^$/, "it is empty"],
  [/\*/, "XState reads `*` as a wildcard"],
  [/^#/, "XState reads a leading `#` as an id"],
  [/^xstate\./, "XState keeps names that start with `xstate.` for itself"],
];

const RULES: Record<NameKind, [RegExp, string][]> = {
  signal: [...XSTATE_RULES, [/^.{1025}/s, "it has more than 1,024 characters"]],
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

/** Why this is one of the few names that mean something to the machine, if it is. */
export function nameFault(kind: NameKind, name: string): string | undefined {
  return RULES[kind].find(([pattern]) => pattern.test(name))?.[1];
}

/** For a signal that comes from outside the manifest. */
export function checkSignalName(name: unknown): void {
  const fault = typeof name === "string" ? nameFault("signal", name) : "it is no text";
  if (fault) throw new RsaError("bad-signal", `${JSON.stringify(name)?.slice(0, 80)} is not a signal: ${fault}.`);
}

/** Whether a finished state of this name is a success, where nothing says which are. */
export const isSuccessName = (name: string): boolean => /^(DONE|COMPLETED|SUCCESS)$/i.test(name);
