import { describe, expect, test } from "vitest";
import { check, emits, faultsOf, on } from "../fixtures/skills.ts";

const HARD = "Math.sin(payload.n) > 2";

describe("reachability", () => {
  test("an island is unreachable, and what is inside it is not reported again", () => {
    const X = { initial_substate: "IN", substates: { IN: {} }, ...on({ GO: "Y" }) };
    expect(faultsOf({ A: on({ GO: "DONE" }), X, Y: on({ GO: "X" }), DONE: {} })).toEqual(["unreachable-state X"]);
  });

  test("a guard against its own contract is dead, and shuts what lies behind it", () => {
    const GO = { target: "B", guard: "payload.n === '1'", payload_contract: { fields: { n: { type: "number" } } } };
    expect(faultsOf({ A: on({ GO, END: "DONE" }), B: {}, DONE: {} })).toEqual([
      "dead-transition A/transitions/GO/guard",
      "unreachable-state B",
    ]);
  });

  test("a guard that is neither proved nor witnessed only warns", () => {
    const { findings, coverage } = check({ A: on({ GO: { target: "B", guard: HARD } }), B: on({ GO: "C" }), C: {} });
    expect(findings.map(({ code }) => code)).toEqual(["unproven-transition"]);
    expect(coverage).toEqual({ witnessed: 0, assumed: 0, unproven: 2 });
  });

  test("names that JavaScript knows are only names", () => {
    const states = { A: on({ constructor: "toString" }), toString: on({ valueOf: "7" }), 7: {} };
    expect(check(states)).toMatchObject({ findings: [], coverage: { witnessed: 2 } });
  });
});

describe("shadowing", () => {
  const list = (first, second) =>
    faultsOf({
      A: on({
        GO: [
          { target: "B", ...first },
          { target: "B", ...second },
        ],
      }),
      B: {},
    });

  test("a guard that implies an earlier one never gets its turn", () => {
    expect(list({ guard: "payload.n > 3" }, { guard: "payload.n > 5" })).toEqual([
      "shadowed-transition A/transitions/GO/1",
    ]);
    expect(list({ guard: "payload.n > 5" }, { guard: "payload.n > 3" })).toEqual([]);
  });

  test("a module's no bubbles, and a judgment's does not", () => {
    expect(list({ guardFunction: "gate.js" }, {})).toEqual([]);
    expect(list({ judgment: { type: "predicate", criterion: "Is it done?" } }, {})).toEqual([
      "shadowed-transition A/transitions/GO/1",
    ]);
  });

  test("a parent's transition is shadowed only if every leaf overrides it", () => {
    const parent = (Y) => ({
      A: { initial_substate: "X", substates: { X: on({ GO: "A.Y" }), Y }, ...on({ GO: "B" }) },
      B: {},
    });
    expect(faultsOf(parent({}))).toEqual([]);
    expect(faultsOf(parent(on({ GO: "B" })))).toEqual(["shadowed-transition A/transitions/GO"]);
  });

  test("a parent's guard is tried from the leaf that it names", () => {
    const substates = { X: on({ NEXT: "A.Y" }), Y: {} };
    const GO = { target: "B", guard: "event.state === 'A.Y'" };
    expect(faultsOf({ A: { initial_substate: "X", substates, ...on({ GO }) }, B: {} })).toEqual([]);
  });

  test("no caller gets a turn where a hook always moves on", () => {
    const states = { A: { ...emits("GO"), ...on({ GO: "B", OTHER: "C" }) }, B: {}, C: {} };
    expect(faultsOf(states)).toEqual(["shadowed-transition A/transitions/OTHER", "unreachable-state C"]);
  });
});

describe("finishing", () => {
  const loop = { A: on({ GO: "X", END: "DONE" }), X: on({ GO: "Y" }), Y: on({ GO: "X" }), DONE: {} };

  test("a bypass reaches its target, but is no way out of a trap", () => {
    expect(faultsOf({ ...loop, BYPASS_DETECTED: {} }, { strict_execution: true })).toEqual(["trap-state X"]);
  });

  test("nor is a preemption", () => {
    const supervision = { task: "goal", preempt_target: "REPAIR" };
    expect(faultsOf({ ...loop, REPAIR: {} }, { supervision })).toEqual(["trap-state X"]);
  });

  test("a skill with no finished state has no traps, and is told so", () => {
    expect(faultsOf({ A: on({ GO: "B" }), B: on({ GO: "A" }) })).toEqual(["never-finishes /states"]);
  });
});

