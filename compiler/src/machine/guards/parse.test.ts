import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  evaluated,
  evaluatorOutcome,
  isAccepted,
  outcomeOf,
  parsed,
  printedGuards,
  scopeOf,
} from "./fixtures/guards.ts";
import { randomGuards, randomPattern } from "./fixtures/random.ts";
import { isExpression, parseExpression } from "./parse.ts";

function problemOf(source, names = undefined) {
  const { problem } = parseExpression(source, names);
  return { ...problem, at: source.slice(problem.start, problem.end) };
}

describe("what is outside the language", () => {
  test.each([
    "process.env.HOME",
    "globalThis",
    "this.x",
    "require('fs')",
    "import('fs')",
    "payload.constructor",
    "payload.__proto__.x",
    "payload['constructor']['constructor']('return 1')()",
    "payload['constr' + 'uctor']()",
    "Object.getPrototypeOf(payload)",
    "Object.prototype.hasOwnProperty.call(payload, 'a')",
    "Object.assign(context, payload)",
    "Math[payload.name]",
    "[Object.keys]",
    "({ __proto__: payload })",
    "({ toJSON: () => 1 })",
    "({ get a() { return 1 } })",
    "[].concat(x => x)",
    "'a'.replace(...[], x => x)",
    "payload.xs.map(payload.f)",
    "payload.xs.map(x => { return x })",
    "payload.xs.map(async x => x)",
    "payload.xs.map((x = 1) => x)",
    "payload.xs.map(({}) => 1)",
    "(f => f(f))(f => f(f))",
    "payload.ok = true",
    "payload.n++",
    "delete payload.a",
    "payload.xs.push(1)",
    "payload.xs.sort()",
    "(payload.xs || []).pop()",
    "payload.xs.keys()",
    "new Set(payload.xs)",
    "Date.now()",
    "Math.random() < 1",
    "payload.s.localeCompare('a')",
    "String.raw`a`",
    "1n",
    "await payload.a",
    "/(a+)+$/.test(payload.s)",
    "/^(\\w+\\s?)*$/.test(payload.s)",
    "/^(a|A)*$/i.test(payload.s)",
    "/(?=(a|aa)*b)/.test(payload.s)",
    "/(a)\\1/.test(payload.s)",
  ])("%s is forbidden", (source) => {
    expect(problemOf(source)).toMatchObject({
      code: "guard-forbidden",
      help: expect.stringContaining("guardFunction"),
    });
  });

  test.each([
    ["1 < exit_code", "exit_code", "payload.exit_code"],
    ["paylod.ok", "paylod", "Did you mean payload "],
    ["payload.ok === True", "True", "Did you mean true"],
    ["payload.s.startswith('a')", "startswith", "startsWith()"],
    ["Array.isarray(payload.a)", "Array.isarray", "Array.isArray()"],
    ["payload.xs.reverse()", "reverse", "toReversed()"],
    ["payload.a and payload.b", "and", "&&"],
  ])("%s points at %s and says how to mend it", (source, at, help) => {
    expect(problemOf(source)).toMatchObject({ at, help: expect.stringContaining(help) });
  });

  test("only the given names are in scope", () => {
    expect(problemOf("payload.ok", ["context"])).toMatchObject({ code: "guard-forbidden", at: "payload" });
    expect(problemOf("ready", ["context"]).help).toContain("Did you mean context.ready?");
  });

  test.each(["", " ", "payload.a ===", "payload.a; 1", "1) || (1", "'a", "payload.a /*", "/(/", "payload.a “x”"])(
    "%j is a syntax error",
    (source) => expect(problemOf(source).code).toBe("guard-syntax"),
  );

  test.each([
    ["size", `"${"é".repeat(8200)}"`],
    ["parentheses", "(".repeat(16000)],
    ["arrays", `${"[".repeat(300)}${"]".repeat(300)}`],
    ["negations", `${"!".repeat(16000)}1`],
    ["members", `payload${".a".repeat(8000)}`],
    ["patterns", `((${"[".repeat(300)}a${"]".repeat(300)}) => 1)()`],
    ["repetitions", "/((a{999}){999}){999}/.test('')"],
    ["groups", `/${"(".repeat(8000)}${")".repeat(8000)}/.test('')`],
  ])("too much of %s is over a limit", (_name, source) => expect(problemOf(source).code).toBe("limit-exceeded"));
});

test.each([
  String.raw`/^\d+(\.\d+)*$/`,
  String.raw`/^\S+@\S+\.\S+$/`,
  "/^[a-z0-9]+(?:-[a-z0-9]+)*$/i",
  String.raw`/^(feat|fix)(\([\w-]+\))?!?: .{1,72}$/`,
  String.raw`/^(\d{1,3}\.){3}\d{1,3}$/`,
  String.raw`/^(?=.*\d)(?!.*\s).{8,10000}$/`,
  String.raw`/^\p{L}+(\s\p{L}+)*$/u`,
  String.raw`/^"(?:[^"\\]|\\.)*"$/`,
  "/^(да|нет|,)+$/",
])("the ordinary pattern %s is accepted", (regex) => expect(isAccepted(`${regex}.test(payload.s)`)).toBe(true));

test("comments, line breaks and a long run of conditions are fine", () => {
  expect(evaluated("\ufeff(payload.a /* why */ ===\r\n\t1) // so", { a: 1 })).toEqual({ value: true });
  expect(evaluated(`${"payload.a&&".repeat(1400)}7`, { a: 1 })).toEqual({ value: 7 });
});

test.each(["payload.n > 1", "true", "(-1)", "'bug'", "process.exit(payload.code)", "({ state })"])(
  "the criterion %s is an expression",
  (criterion) => expect(isExpression(criterion)).toBe(true),
);

test.each(["Tests in place", "Is the payload valid?", "ready", "tests.state", "Done, reviewed", "", "Isn't it?"])(
  "the criterion %j is prose",
  (criterion) => expect(isExpression(criterion)).toBe(false),
);

test("damaged guards give a problem within the text, or code that means what the evaluator means", () => {
  const insert = fc.oneof(
    fc.string({ unit: "binary", maxLength: 2 }),
    fc.constantFrom(..."`'\"\\/(){}\n", "*/", "${"),
    randomPattern,
  );
  const damaged = fc
    .tuple(fc.constantFrom(...randomGuards(500, 7)), fc.nat(), fc.nat(3), insert)
    .map(([text, at, cut, added]) => text.slice(0, at % text.length) + added + text.slice((at % text.length) + cut));
  const sources = fc.sample(damaged, { numRuns: 5000, seed: 8 });
  for (const source of sources.filter((text) => !isAccepted(text))) {
    const { start, end } = problemOf(source);
    expect(start >= 0 && start <= end && end <= source.length, source).toBe(true);
  }
  const accepted = sources.filter(isAccepted);
  const scope = scopeOf({ a: 1, s: "a,b", xs: [1, "a"] });
  expect(accepted.length).toBeGreaterThan(100);
  printedGuards(accepted).forEach((guard, at) => {
    expect(outcomeOf(guard, scope), accepted[at]).toEqual(evaluatorOutcome(parsed(accepted[at]), scope));
  });
});
