import type { Pointer } from "@rsa/schemas";
import type { ManifestTests } from "@rsa/schemas/manifest";
import { BASE, START } from "../machine/actors/file-gate.ts";
import type { TestsTask } from "../machine/actors/tests.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import { resolveSince } from "./file-gates.ts";
import type { Declared } from "./outline.ts";
import { defined, invalid, type Scope, unique } from "./scope.ts";

const DEFAULT_TIMEOUT_MS = 600_000;

/** The keys that only one expectation has a use for. */
const ONLY_FOR = { fixes: "pass", checks: "pass", named: "failure" } as const;

/** Resolves a `runtime_action` of the kind `tests`. */
export function resolveTests(scope: Scope, action: ManifestTests, at: Pointer, state: Declared): TestsTask {
  const { expect = "pass", fixes } = action;
  for (const [key, only] of Object.entries(ONLY_FOR)) {
    if (key in action && expect !== only)
      invalid(scope, `${at}/${key}`, `${quote(key)} has no effect with \`expect: ${expect}\`.`, "Remove it.");
  }
  const written = [action.since ?? (expect === "pass" ? BASE : START)].flat();
  if (expect === "failure" && written.length > 1)
    invalid(scope, `${at}/since`, "An expected failure is new since one baseline.", 'Name one, such as "#start".');

  const failures = [...scope.outline.values()].flatMap(({ body: { runtime_action: other } }) =>
    other?.kind === "tests" && other.expect === "failure" ? (other.record_as ?? []) : [],
  );
  if (fixes !== undefined && !failures.includes(fixes)) {
    const help = suggest(fixes, failures) ?? `Give an action with \`expect: failure\` the key \`record_as: ${fixes}\`.`;
    invalid(scope, `${at}/fixes`, `No expected failure is recorded as ${quote(fixes)}.`, help);
  }
  return defined({
    kind: "tests",
    expect,
    since: unique(written.map((since) => resolveSince(scope, since, `${at}/since`, state))),
    fixes,
    named: action.named === undefined ? undefined : resolveExpression(scope, action.named, `${at}/named`, ["context"]),
    before: unique(action.before ?? []),
    checks: unique(action.checks ?? []),
    timeoutMs: action.timeout_ms ?? DEFAULT_TIMEOUT_MS,
  });
}
