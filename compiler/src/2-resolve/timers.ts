import type { Deadline, Expression, Pointer, State, Timer } from "@rsa/schemas";
import { evaluate } from "../machine/guards/evaluate.ts";
import { pathsRead } from "../machine/guards/walk.ts";
import { timeIn } from "../machine/lower/attempts.ts";
import { DELAY_UNITS, MEND_DELAY, millisecondsIn } from "../machine/model/delays.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import { type Declared, descendantsOf, lineageOf } from "./outline.ts";
import { invalid, type Scope } from "./scope.ts";
import { checkSignalIsOpen } from "./signals.ts";

const MOST_DAYS = 36_500;

export function resolveTimers(scope: Scope, state: Declared): Pick<State, "timers" | "deadlines"> {
  const { after = [] } = state.body;
  const timers: Timer[] = [];
  const deadlines: Deadline[] = [];
  [after].flat().forEach(({ delay, at: source, signal }, index) => {
    const at = `${state.at}/after${Array.isArray(after) ? `/${index}` : ""}`;
    checkSignalIsOpen(scope, signal, `${at}/signal`, state);
    checkIsNoOutcome(scope, signal, `${at}/signal`, state);
    if (delay !== undefined && source !== undefined)
      invalid(scope, `${at}/at`, "A timer cannot have both `delay` and `at`.", "Keep one, or list two timers.");
    if (delay !== undefined) timers.push({ delay, delayMs: millisecondsOf(scope, delay, `${at}/delay`), signal });
    const time = resolveTime(scope, source, `${at}/at`);
    if (time) deadlines.push({ at: time, signal });
  });
  return {
    timers: timers.length > 0 ? timers.sort((a, b) => a.delayMs - b.delayMs) : undefined,
    deadlines: deadlines.length > 0 ? deadlines : undefined,
  };
}

function resolveTime(scope: Scope, source: string | undefined, at: Pointer): Expression | undefined {
  const help = `Write an expression such as \`context.until\`. A fixed time needs inner quotes: \`"'2030-01-31T12:00:00Z'"\`.`;
  const isBareTime = /^\d{4}-\d\d-\d\d/.test(source ?? "");
  if (isBareTime) return void invalid(scope, at, "`at` is an expression, and not a time.", help);
  const time = resolveExpression(scope, source, at, ["context"]);
  if (!time || pathsRead(time.ast).length > 0) return time;
  const fixed = evaluate(time, {});
  if ("error" in fixed || timeIn(fixed.value) === undefined)
    invalid(scope, at, "This gives no ISO time with a zone, and no milliseconds since 1970.", help);
  return time;
}

export function millisecondsOf(scope: Scope, delay: string, at: Pointer): number {
  const ms = millisecondsIn(delay);
  if (ms === undefined) {
    invalid(scope, at, `${quote(delay)} is not a delay.`, MEND_DELAY);
  } else if (ms > MOST_DAYS * DELAY_UNITS.d) {
    invalid(scope, at, `A delay may be at most ${MOST_DAYS} days.`, "Shorten it.");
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
