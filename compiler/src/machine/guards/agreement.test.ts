import fc from "fast-check";
import { expect, test } from "vitest";
import {
  evaluatorOutcome,
  inJavaScript,
  moduleOf,
  outcomeOf,
  parsed,
  printedGuards,
  scopeOf,
  typeErrors,
} from "./fixtures/guards.ts";
import { randomGuards, randomPayload } from "./fixtures/random.ts";
import { payloadFields } from "./shape.ts";

const scopes = fc
  .sample(fc.tuple(randomPayload, randomPayload), { numRuns: 8, seed: 1 })
  .map((pair) => scopeOf(...pair));

test("the evaluator and printed guards agree with JavaScript, and change nothing", () => {
  const sources = randomGuards(2000, 2);
  const printed = printedGuards(sources);
  const before = structuredClone(scopes);
  let values = 0;
  sources.forEach((source, at) => {
    const [stored, native] = [JSON.parse(JSON.stringify(parsed(source))), inJavaScript(source)];
    for (const scope of scopes) {
      const expected = outcomeOf(native, scope);
      expect(evaluatorOutcome(stored, scope), source).toEqual(expected);
      expect(outcomeOf(printed[at], scope), source).toEqual(expected);
      if (expected !== "throws") values++;
    }
  });
  expect(values).toBeGreaterThan(5000);
  expect(scopes).toEqual(before);
});

test("they agree with each other on keys that JavaScript would find on a prototype", () => {
  const sources = randomGuards(1500, 3, ["a", "constructor", "__proto__", "map", "toString", "test"]);
  const printed = printedGuards(sources);
  sources.forEach((source, at) => {
    const expression = parsed(source);
    for (const scope of scopes)
      expect(outcomeOf(printed[at], scope), source).toEqual(evaluatorOutcome(expression, scope));
  });
});

test("random printed guards pass strict TypeScript", () => {
  expect(typeErrors([moduleOf(randomGuards(2500, 4, ["a", "length", "map"]))])).toEqual([]);
});

test("a payload that passes a guard has the shape that the guard is said to ask for", () => {
  const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  const path = fc.constantFrom(
    "payload.a",
    "event.payload.b",
    "payload.a.b",
    "payload.a?.b",
    "payload.a?.length",
    "payload.b?.[0]",
  );
  const form = fc.constantFrom(
    ...["@", "@ === 1", "@ !== 'a'", "@ == 1", "@ == null", "@ !== undefined", "@ === null", "@ > 0", "0 >= @"],
    ...["typeof @ === 'string'", "typeof @ != 'object'", "Array.isArray(@)", "Number.isInteger(@)", "Boolean(@)"],
    ...[
      "['a', 1].includes(@)",
      "@.trim()",
      "@?.every(a => a)",
      "@.includes?.('a')",
      "'b' in @",
      "'length' in @",
      "(@ ?? 1) === 1",
    ],
  );
  const { guard } = fc.letrec((tie) => ({
    guard: fc.oneof(
      { maxDepth: 3 },
      fc.tuple(form, path).map(([text, name]) => text.replace("@", name)),
      tie("guard").map((inner) => `!(${inner})`),
      fc
        .tuple(tie("guard"), fc.constantFrom("&&", "||", "? payload.c :"), tie("guard"))
        .map((parts) => `(${parts.join(" ")})`),
    ),
  }));
  const payloads = fc.sample(randomPayload, { numRuns: 150, seed: 5 });
  const holds = (source) => {
    const expression = parsed(source);
    const fields = payloadFields(expression);
    return payloads
      .filter((payload) => evaluatorOutcome(expression, scopeOf(payload)).value)
      .every((payload) =>
        fields.every(({ path, type, required }) => {
          const value = path.reduce((owner, key) => owner?.[key], payload);
          return value === undefined ? !required : type === undefined || type === typeOf(value);
        }),
      );
  };
  fc.assert(fc.property(guard, holds), { seed: 6, numRuns: 400 });
});
