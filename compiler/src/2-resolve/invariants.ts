import type { Assertion, Invariant, Model, Pointer } from "@rsa/schemas";
import type { ManifestInvariant } from "@rsa/schemas/manifest";
import { pathsRead } from "../machine/guards/walk.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import { defined, invalid, type Scope, unique } from "./scope.ts";
import { resolveTarget } from "./targets.ts";
import { variableNames } from "./variables.ts";

export function resolveInvariants(scope: Scope): Pick<Model, "invariants" | "assertions"> {
  const invariants: Invariant[] = [];
  const assertions: Assertion[] = [];
  scope.manifest.invariants?.forEach((written, index) => {
    const at = `/invariants/${index}`;
    if (scope.document.declares(written, "always")) assertions.push(...resolveAssertion(scope, written, at));
    else invariants.push(...resolveOrder(scope, written, at));
  });
  return { invariants, assertions: assertions.length > 0 ? assertions : undefined };
}

function resolveOrder(scope: Scope, written: ManifestInvariant, at: Pointer): Invariant[] {
  const { state, only_after: after, since } = written;
  const missing = (["state", "only_after"] as const).find((key) => !scope.document.declares(written, key));
  if (missing) {
    const help = "Write `{state, only_after}`, or `{always: EXPRESSION}`.";
    invalid(scope, at, `This invariant needs ${quote(missing)}.`, help);
  }
  if (state === undefined || after === undefined) return [];
  const isState = typeof after === "string";
  return [
    defined({
      at,
      state: resolveTarget(scope, state, `${at}/state`),
      onlyAfter: isState
        ? resolveTarget(scope, after, `${at}/only_after`)
        : knownSignal(scope, after.signal, `${at}/only_after/signal`),
      bySignal: isState ? undefined : true,
      since: resolveTarget(scope, since, `${at}/since`),
    }),
  ];
}

function knownSignal({ document, outline }: Scope, signal: string, at: Pointer): string {
  const signals = unique(
    [...outline.values()].flatMap(({ body }) => document.entries(body.transitions).map(([name]) => name)),
  );
  if (!signals.includes(signal)) {
    const message = `No state has a transition for ${quote(signal)}.`;
    document.complain({ code: "unknown-signal", message, help: suggest(signal, signals), at });
  }
  return signal;
}

function resolveAssertion(scope: Scope, written: ManifestInvariant, at: Pointer): Assertion[] {
  for (const key of ["only_after", "since"].filter((one) => one in written))
    invalid(
      scope,
      `${at}/${key}`,
      `${quote(key)} means nothing beside \`always\`.`,
      "Make it an invariant of its own.",
    );
  const always = resolveExpression(scope, written.always, `${at}/always`, ["context"]);
  if (!always) return [];
  const names = variableNames(scope);
  const other = pathsRead(always.ast).find(([, key]) => key === undefined || !names.includes(key));
  if (other) {
    const message = `\`always\` may read only variables, and ${quote(other.slice(0, 2).join("."))} is none.`;
    invalid(scope, `${at}/always`, message, suggest(other[1] ?? "", names) ?? "Declare it under `variables`.");
  }
  return [defined({ at, state: resolveTarget(scope, written.state, `${at}/state`), always })];
}
