import { expect, test } from "vitest";
import { evaluate, explain } from "./evaluate.ts";
import { evaluated, parsed, printedGuards, scopeOf } from "./fixtures/guards.ts";

test("the scope names the signal, whatever the caller sent", () => {
  const source = "[payload.signal, event.payload.signal, event.type, event.state, state, currentState]";
  expect(evaluated(source, { signal: "FAKE" })).toEqual({ value: ["GO", "GO", "SIGNAL_EMITTED", "A.b", "A", "A"] });
});

test.each([
  ["payload.list.length > 0", "payload.list is undefined, so it has no length"],
  ["payload.n.trim()", "payload.n is 1, so it has no trim()"],
  ["payload.xs.every(item => item.file.name)", "item.file is null, so it has no name"],
  ["[...payload.n]", "payload.n is 1, and not a list"],
  ["'a' in payload.n", "payload.n is 1, and not an object"],
  ["Object.keys(context.plan)", "context.plan is undefined, which Object.keys() cannot read"],
])("%s says what was missing", (source, error) => {
  expect(evaluated(source, { n: 1, xs: [{ file: null }] })).toEqual({ error });
});

test("a part of the scope may be left out", () => {
  expect(evaluate(parsed("context.a === 1 && !payload"), { context: { a: 1 } })).toEqual({ value: true });
});

test.each([
  ["payload['constr' + 'uctor']", undefined],
  ["payload.xs[['__proto__']]", undefined],
  ["payload.xs.map", undefined],
  ["payload.xs.map(({ constructor }) => constructor)", [undefined, undefined]],
  ["'toString' in payload", false],
  ["payload.own['constructor'] + payload.own['__proto__']", 3],
  ["Object.keys({ ['__proto__']: payload })", ["__proto__"]],
  ["({ ...payload.own })['__proto__']", 2],
  ["JSON.stringify({ toJSON: payload.xs.concat })", "{}"],
  ["'a'.replace('a', payload.xs.pop)", "undefined"],
  ["[[...payload.xs].sort().pop(), payload.xs]", [2, [2, 1]]],
  ["payload.xs.map(() => /a/g.test('a'))", [true, true]],
])("%s reaches data only, evaluated or printed", (source, value) => {
  const payload = JSON.parse('{ "xs": [2, 1], "own": { "constructor": 1, "__proto__": 2 } }');
  expect(evaluated(source, payload)).toEqual({ value });
  expect(printedGuards([source])[0](scopeOf(payload))).toEqual(value);
});

test("a stored tree cannot name what the parser would refuse", () => {
  const payload = { kind: "name", name: "payload" };
  for (const ast of [
    { kind: "builtin", name: "Function", args: [] },
    { kind: "method", object: payload, name: "constructor", args: [] },
  ]) {
    expect(evaluate({ source: "", ast }, scopeOf())).toEqual({ error: expect.stringContaining("not part of") });
  }
});

test.each([
  ["payload.exit_code === 0", "payload.exit_code is 1"],
  ["event.payload.exit_code > 0 && event.payload.ok", "payload.ok is missing"],
  ["payload.ok || context.tries < 3", "payload.ok is missing, context.tries is 3"],
  ["!(payload.ok || payload.exit_code)", "payload.exit_code is 1"],
  ["payload.plan?.owner.name === 'ada'", "payload.plan is missing"],
  ["payload.checks.every(check => check.passed)", 'payload.checks[1] is {"passed": false}'],
  ["payload.checks.length > 2", "payload.checks.length is 2"],
  ["payload.log === ''", `payload.log is "${"x".repeat(59)}…`],
  ["payload.plan.owner", "payload.plan is undefined, so it has no owner"],
  ["1 > 2", "its value is false"],
])("%s is explained", (source, reason) => {
  const payload = { exit_code: 1, checks: [{ passed: true }, { passed: false }], log: "x".repeat(9999) };
  expect(explain(parsed(source), scopeOf(payload, { tries: 3 }))).toBe(reason);
});
