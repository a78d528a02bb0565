import fc from "fast-check";
import { expect, test } from "vitest";
import { check, emits, faultsOf, on } from "./fixtures/skills.ts";

const GATES = [
  {},
  { guard: "payload.n > 5 && payload.n < 7" },
  { guard: "payload.x == 1 && payload.x !== 1" },
  { guard: "context.count >= 3" },
  { guard: "payload.items.some(i => i.id === context.id) && context.id" },
  { payload_contract: { fields: { n: { type: "number" } } }, guard: "payload.n < 0" },
  { guardFunction: "gate.js" },
  { judgment: { type: "predicate", criterion: "Is it ready?" } },
  { judgment: { type: "predicate", criterion: "payload.ready === true" } },
];
const DEAD = ["payload.n > 5 && payload.n < 3", "payload.a && !payload.a", "context.k === 'a' && context.k === 'b'"];

const gate = fc.constantFrom(...GATES);
const stage = fc.record({
  gate,
  shape: fc.constantFrom("leaf", "nested", "hooked"),
  detours: fc.array(fc.record({ gate, back: fc.nat() }), { maxLength: 2 }),
});

/** Sound by construction: each stage leads on to the next and only ever back otherwise, and hooks only lead on. */
const charts = fc.tuple(fc.array(stage, { minLength: 2, maxLength: 8 }), fc.nat()).map(([stages, pick]) => {
  const name = (n) => (n === 0 ? "A" : n < stages.length ? `S${n}` : "DONE");
  const states = { DONE: {} };
  for (const [n, { gate, shape, detours }] of stages.entries()) {
    const transitions = { NEXT: { target: name(n + 1), ...gate } };
    // A run may arrive with a context that shuts such a gate.
    if (gate.guard?.includes("context.")) [transitions.GIVE_UP, states.ABORTED] = [{ target: "ABORTED" }, {}];
    for (const [d, { gate, back }] of detours.entries())
      transitions[`BACK${d}`] = { target: name(back % (n + 1)), ...gate };
    const inner = { leaf: undefined, nested: {}, hooked: emits("IN") }[shape];
    const substates = inner && {
      initial_substate: "X",
      substates: { X: { ...inner, ...on({ IN: `${name(n)}.Y` }) }, Y: {} },
    };
    states[name(n)] = { transitions, ...substates };
  }
  const site = name(pick % (stages.length - 1));
  const invariants = [{ state: "DONE", only_after: name(stages.length - 1) }];
  return { states, site, top: { invariants } };
});

const holds = (property, ...more) => fc.assert(fc.property(charts, ...more, property), { seed: 11, numRuns: 40 });

const planted = ({ states, site, top }, transitions, extra = {}) =>
  faultsOf(
    { ...states, [site]: { ...states[site], transitions: { ...states[site].transitions, ...transitions } }, ...extra },
    top,
  );

test("a sound chart raises nothing, and every transition has a witness", () =>
  holds(({ states, top }) => {
    const result = check(states, top);
    expect([result.findings, result.coverage.unproven]).toEqual([[], 0]);
    expect(JSON.stringify(check(states, top))).toBe(JSON.stringify(result));
  }));

test("an island is found", () =>
  holds((chart) => {
    const island = { P: on({ GO: "Q" }), Q: on({ GO: "P", OUT: chart.site }) };
    expect(planted(chart, {}, island)).toEqual(["unreachable-state P"]);
  }));

test("a dead guard is found, with the state behind it", () =>
  holds(
    (chart, guard) => {
      const faults = planted(chart, { TRY: { target: "P", guard } }, { P: {} });
      expect(faults).toEqual([`dead-transition ${chart.site}/transitions/TRY/guard`, "unreachable-state P"]);
    },
    fc.constantFrom(...DEAD),
  ));

test("a trap is found", () =>
  holds((chart, gate) => {
    const faults = planted(chart, { TRY: { target: "P", ...gate } }, { P: on({ GO: "Q" }), Q: on({ GO: "P" }) });
    expect(faults).toEqual(["trap-state P"]);
  }, gate));

test("a shadowed transition is found", () =>
  holds((chart, gate) => {
    const faults = planted(chart, { TRY: [{ target: "A" }, { target: "A", ...gate }] });
    expect(faults).toEqual([`shadowed-transition ${chart.site}/transitions/TRY/1`]);
  }, gate));

test("a cycle of hooks is found", () =>
  holds((chart, gate) => {
    const cycle = { P: { ...emits("GO"), ...on({ GO: "Q" }) }, Q: { ...emits("GO"), ...on({ GO: "P" }) } };
    expect(planted(chart, { TRY: { target: "P", ...gate } }, cycle)).toContain("signal-cycle P/on_enter/0/emit_signal");
  }, gate));

test("a skipped gate is found", () =>
  holds((chart, gate) => {
    expect(planted(chart, { TRY: { target: "DONE", ...gate } })).toEqual(["invariant-violated /invariants/0"]);
  }, gate));

test("a judgment that gates nothing is found", () =>
  holds((chart) => {
    const TRY = { target: "A", judgment: { type: "predicate", criterion: "Is it ready?", fallback_target: "A" } };
    expect(planted(chart, { TRY })).toEqual([`weak-judgment ${chart.site}/transitions/TRY/judgment/fallback_target`]);
  }));
