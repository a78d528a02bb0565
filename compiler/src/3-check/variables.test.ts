import { describe, expect, test } from "vitest";
import { check, faultsOf, on } from "./fixtures/skills.ts";

const counter = (name = "n", rule = {}) => ({ variables: { [name]: { type: "integer", initial: 0, ...rule } } });
const count = (name = "n", more = {}) => ({ assign: { [name]: `context.${name} + 1` }, ...more });
const stepsTo = (state, states, top) => check(states, top).witnesses.find(({ to }) => to === state)?.steps;

describe("a counter", () => {
  const loop = (guard) => ({ A: on({ TRY: count("n", { target: "A" }), END: { target: "DONE", guard } }), DONE: {} });

  test.each([
    ["context.n >= 3", 4],
    ["context.n === 200", 201],
    ["context.n > 0 && context.n % 5 === 0", 6],
  ])("without an end gets a witness for %s", (guard, steps) => {
    expect(stepsTo("DONE", loop(guard), counter())).toHaveLength(steps);
  });

  test("without an end never goes down", () => {
    expect(faultsOf(loop("context.n < 0"), counter())).toContain("dead-transition A/transitions/END/guard");
  });

  test("stops at its rule's bound", () => {
    expect(faultsOf(loop("context.n > 4"), counter("n", { max: 4 }))).toContain(
      "dead-transition A/transitions/END/guard",
    );
  });

  test("that goes up and down is still bounded by its guard", () => {
    const down = { target: "A", guard: "context.n > 0", assign: { n: "context.n - 1" } };
    const states = { A: on({ UP: count("n", { target: "A" }), DOWN: down, END: "DONE" }), DONE: {} };
    expect(faultsOf(states, { ...counter(), invariants: [{ always: "context.n >= 0" }] })).toEqual([]);
  });

  test("for each of twenty loops does not multiply the others", () => {
    const names = Array.from({ length: 20 }, (_, index) => (index === 0 ? "A" : `S${index}`));
    const states = names.map((name, index) => {
      const next = { target: names[index + 1] ?? "DONE" };
      return [name, on({ TRY: [count(name, { target: name, guard: `context.${name} < 3` }), next], NEXT: next })];
    });
    const variables = Object.assign({}, ...names.map((name) => counter(name).variables));
    const invariants = names.map((name) => ({ always: `context.${name} <= 3` }));
    expect(faultsOf({ ...Object.fromEntries(states), DONE: {} }, { variables, invariants })).toEqual([]);
  });

  test("past the budget proves less, and nothing false", () => {
    const top = { ...counter(), invariants: [{ always: "context.n < 150000" }] };
    expect(faultsOf(loop("context.n >= 0"), top)).toEqual(["unproven-invariant /invariants/0"]);
  });

  test("that is used up can trap a run", () => {
    const states = {
      A: on({
        TRY: count("n", { target: "A", guard: "context.n < 2" }),
        END: { target: "DONE", guard: "context.n < 2" },
      }),
      DONE: {},
    };
    expect(check(states, counter()).findings).toMatchObject([
      { code: "trap-state", message: expect.stringContaining("n is 2") },
    ]);
  });
});

describe("a value that a run chooses", () => {
  const depth = (more) => ({
    context_updates: false,
    variables: { depth: { type: "string", enum: ["quick", "full"], ...more } },
  });
  const asked = (value) => ({ target: "DONE", guard: `context.depth === '${value}'` });

  test("is given as the input", () => {
    const { witnesses, findings } = check(
      { A: on({ GO: "B" }), B: on({ FULL: asked("full"), STOP: "DONE" }), DONE: {} },
      depth({ input: true }),
    );
    expect([findings, witnesses.find(({ signal }) => signal === "FULL")?.input]).toEqual([[], { depth: "full" }]);
  });

  test("is sent in the payload that an earlier assign reads", () => {
    const states = {
      A: on({ GO: { target: "B", assign: { depth: "payload.how" } } }),
      B: on({ GO: "C" }),
      C: on({ END: asked("full"), BACK: "A" }),
      DONE: {},
    };
    expect(stepsTo("DONE", states, depth({ initial: "quick" }))?.[0]?.payload).toEqual({ how: "full" });
  });

  test("stays the same between two guards", () => {
    const states = {
      A: on({ GO: [{ ...asked("full"), target: "AUDIT" }, "B"] }),
      AUDIT: on({ GO: "B" }),
      B: on({ GO: [{ ...asked("full"), target: "CERTIFIED" }, "DONE"] }),
      CERTIFIED: {},
      DONE: {},
    };
    expect(
      faultsOf(states, { ...depth({ input: true }), invariants: [{ state: "CERTIFIED", only_after: "AUDIT" }] }),
    ).toEqual([]);
  });

  test("is held to its rule", () => {
    const top = { variables: { names: { type: "array", max: 2, input: true } } };
    const states = { A: on({ MANY: { target: "DONE", guard: "context.names.length > 2" }, STOP: "DONE" }), DONE: {} };
    expect(faultsOf(states, top)).toEqual(["dead-transition A/transitions/MANY/guard"]);
  });

  test("can break an invariant", () => {
    const states = { A: on({ SET: { target: "DONE", assign: { n: "payload.n" } } }), DONE: {} };
    const invariants = [{ always: "context.n <= 7" }];
    expect(faultsOf(states, { ...counter(), invariants })).toEqual(["invariant-violated /invariants/0"]);
    expect(faultsOf(states, { ...counter("n", { max: 7 }), invariants })).toEqual([]);
  });

  test("meets nested rules, and those of the hooks behind it", () => {
    const item = {
      type: "object",
      fields: {
        line: { type: "integer", min: 10 },
        level: { type: "string", enum: ["low"] },
        tags: { type: "array", min: 2, items: { type: "string", min: 6 } },
      },
    };
    const top = {
      variables: { found: { type: "array", initial: [], items: item }, size: { type: "integer", initial: 3, min: 3 } },
    };
    const states = {
      A: on({ GO: { target: "DONE", assign: { found: "payload.found" } } }),
      DONE: { on_enter: [{ assign: { size: "context.found.length" } }] },
    };
    expect(stepsTo("DONE", states, top)?.[0]?.payload.found).toHaveLength(3);
  });
});

