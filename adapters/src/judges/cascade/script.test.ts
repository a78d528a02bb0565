import { expect, test, vi } from "vitest";
import { categorical, evaluation, request } from "../../fixtures/requests.ts";
import { createCascade } from "./cascade.ts";

const loaded = vi.hoisted(() => vi.fn(() => ({})));
vi.mock("cockatiel", loaded);
vi.mock("@typesafe-ai/sdk", loaded);

const rule = (keys, payload, context) =>
  createCascade({ env: {} })(request({ adapter: "script", ...keys }, payload, context));

test.each([
  [{}, "text", "passed"],
  [{}, 0, "rejected"],
  [categorical("a", "1"), "a", "passed"],
  ...["c", 1, true, ["a"], undefined].map((value) => [categorical("a", "1"), value, "rejected"]),
  [evaluation("verdict"), 1, "passed"],
  ...[0.5, 3, "2", true, [2], Infinity, Number.NaN].map((value) => [evaluation("verdict"), value, "rejected"]),
  [{ type: "evaluation", questions: [{ id: "verdict", criterion: "", minScore: 80 }] }, 95, "passed"],
  [evaluation("a", "b"), { a: 1, b: 2 }, "passed"],
  [evaluation("only"), { only: 2 }, "passed"],
  ...[{ a: 1, b: 0 }, { a: 2 }, { a: 2, b: "2" }, 2, null].map((value) => [evaluation("a", "b"), value, "rejected"]),
  [evaluation("length"), [1, 2], "rejected"],
])("case %#: the value decides", async (keys, value, outcome) => {
  expect((await rule({ ...keys, script: "payload.value" }, { value })).outcome).toBe(outcome);
});

test("a throw is a no that says what failed, and no other adapter is asked", async () => {
  const ruling = await rule({ script: "payload.a.b", fallbackAdapter: "jev" });
  expect(ruling).toMatchObject({ outcome: "rejected", reason: expect.stringContaining("`payload.a.b` failed") });
  expect(ruling.fallbacks).toBeUndefined();
});

test("Script sees the whole scope, whatever is selected for a model", async () => {
  const script = "payload.token === context.n && state === 'A' && event.state === 'A.B'";
  expect((await rule({ script, contextPaths: [], includePayload: false }, { token: 1 }, { n: 1 })).outcome).toBe(
    "passed",
  );
});

test("prose without a key is undecided, whatever the payload claims, and the refusal gives three ways on", async () => {
  const ruling = await rule({ adapter: "jev" }, { success: true, exit_code: 0 });
  expect(ruling.outcome).toBe("undecided");
  expect(ruling.reason).toMatch(/TYPESAFE_API_KEY.*`script`.*P\(yes\) ≥ 0.875/);
});

test("without a key, Script decides and nothing heavy is loaded or stored", async () => {
  const shared = { readValue: vi.fn(), updateValue: vi.fn() };
  const ruling = await createCascade({ env: { TYPESAFE_API_KEY: " " }, shared })(request({ script: "true" }));
  expect(ruling).toMatchObject({
    outcome: "passed",
    adapter: "script",
    fallbacks: [{ adapter: "jev", fallbackAdapter: "script" }],
  });
  for (const spy of [loaded, shared.readValue, shared.updateValue]) expect(spy).not.toHaveBeenCalled();
});
