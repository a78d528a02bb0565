import { describe, expect, test } from "vitest";
import { engineOf } from "../machine/engine/engine.ts";
import { scriptRuling } from "../machine/guards/script.ts";
import { checkModel } from "./check.ts";
import { check, emits, modelOf, on } from "./fixtures/skills.ts";
import { suggestPayload } from "./suggest.ts";

/** The states that a witness that assumes nothing enters last, sent as JSON like a caller's. */
function replay(model, witness) {
  const engine = engineOf(model);
  const { input, steps } = JSON.parse(JSON.stringify(witness));
  let step = engine.start(input);
  for (const { signal, payload } of steps) {
    step = engine.send(step, { type: signal, payload });
    if (step.waitingFor?.actor === "judge") step = engine.answer(step, { output: scriptRuling(step.waitingFor.input) });
  }
  return step.trace.flatMap((entry) => (entry.kind === "move" ? [entry.to] : []));
}

function expectAllWitnessed(states, top?) {
  const model = modelOf(states, top);
  const { witnesses, findings, coverage } = checkModel(model);
  // A run that has not set the context which the only guard reads is stuck, and that is rightly reported.
  const faults = findings.filter(({ code }) => code !== "unproven-finish");
  expect([faults, coverage.unproven, coverage.assumed]).toEqual([[], 0, 0]);
  for (const witness of witnesses) expect(replay(model, witness)).toContain(witness.to);
  return witnesses;
}

const lastSteps = ({ witnesses }) => Object.fromEntries(witnesses.map(({ to, steps }) => [to, steps.at(-1)]));

test.each([
  "p.code === 7301 && ['x', 'y'].includes(p.kind)",
  "context.plan?.owner === 'ada' && p.items.length > 1 && p.items.every(i => i.ok === true)",
  "p.items.every(i => i.n > 3) && p.items.length >= 3",
  "p.n > 5 && p.n < 7 && p.n != 6",
  "p.n > 0.1 && p.n < 0.11",
  "p.n % 7 === 3 && p.n > 100",
  "p.n % 7 === 3 && p.n % 5 === 1 && p.n > 0",
  "p.n * p.n === 49",
  "p.a + p.b === 10 && p.a - p.b === 4",
  "p.a * 3 + 1 === 1000 && p.b > p.a",
  "p.passed / p.total >= 0.9 && p.total > 20 && p.passed < p.total",
  "Math.abs(p.a - p.b) > 100 && Math.max(p.a, p.b) < 500",
  "p.a < p.b && p.b < p.c && p.c < 10 && p.a > 5",
  "p.tag.startsWith('v') && p.tag.endsWith('-rc') && p.tag.length === 12",
  "p.text.toLowerCase().includes('fixed') && !p.text.includes('TODO') && p.text.trim().length >= 40",
  "p.file.split('.').at(-1) === 'ts' && p.file.split('/').length > 2",
  "/^v\\d+\\.\\d+\\.\\d+$/.test(p.version)",
  "/^[0-9a-f]{40}$/i.test(p.sha) && p.branch.match(/^release\\//)",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the template is the guard's
  "`${p.owner}/${p.repo}` === 'acme/site'",
  "Object.keys(p.results).length >= 2 && Object.values(p.results).every(r => r === 'pass')",
  "Object.entries(p.scores).some(e => e[0] === 'a' && e[1] > 3)",
  "'id' in p.item && !('error' in p.item) && Object.hasOwn(p.item, 'name')",
  "p.votes.filter(v => v.yes).length >= 2 && p.votes.some(v => !v.yes)",
  "p.steps.find(s => s.name === 'test')?.status === 'green'",
  "p.items.map(i => i.id).includes('x') && p.tags.indexOf('b') >= 0",
  "p.items.reduce((sum, i) => sum + i.cost, 0) > 250",
  "p.ids.length > 2 && p.ids.every((id, at) => p.ids.indexOf(id) === at)",
  "p.refs.length > 0 && p.refs.every(id => context.known.some(k => k.id === id && k.ok))",
  "['a', 'b', 'c'].every(key => p.parts[key]?.done === true)",
  "p.matrix[1][2] === 5 && p.matrix.length === 3",
  "(p.retries ?? 0) >= 3 && (p.mode || 'slow') === 'fast'",
  "(r => r && r.n === (context.n || 0) + 1)(p.contextUpdates?.record)",
  "JSON.parse(p.raw).ok === true && JSON.stringify(p.list) === '[1,2]'",
  "Number(p.n) === 12 && typeof p.n === 'string'",
  "p.x == 1 && p.x !== 1",
  "(p.flags & 6) === 6 && context.a === context.b + 1",
  "p.constructorName === 'x' && state === 'A' && event.state === 'A' && p.signal === 'GO'",
])("a witness passes %s", (source) => {
  const guard = source.replace(/\bp\./g, "payload.");
  expect(expectAllWitnessed({ A: on({ GO: { target: "B", guard } }), B: {} })).toHaveLength(1);
});

