// The keys that say how often an action is tried, and what may cut it short.
import type { Pointer, Retry } from "@rsa/schemas";
import type { ManifestAction } from "@rsa/schemas/manifest";
import { quote } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import type { Declared } from "./outline.ts";
import { defined, ignored, invalid, type Scope, unique } from "./scope.ts";
import { checkSignalIsOpen } from "./signals.ts";
import { millisecondsOf } from "./timers.ts";

export function resolveRetry(scope: Scope, { retry, kind }: ManifestAction, actionAt: Pointer): Retry | undefined {
  if (!retry) return undefined;
  const at = `${actionAt}/retry`;
  if (kind === "expression" || kind === "json_schema") {
    const message = `\`retry\` has no effect where \`kind\` is ${quote(kind)}, since each attempt would see the same context.`;
    return void ignored(scope, at, message);
  }
  const { attempts, delay = "1s", factor = 1 } = retry;
  const unless = resolveExpression(scope, retry.unless, `${at}/unless`, ["error"]);
  return defined({ attempts, delayMs: millisecondsOf(scope, delay, `${at}/delay`), factor, unless });
}

export function resolveCancelOn(scope: Scope, action: ManifestAction, state: Declared): string[] | undefined {
  action.cancel_on?.forEach((signal, index) => {
    const at = `${state.at}/runtime_action/cancel_on/${index}`;
    if (signal === action.on_success || signal === action.on_failure) {
      const help = "Give the cancellation a signal of its own. Both may lead to the same state.";
      invalid(scope, at, `${quote(signal)} is an outcome of this action, so it cannot cancel it.`, help);
    } else checkSignalIsOpen(scope, signal, at, state);
  });
  const signals = unique(action.cancel_on);
  return signals.length > 0 ? signals : undefined;
}
