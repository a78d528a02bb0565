import type { Pointer, Timer } from "@rsa/schemas";
import { DELAY_UNITS, MEND_DELAY, millisecondsIn } from "../machine/model/delays.ts";
import { quote } from "../machine/model/wording.ts";
import { type Declared, descendantsOf, lineageOf } from "./outline.ts";
import { invalid, type Scope } from "./scope.ts";
import { checkSignalIsOpen } from "./signals.ts";

const MOST_DAYS = 36_500;

export function resolveTimers(scope: Scope, state: Declared): Timer[] | undefined {
  const { after = [] } = state.body;
  const resolve = ({ delay, signal }: Omit<Timer, "delayMs">, at: Pointer): Timer => {
    checkSignalIsOpen(scope, signal, `${at}/signal`, state);
    checkIsNoOutcome(scope, signal, `${at}/signal`, state);
    return { delay, delayMs: millisecondsOf(scope, delay, `${at}/delay`), signal };
  };
  const timers = Array.isArray(after)
    ? after.flatMap((one, index) => resolve(one, `${state.at}/after/${index}`))
    : [resolve(after, `${state.at}/after`)];
  return timers.length > 0 ? timers.sort((a, b) => a.delayMs - b.delayMs) : undefined;
}

function millisecondsOf(scope: Scope, delay: string, at: Pointer): number {
  const ms = millisecondsIn(delay);
  if (ms === undefined) {
    invalid(scope, at, `${quote(delay)} is not a delay.`, MEND_DELAY);
  } else if (ms > MOST_DAYS * DELAY_UNITS.d) {
    invalid(scope, at, `A delay may be at most ${MOST_DAYS} days.`, "Shorten it, or remove the timer.");
  }
  return ms ?? Number.NaN;
}

/** A timer and an action may not share a signal, because one could then be taken for the other. */
function checkIsNoOutcome(scope: Scope, signal: string, at: Pointer, state: Declared): void {
  const top =
    lineageOf(state).findLast((one) => one === state || Object.hasOwn(one.body.transitions ?? {}, signal)) ?? state;
  const owner = [top, ...descendantsOf(top)].find(({ body }) => {
    const work = body.runtime_action ?? body.call;
    return work?.on_success === signal || work?.on_failure === signal;
  });
  const help = "Give the timer a signal of its own. Both may lead to the same state.";
  if (owner) invalid(scope, at, `${quote(signal)} is also an outcome of ${quote(owner.path)}.`, help);
}
