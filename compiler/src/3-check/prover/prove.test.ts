import fc from "fast-check";
import { expect, test } from "vitest";
import { failing, passing } from "../../machine/guards/needs.ts";
import { guardScope } from "../../machine/guards/scope.ts";
import { parse } from "../fixtures/skills.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";
import { isImpossible } from "./prove.ts";

const guard = (source) => parse(source.replace(/\b([xyz])\b/g, "payload.$1"));
const isDead = (source) => isImpossible([passing(guard(source))], "GO");
const valueFor = (source, payload) =>
  resultOf(guard(source), guardScope({ payload, context: {}, signal: "GO", state: "A", leaf: "A" }));

test.each([
  "false",
  "1 > 2",
  "x > 5 && x < 3",
  "x > 5 && event.payload['\\u0078'] <= 5",
  "x && !x",
  "x === 1 && x === 2",
  "x == 'a' && x == 'b'",
  "x == null && x.a === 1",
  "x == null && x?.a === 1",
  "Number.isInteger(x) && x > 1 && x < 2",
  "typeof x === 'string' && x === 1",
  "typeof x === 'array'",
  "Array.isArray(x) && x.length < 0",
  "['a', 'b'].includes(x) && x !== 'a' && x !== 'b'",
  "(x < 1 || x > 9) && x > 3 && x < 7",
  "x > y && y >= x",
  "x === y && x != y",
  "x + y > 5 && x + y < 3",
  "x.some(i => i.ok) && !x.some(i => i.ok)",
  "(y ? x > 5 : x > 7) && x < 0",
  "x === NaN",
  "payload.signal === 'OTHER'",
])("%s is dead", (source) => expect(isDead(source)).toBe(true));

test.each([
  ["x > 5 && x < '3'", { x: "10" }],
  ["!(x > 5) && !(x <= 5)", {}],
  ["x == 1 && x !== 1", { x: "1" }],
  ["x == 'a' && x !== 'a'", { x: ["a"] }],
  ["x == '1' && x == '01'", { x: 1 }],
  ["x && x == false", { x: "0" }],
  ["x >= 0 && x <= 0 && x != 0", { x: null }],
  ["x > 1 && x < 2", { x: 1.5 }],
  ["x.length < 0", { x: { length: -1 } }],
  ["typeof x === 'string' && x > 5", { x: "6" }],
  ["typeof x === 'object' && !x", { x: null }],
  ["x >= y && x <= y && x != y", { x: [1], y: [1] }],
  ["+x !== +x", {}],
  ["x > 1e300 && x < 2e300", { x: 1.5e300 }],
])("%s is alive", (source, payload) => {
  expect(valueFor(source, payload)).toBe(true);
  expect(isDead(source)).toBe(false);
});

test("a guard that can throw does not always pass", () => {
  expect(isImpossible([failing(guard("x === 1 || x !== 1"))], "GO")).toBe(true);
  expect(isImpossible([failing(guard("x.a === 1 || x.a !== 1"))], "GO")).toBe(false);
  expect(isImpossible([failing(guard("x == 1 || x != 1"))], "GO")).toBe(false);
});

test("a formula too hard to decide is left alive", () => {
  const clauses = Array.from({ length: 40 }, (_, n) => `(payload.a${n} || payload.b${n})`);
  const knot = "(x || y || z) && (x || y || !z) && (x || !y || z) && (x || !y || !z) && (!x || y || z)";
  const source = `${clauses.join(" && ")} && ${knot} && (!x || y || !z) && (!x || !y || z)`;
  expect(isDead(source)).toBe(false);
});

test("no proof is contradicted by a concrete evaluation", () => {
  const term = fc.constantFrom("x", "x", "x", "y", "x.a", "x?.a", "x.length", "x?.a.length", "(x + 1)", "typeof x");
  const constant = fc.constantFrom(
    "0",
    "1",
    "2",
    "0.5",
    "''",
    "'1'",
    "'a'",
    "'object'",
    "null",
    "undefined",
    "true",
    "NaN",
  );
  const operator = fc.constantFrom("==", "!=", "===", "!==", "<", "<=", ">", ">=");
  const spell = (...parts) =>
    fc.tuple(...parts.map((one) => (typeof one === "string" ? fc.constant(one) : one))).map((all) => all.join(" "));
  const atom = fc.oneof(
    term,
    spell(term, operator, constant),
    spell(constant, operator, term),
    spell(term, operator, term),
    spell(fc.constantFrom("Array.isArray", "Number.isInteger", "Boolean"), "(", term, ")"),
    spell("[", constant, ",", constant, "].includes(", term, ")"),
  );
  const literal = fc.oneof(atom, spell("!(", atom, ")"));
  const part = fc.oneof(
    literal,
    literal,
    spell("(", literal, "||", literal, ")"),
    spell("(", atom, "?", literal, ":", literal, ")"),
  );
  const plain = [undefined, null, true, false, -1, 0, 0.25, 0.5, 1, 1.5, 2, 3, "", " ", "0", "1", "01", "a", "b"];
  const values = [...plain, [], [1], ["a"], [1, 2], {}, { toString: 1 }, { length: 0.5 }, ...plain.map((a) => ({ a }))];
  const scopes = values.flatMap((x) =>
    [x, undefined, null, 1, "1", [1]].map((y) =>
      guardScope({ payload: { x, y }, context: {}, signal: "GO", state: "A", leaf: "A" }),
    ),
  );

  let proofs = 0;
  const need = fc.record({ source: part, want: fc.constantFrom("truthy", "truthy", "falsy", "fails") });
  fc.assert(
    fc.property(fc.array(need, { minLength: 2, maxLength: 4 }), (wanted) => {
      const needs = wanted.map(({ source, want }) => ({ node: guard(source), want }));
      if (!isImpossible(needs, "GO")) return;
      proofs++;
      const meets = (scope, { node, want }) => {
        const value = resultOf(node, scope);
        return value === THROWS ? want === "fails" : Boolean(value) === (want === "truthy");
      };
      expect(scopes.find((scope) => needs.every((one) => meets(scope, one)))?.payload).toBeUndefined();
    }),
    { seed: 3, numRuns: 1500 },
  );
  expect(proofs).toBeGreaterThan(100);
});