test("a contract, preconditions and the transitions that come first all shape the payload", () => {
  const fields = {
    kind: { type: "string", const: "fix" },
    meta: { type: "object" },
    list: { type: "array", const: [1] },
  };
  expectAllWitnessed({
    A: on({
      GO: [
        { target: "B", guard: "!payload.late" },
        { target: "C", payload_contract: { fields } },
        { target: "D", judgment: { type: "predicate", criterion: "payload.n > 1", required_context_paths: ["a.b"] } },
      ],
    }),
    B: {},
    C: {},
    D: {},
  });
});

describe("context that a guard needs", () => {
  test("comes in the payload where it is a context key", () => {
    const [witness] = expectAllWitnessed(
      { A: on({ GO: { target: "B", guard: "context.n > 2" } }), B: {} },
      { context_keys: ["n"] },
    );
    expect(witness).toMatchObject({ input: {}, steps: [{ payload: { n: 3 } }] });
  });

  test("is set by the step before, however high a counter has to go", () => {
    expectAllWitnessed({ A: on({ GO: "B" }), B: on({ GO: { target: "C", guard: "context.n >= 1e9" } }), C: {} });
  });

  test("is set by a loop where entry resets it", () => {
    const B = {
      on_enter: [{ set_context: { tries: 0 } }],
      ...on({ QUIT: { target: "C", guard: "context.tries > 2" }, RETRY: "B" }),
    };
    expectAllWitnessed({ A: on({ GO: "B" }), B, C: {} });
  });

  test("comes from a recorded verdict where no caller may set it", () => {
    const judgment = { type: "categorical", criterion: "payload.kind", options: ["bug", "idea"], record_as: "kind" };
    const { witnesses, coverage } = check({
      A: on({ ASK: { target: "B", judgment } }),
      B: on({ NEXT: "C" }),
      C: on({ GO: { target: "D", guard: "context.kind.verdict === 'idea'" } }),
      D: {},
    });
    expect(coverage).toEqual({ witnessed: 3, assumed: 0, unproven: 0 });
    expect(witnesses.at(-1)?.steps[0]).toEqual({ signal: "ASK", payload: { kind: "idea" } });
  });
});

test("transitions that only hooks can take get witnesses", () => {
  const ROUTE = [
    { target: "B", guard: "context.size > 9" },
    { target: "C", guard: "context.size < 0" },
    { target: "D" },
  ];
  expectAllWitnessed({ A: on({ GO: "H" }), H: { ...emits("ROUTE"), ...on({ ROUTE }) }, B: {}, C: {}, D: {} });
  const [first] = expectAllWitnessed({ A: { ...emits("ROUTE"), ...on({ ROUTE }) }, B: {}, C: {}, D: {} });
  expect(first).toMatchObject({ input: { size: 10 }, steps: [] });
});

test("a run can be made to rest where a hook's signal would move it on", () => {
  const H = { ...emits("AUTO"), ...on({ AUTO: { target: "B", guard: "!context.manual" }, BY_HAND: "C" }) };
  expectAllWitnessed({ A: on({ GO: "H" }), H, B: {}, C: {} });
});

test("a script is evaluated, for the target and for the fallback", () => {
  const judgment = {
    type: "evaluation",
    criterion: "payload.score",
    rubric: ["a", "b", "c"],
    min_score: 2,
    fallback_target: "C",
  };
  const result = check({ A: on({ GO: { target: "B", judgment } }), B: {}, C: {} });
  expect(lastSteps(result)).toEqual({ B: { signal: "GO", payload: { score: 2 } }, C: { signal: "GO", payload: {} } });
});

