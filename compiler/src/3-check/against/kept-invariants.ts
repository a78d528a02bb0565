import type { Assertion, Invariant, Model } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import { analyse } from "../analysis.ts";
import { breachText, shownBreach } from "../describe.ts";
import { type Breach, breachOf, routesToBreach } from "../order/breach.ts";
import { describeBreach, InvariantMonitor } from "../order/invariant-monitor.ts";
import { breachOfAssertion } from "../values/assertions.ts";
import { blameIn } from "./blame.ts";
import type { Renaming } from "./renaming.ts";

const LEAD = "An earlier invariant";

function untold(stated: string, gone: string): Finding {
  const message = `${LEAD} said that ${stated}. ${quote(gone)} is gone, so the checker cannot tell whether it is kept.`;
  return { code: "weakened", message, at: "/states", on: "key" };
}

/** The invariants of the old skill that the new one does not keep, whether it still states them or not. */
export function lostInvariants(before: Model, after: Model, names: Renaming): Finding[] {
  const chart = chartOf(after);
  const lost = (subject: string, claim: string, breach: Breach | undefined): Finding[] =>
    breach
      ? [
          {
            code: "weakened",
            message: `${LEAD} is not kept. ${breachText(subject, claim, breach)}`,
            ...blameIn(before, after, names, breach.moves),
            ...shownBreach(chart, breach),
          },
        ]
      : [];

  function order(old: Invariant): Finding[] {
    const was = analyse(before);
    if (routesToBreach(was, new InvariantMonitor(was.chart, old)).length > 0) return [];
    const gone = [old.state, old.since].find((path) => path !== undefined && names.state(path) === undefined);
    if (gone !== undefined) return [untold(`${quote(old.state)} cannot ${describeBreach(old)}`, gone)];
    const senders = before.states.filter(({ transitions }) =>
      transitions.some(({ signal }) => signal === old.onlyAfter),
    );
    const signals = senders.map(({ path }) => names.signal(path, old.onlyAfter));
    const invariant: Invariant = {
      ...old,
      state: names.state(old.state) as string,
      onlyAfter: (old.bySignal ? signals[0] : names.state(old.onlyAfter)) ?? old.onlyAfter,
      since: old.since && names.state(old.since),
    };
    return lost(
      quote(invariant.state),
      describeBreach(invariant),
      breachOf(analyse(after), new InvariantMonitor(chart, invariant, signals)),
    );
  }

  const olds = before.assertions ?? [];
  const assertions = olds.map(
    (old): Assertion => ({ ...old, state: old.state && names.state(old.state), always: names.expression(old.always) }),
  );
  const textOf = ({ state, always }: Assertion): string => JSON.stringify([state, always.ast]);
  const stated = (after.assertions ?? []).map(textOf);
  // How far a counter is followed depends on the constants of the assertions.
  const unstated = assertions.filter((one) => !stated.includes(textOf(one)));
  const watched = unstated.length > 0 ? { ...after, assertions: [...(after.assertions ?? []), ...unstated] } : after;

  function always(assertion: Assertion, index: number): Finding[] {
    const old = olds[index] as Assertion;
    const [subject, where] = [
      quote(old.always.source.trim()),
      assertion.state === undefined ? "" : ` in ${quote(assertion.state)}`,
    ];
    const [, variable] = pathsRead(assertion.always.ast).find(([, key = ""]) => !chart.variable(key)) ?? [];
    const gone = assertion.state === undefined ? (old.state ?? variable) : variable;
    const breach = gone === undefined ? breachOfAssertion(analyse(watched), assertion) : undefined;
    if (gone === undefined && !breach) return [];
    const earlier = breachOfAssertion(analyse(before), old);
    if (earlier && (earlier.run || !breach?.run)) return [];
    return gone === undefined
      ? lost(subject, `be false${where}`, breach)
      : [untold(`${subject} is always true${where}`, gone)];
  }
  return [...before.invariants.flatMap(order), ...assertions.flatMap(always)];
}
