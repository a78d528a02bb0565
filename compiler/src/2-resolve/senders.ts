import type { Pointer, SenderRule } from "@rsa/schemas";
import type { ManifestSender } from "@rsa/schemas/manifest";
import { quote } from "../machine/model/wording.ts";
import type { Declared } from "./outline.ts";
import { defined, invalid, type Scope, unique } from "./scope.ts";
import { resolveTarget } from "./targets.ts";

export function resolveSender(
  scope: Scope,
  { not = [], optional }: ManifestSender,
  at: Pointer,
  from: Declared,
): SenderRule {
  const states = not.map((state, index) => resolveTarget(scope, state, `${at}/not/${index}`, from));
  return defined({ not: unique(states), optional: optional || undefined });
}

/** Rejects a `sender` on a signal that the state itself sends, since nobody could ever pass it. */
export function checkHasSender(scope: Scope, signal: string, at: Pointer, { body }: Declared): void {
  const outcomes = [body.runtime_action, body.call].flatMap((work) => (work ? [work.on_success, work.on_failure] : []));
  const timers = [body.after ?? []].flat().map((timer) => timer.signal);
  if (![...outcomes, ...timers].includes(signal)) return;
  const help = body.call
    ? "Put `sender` on the `call`, to hold the child's signals to it."
    : "Put `sender` on a signal that an agent sends.";
  invalid(scope, at, `${quote(signal)} comes from the runtime, so it has no sender.`, help);
}