test("a step says what it assumes", () => {
  const escalate = { min_probability: 0.6, target: "UNSURE" };
  const result = check({
    A: on({
      MODULE: [{ target: "YES", guardFunction: "gate.js" }, { target: "NO" }],
      ASK: {
        judgment: { type: "categorical", criterion: "Which?", routes: { a: "RUN", b: "GATE" }, fallback_target: "OUT" },
      },
      SURE: {
        target: "YES",
        judgment: { type: "predicate", criterion: "Is it safe?", min_probability: 0.9, escalate },
      },
    }),
    RUN: {
      runtime_action: { kind: "path_exists", path: "x", on_success: "OK", on_failure: "BAD" },
      ...on({ OK: "FOUND", BAD: "A" }),
    },
    GATE: { human_gate: { type: "approval", require_person: true }, ...on({ USER_APPROVED: "SIGNED" }) },
    ...Object.fromEntries(["YES", "NO", "OUT", "UNSURE", "FOUND", "SIGNED"].map((name) => [name, {}])),
  });
  expect(result.coverage).toEqual({ witnessed: 0, assumed: 10, unproven: 0 });
  expect(lastSteps(result)).toMatchObject({
    NO: { assumes: "gate.js says no" },
    GATE: { assumes: 'jev answers "b"' },
    UNSURE: { assumes: expect.stringContaining("escalate") },
    FOUND: { signal: "OK", assumes: expect.stringContaining("runtime action") },
    SIGNED: { assumes: "a person sends it" },
  });
});

test("a step that starts a child run assumes that its skill is there", () => {
  const result = check({ A: on({ GO: { target: "B", invoke: "skills/child" } }), B: {} });
  expect(lastSteps(result).B.assumes).toBe("the workspace holds the skill skills/child");
});

test("a longer run that assumes nothing is preferred", () => {
  const { witnesses } = check({
    A: on({ FAST: { target: "C", guardFunction: "gate.js" }, SLOW: "B" }),
    B: on({ GO: "C" }),
    C: on({ END: "D" }),
    D: {},
  });
  expect(witnesses.at(-1)?.steps.map(({ signal }) => signal)).toEqual(["SLOW", "GO", "END"]);
});

test("an expression action gets the context that gives each outcome", () => {
  const runtime_action = { kind: "expression", expression: "context.n > 4", on_success: "OK", on_failure: "BAD" };
  const { witnesses } = check({ A: { runtime_action, ...on({ OK: "B", BAD: "C" }) }, B: {}, C: {} });
  expect(witnesses.map(({ input }) => input)).toEqual([{ n: 5 }, {}]);
});

test("arrows that would inline to an enormous guard do not hang the search", () => {
  const guard = Array.from({ length: 24 })
    .reduce((body) => `(a => ${body})(a + a)`, "a === -0.123")
    .replace(/\(a \+ a\)$/, "(payload.n)");
  expect(check({ A: on({ GO: { target: "B", guard } }), B: {} }).findings.map(({ code }) => code)).toEqual([
    "unproven-transition",
  ]);
});

test("the witnesses of a long chain are all found, and are built on demand", () => {
  const name = (n) => (n === 0 ? "A" : `S${n}`);
  const states = Object.fromEntries(
    Array.from({ length: 3001 }, (_, n) => [name(n), n < 3000 ? on({ GO: name(n + 1) }) : {}]),
  );
  expect(check(states).witnesses.at(-1)?.steps).toHaveLength(3000);
});

test("a suggested payload fits the run's own context", () => {
  const model = modelOf({
    A: on({ GO: { target: "B", guard: "payload.n === context.n + 1 && context.open" } }),
    B: {},
  });
  const [transition] = model.states[0].transitions;
  expect(suggestPayload(model, { state: "A", context: { n: 41, open: true } }, transition)).toEqual({ n: 42 });
  expect(suggestPayload(model, { state: "A", context: { n: 41, open: false } }, transition)).toBeUndefined();
});
