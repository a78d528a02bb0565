import { expect, test } from "vitest";
import { declarationsFor } from "../../4-print/declarations.ts";
import { inJavaScript, moduleOf, outcomeOf, parsed, printedGuards, scopeOf, typeErrors } from "./fixtures/guards.ts";
import { printExpression } from "./print.ts";

test.each([
  "event.payload.exit_code === 0",
  'typeof payload.reason === "string" && payload.reason.trim().length > 0',
  '["a", "b"].includes(payload.kind) || (context.plan?.owner ?? payload.owner) != null',
  "!Array.isArray(payload.xs) || Object.keys(payload.xs[0]).length >= context.least + 1",
  "payload.xs.every((item: Loose) => item.ok && Number.isInteger(item.line))",
  "payload.xs.reduce((total: Loose, item: Loose) => total + item.size, 0) <= 10",
  String.raw`/^\d+(\.\d+)*$/.test(payload.version)`,
])("%s is printed as it is written, with no helper", (code) => {
  expect(printExpression(parsed(code.replaceAll(": Loose", "")))).toMatchObject({ code, helpers: [] });
});

test("the names are those of the scope that the guard reads", () => {
  expect(printExpression(parsed("payload.xs.some(context => context === state)")).names).toEqual(["payload", "state"]);
});

test("no helpers are no text", () => expect(declarationsFor([]).language).toBe(""));

const AWKWARD = [
  '1 === "a"',
  "[] + 1",
  'typeof payload.a === "foo"',
  '!!"a"',
  "null ?? 1",
  '["a"].includes(1)',
  "payload.a === NaN || payload.a === []",
  "({ a: 1, a: 2 }).b",
  "(payload.a?.b).c",
  "(-'2') ** 2",
  "(x => typeof x === 'string' && x.foo)(1) || (x => Array.isArray(x) && x === 1)(1)",
  "typeof payload['a-b'] === 'number' && payload['a-b'].foo",
  "[payload.a < payload.b, payload.a > (payload.b || 1)]",
  "payload.a < (payload.b > (payload.a || 1))",
  "((safe, package, Loose, 名, Infinity, _x, x) => [payload[safe], package, Loose, 名, 1e999])('a', 1, 2, 3)",
  "payload.a?.[payload.b].c",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a guard's own template
  "'a' + '\\u2028*/`\\n\\u202e' + `\\${payload}\\\\${1}$`",
  "payload.a in payload",
  "'a'.repeat(2)",
  "Array.from('ab')",
  "/a.*b/.test('ab')",
  "({ ...[1].flat() })",
];

test("awkward guards pass strict TypeScript, each with only the helpers that it needs", () => {
  expect(typeErrors(AWKWARD.map((source) => moduleOf([source])))).toEqual([]);
});

test.each(AWKWARD)("%s keeps its meaning", (source) => {
  const scope = scopeOf({ a: 1, b: 2 });
  expect(outcomeOf(printedGuards([source])[0], scope)).toEqual(outcomeOf(inJavaScript(source), scope));
});
