import { expect, test } from "vitest";
import { parsed } from "./fixtures/guards.ts";
import { contextKeysRead, payloadFields } from "./shape.ts";

const summary = ({ path, type = "unknown", required, hint }) =>
  `${path.join(".")}${required ? "" : "?"}: ${type}${hint ? ` (${hint})` : ""}`;

test.each([
  ["event.payload.exit_code === 0", ["exit_code: number (0)"]],
  ["payload.exit_code == 0", ["exit_code: unknown (0)"]],
  ["payload.exit_code !== 0", ["exit_code?: unknown"]],
  ["payload.n > 5 && payload.n <= 9", ["n: unknown (> 5, <= 9)"]],
  ["payload.kind === 'a' || ['b', 'c'].includes(payload.kind)", ['kind: string ("a" | "b" | "c")']],
  ["payload.a === true || payload.b === true", ["a?: unknown", "b?: unknown"]],
  ["payload.note === undefined || typeof payload.note === 'string'", ["note?: string"]],
  ["payload.why.trim().length > 0", ["why: string"]],
  ["payload.list.length > 0", ["list: unknown"]],
  ["!(payload.xs == null || !Array.isArray(payload.xs))", ["xs: array"]],
  ["payload.plan?.done === true", ["plan: object", "plan.done: boolean (true)"]],
  ["payload.xs.every(payload => payload.ok) && payload.xs[0].a", ["xs: array"]],
  ["payload.signal === 'GO' && 'id' in payload", ["id: unknown"]],
])("%s asks for %j", (source, fields) => expect(payloadFields(parsed(source)).map(summary)).toEqual(fields));

test("context keys are those that the guard names", () => {
  const source =
    "context.a.b && context['c'] && context[payload.k] && payload.xs.some(context => context.d) && context.a";
  expect(contextKeysRead(parsed(source))).toEqual(["a", "c"]);
});