test("an assign that always breaks its rule is dead", () => {
  const states = { A: on({ SET: { target: "DONE", assign: { n: 9 } }, STOP: "DONE" }), DONE: {} };
  expect(faultsOf(states, counter("n", { max: 5 }))).toEqual(["dead-transition A/transitions/SET/assign"]);
});

test("a fallback is not the signal that an invariant asks for", () => {
  const judgment = { type: "predicate", criterion: "payload.ok === true", fallback_target: "B" };
  const states = { A: on({ PASSED: { target: "DONE", judgment } }), B: on({ GO: "DONE" }), DONE: {} };
  expect(faultsOf(states, { invariants: [{ state: "DONE", only_after: { signal: "PASSED" } }] })).toEqual([
    "invariant-violated /invariants/0",
  ]);
});

describe("a guard on an action's result", () => {
  const acting = (FAILED, later = {}) => ({
    A: {
      runtime_action: {
        kind: "command",
        command: "make",
        timeout_ms: 1,
        record_as: "result",
        on_success: "OK",
        on_failure: "FAILED",
      },
      transitions: { OK: "B", FAILED },
    },
    B: on({ STOP: "DONE", ...later }),
    DONE: {},
  });

  test.each([
    "context.result.exit_code === 5",
    "payload.runtime_result.exit_code === 5",
    "context.result.output.includes('flaky')",
  ])("gets an assumed witness: %s", (guard) => {
    expect(faultsOf(acting([{ target: "DONE", guard }, "B"]))).toEqual([]);
    expect(
      faultsOf(acting("B", { GO: { target: "DONE", guard: guard.replace("payload.runtime_", "context.") } })),
    ).toEqual([]);
  });

  test.each(["context.result.exit_code === 0", "context.result.exitCode === 5"])(
    "gets none where no failure is like that: %s",
    (guard) => {
      expect(faultsOf(acting([{ target: "DONE", guard }, "B"]))).toEqual([
        "unproven-transition A/transitions/FAILED/0/guard",
      ]);
    },
  );
});

test("a guard on a person's answer gets a witness with that answer", () => {
  const gate = { human_gate: { type: "choice", options: ["ship", "hold"], require_person: true } };
  const ship = { target: "DONE", guard: "context.user_choice === 'ship'" };
  const states = { A: { ...gate, ...on({ NOW: ship, LATER: "B" }) }, B: on({ SHIP: ship, BACK: "A" }), DONE: {} };
  const { findings, witnesses } = check(states);
  expect(findings).toEqual([]);
  expect(witnesses.find(({ signal }) => signal === "SHIP")?.steps[0]?.assumes).toContain('user_choice to "ship"');
});

describe("timers", () => {
  const timed = (REMIND) => ({
    A: {
      after: [
        { delay: "2h", signal: "LATE" },
        { delay: "1h", signal: "REMIND" },
      ],
      ...on({ REMIND, LATE: "DONE", OK: "DONE" }),
    },
    DONE: {},
  });

  test("fire in the order of their deadlines, each once", () => {
    const top = { ...counter(), invariants: [{ always: "context.n <= 1" }] };
    const { findings, witnesses } = check(timed(count("n", { target: "A" })), top);
    expect(findings).toEqual([]);
    expect(witnesses.find(({ signal }) => signal === "LATE")?.steps.map(({ signal }) => signal)).toEqual([
      "REMIND",
      "LATE",
    ]);
  });

  test("that no transition takes are dropped", () => {
    const { witnesses } = check(timed({ target: "DONE", guard: "context.n > 0" }), counter());
    expect(witnesses.find(({ signal }) => signal === "LATE")?.steps.map(({ signal }) => signal)).toEqual([
      "REMIND",
      "LATE",
    ]);
  });

  test("that a person decides on may be taken after a later one", () => {
    const REMIND = { target: "DONE", judgment: { type: "predicate", criterion: "Is it safe?" } };
    const states = timed(REMIND);
    Object.assign(states.A.transitions, { LATE: count("n", { target: "A" }), OK: "ERROR" });
    const top = { ...counter(), invariants: [{ state: "DONE", always: "context.n === 0" }] };
    expect(faultsOf({ ...states, ERROR: {} }, top)).toContain("unproven-invariant /invariants/0");
  });

  test("behind one that always leaves never fire", () => {
    expect(faultsOf(timed("DONE"))).toEqual(["shadowed-transition A/transitions/LATE"]);
  });
});