describe("hooks", () => {
  const bounce = (target, rest = {}) => ({ ...emits("GO"), ...on({ GO: { target, ...rest }, END: "DONE" }) });
  const codesOf = (states) => check(states).findings.map(({ code }) => code);

  test("a cycle is reported once, however it is entered", () => {
    const faults = faultsOf({ A: on({ ONE: "X", TWO: "Y", END: "DONE" }), X: bounce("Y"), Y: bounce("X"), DONE: {} });
    expect(faults.filter((fault) => fault.startsWith("signal-cycle"))).toEqual([
      "signal-cycle X/on_enter/0/emit_signal",
    ]);
  });

  test("a cycle that some context opens is found", () => {
    const states = {
      A: bounce("B", { guard: "context.a === 1" }),
      B: bounce("A", { guard: "context.b === 2" }),
      DONE: {},
    };
    expect(codesOf(states)).toContain("signal-cycle");
  });

  test.each([{ guard: "payload.again" }, { guardFunction: "gate.js" }])("a cycle through %o is no proof", (gate) => {
    expect(codesOf({ A: bounce("B", gate), B: { ...emits("GO"), ...on({ GO: "A" }) }, DONE: {} })).toEqual([]);
  });

  test("a chain may have 50 signals, and no more", () => {
    const chain = (length) => {
      const link = (n) => [`S${n}`, n < length ? { ...emits("GO"), ...on({ GO: `S${n + 1}` }) } : {}];
      return { A: on({ GO: "S0" }), ...Object.fromEntries(Array.from({ length: length + 1 }, (_, n) => link(n))) };
    };
    expect(codesOf(chain(50))).toEqual([]);
    expect(codesOf(chain(51))).toEqual(["signal-cycle"]);
  });

  test("a signal that waits behind another is handled where that one leads", () => {
    const B = { ...emits("THIRD"), ...on({ SECOND: "C", THIRD: "D" }) };
    const A = { ...emits("FIRST", "SECOND"), ...on({ FIRST: { target: "B", guard: "context.go || payload.go" } }) };
    expect(codesOf({ A, B, C: {}, D: {} })).toEqual([]);
  });
});

describe("invariants", () => {
  const skipping = (SKIP) =>
    check(
      {
        A: on({ GO: "B", WAIT: "C" }),
        C: on({ GO: "B" }),
        B: on({ GO: "VERIFY", SKIP }),
        VERIFY: on({ OK: "DELIVER" }),
        DELIVER: {},
      },
      { invariants: [{ state: "DELIVER", only_after: "VERIFY" }] },
    ).findings;

  test("a breach comes with its shortest path", () => {
    const [finding] = skipping({ target: "DELIVER", guard: "payload.urgent" });
    expect(finding).toMatchObject({ code: "invariant-violated", at: "/invariants/0" });
    expect(finding.path?.map(({ message }) => message)).toEqual(["A --GO--> B", "B --SKIP--> DELIVER"]);
  });

  test("a fallback can be the breach", () => {
    const [finding] = skipping({
      target: "VERIFY",
      judgment: { type: "predicate", criterion: "Is it risky?", fallback_target: "DELIVER" },
    });
    expect(finding.message).toContain("SKIP (fallback)");
  });

  test("a dead guard is no breach, and an undecided one warns", () => {
    expect(skipping({ target: "DELIVER", guard: "false" }).map(({ code }) => code)).toEqual(["dead-transition"]);
    expect(skipping({ target: "DELIVER", guard: HARD }).map(({ code }) => code)).toContain("unproven-invariant");
  });

  test("a state that hooks pass through counts", () => {
    const states = { A: on({ GO: "H" }), H: { ...emits("GO"), ...on({ GO: "B" }) }, B: {} };
    expect(faultsOf(states, { invariants: [{ state: "B", only_after: "H" }] })).toEqual([]);
    expect(faultsOf(states, { invariants: [{ state: "H", only_after: "B" }] })).toEqual([
      "invariant-violated /invariants/0",
    ]);
  });
});

test.each([
  [{ type: "predicate", criterion: "Is it safe?", fallback_target: "B" }, "fallback_target"],
  [{ type: "evaluation", criterion: "How good is it?", rubric: ["bad", "good"] }, "min_score"],
  [{ type: "predicate", criterion: "true", fallback_target: "C" }, "criterion"],
  [{ type: "predicate", criterion: "Is it safe?", script: "true" }, "script"],
  [{ type: "predicate", criterion: "payload.n > 1", fallback_target: "C" }, "fallback_target"],
])("the judgment %j is weak", (judgment, key) => {
  const states = { A: on({ GO: { target: "B", guard: "payload.n > 5", judgment }, OTHER: "C" }), B: {}, C: {} };
  expect(faultsOf(states)).toEqual([`weak-judgment A/transitions/GO/judgment/${key}`]);
});
