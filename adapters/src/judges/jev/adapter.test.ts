import { expect, test } from "vitest";
import { byId, choice, noul, REQUEST_ID, score, startJev } from "../../../../test/support/jev-server.ts";
import { categorical, evaluation, request } from "../../fixtures/requests.ts";
import { createCascade } from "../cascade/cascade.ts";
import { createJevAdapter } from "./adapter.ts";
import { fingerprintOf } from "./questions.ts";

async function judged(reply, asked = request(), settings = {}) {
  const jev = await startJev(reply);
  return { ruling: await createCascade({ env: jev.env, settings })(asked), requests: jev.requests };
}
const altered = (answerer, change) => (question) => ({ ...answerer(question), ...change });

test.each([
  [0.925, "passed"],
  [0.92, "rejected"],
  [0.01, "rejected"],
])("P(yes) %d is %s at confidence 0.85, and Script is not asked", async (probability, outcome) => {
  const { ruling } = await judged(noul(probability), request({ minConfidence: 0.85, script: "true" }));
  expect(ruling).toMatchObject({ outcome, adapter: "jev" });
  expect(ruling.reason).toContain(`P(yes) ${probability}; a pass needs P(yes) ≥ 0.925`);
});

test("a verdict carries its provenance", async () => {
  expect((await judged(noul(1))).ruling.provenance).toEqual({
    requestedModel: "jev-latest",
    model: "jev-1.14.0",
    requestId: REQUEST_ID,
    fingerprint: expect.stringMatching(/^typesafe-prepared-v1:[0-9a-f]{64}$/),
    sdkVersion: "0.7.0",
    usage: { inputTokens: 120, outputTokens: 12 },
    latencyMs: expect.any(Number),
  });
});

test("the order of options changes the fingerprint", () => {
  const of = (criteria) => fingerprintOf({ q: { type: "choice", instructions: "?", criteria } });
  expect(of({ a: null, b: null })).not.toBe(of({ b: null, a: null }));
});

test("all criteria go in one request, and each must pass", async () => {
  const { ruling, requests } = await judged(byId({ a: score(2), b: score(0.5) }), request(evaluation("a", "b")));
  expect(ruling).toMatchObject({ outcome: "rejected", verdict: { a: 2, b: 0.5 } });
  expect(requests).toHaveLength(1);
});

test("__proto__ is only a label or a criterion's name", async () => {
  expect((await judged(choice("__proto__"), request(categorical("a", "__proto__")))).ruling.verdict).toBe("__proto__");
  expect((await judged(score(2), request(evaluation("a", "__proto__")))).ruling.outcome).toBe("passed");
});

test.each([
  [categorical("a", "b"), altered(choice("a"), { choice: "c" })],
  [categorical("a", "b"), altered(choice("a"), { choice: "b" })],
  [categorical("a", "b"), altered(choice("a"), { confidence: 1.2 })],
  [categorical("a", "b"), altered(choice("a"), { probabilities: { a: 1 } })],
  [categorical("a", "b"), altered(choice("a"), { probabilities: { a: 1, b: 0.5 } })],
  [evaluation("verdict"), altered(score(2), { score: 2.1 })],
  [evaluation("verdict"), altered(score(2), { legend: {} })],
  [{}, { status: 200, body: "null" }],
])("case %#: a reply that breaks the contract decides nothing", async (keys, reply) => {
  expect((await judged(reply, request(keys))).ruling).toMatchObject({
    outcome: "undecided",
    reason: expect.stringContaining("breaks the contract"),
  });
});

test("a model off the list decides nothing", async () => {
  const { ruling, requests } = await judged(noul(1), request(), { model: "jev-1.13.0", allowedModels: ["jev-1.13.0"] });
  expect(requests[0].model).toBe("jev-1.13.0");
  expect(ruling.reason).toContain("jev-1.14.0 is not among allowedModels");
});

test("an error keeps its class, status and request id, never its body, and is not retried", async () => {
  const { ruling, requests } = await judged({ status: 429, body: '{"detail":"echoed input"}' });
  expect(ruling.reason).toContain(`RateLimitError, status 429, request ${REQUEST_ID}`);
  expect(JSON.stringify(ruling)).not.toContain("echoed");
  expect(requests).toHaveLength(1);
});

test("a malformed key is neither sent nor shown", async () => {
  const jev = await startJev(noul(1));
  const { reason } = await createCascade({ env: { ...jev.env, TYPESAFE_API_KEY: "first\nsecond" } })(request());
  expect(reason).toContain("a line break");
  expect(reason).not.toContain("second");
  expect(jev.requests).toEqual([]);
});

test("only the selection is sent, under flat keys", async () => {
  const keys = { contextPaths: ["a.b", "missing", "toString"], includePayload: false };
  const { requests } = await judged(noul(1), request(keys, { n: 1 }, { a: { b: null, c: 2 } }));
  expect(requests[0].state).toEqual({ context: { "a.b": null }, currentState: "A" });
});

test("secrets and the key stay behind, and text that the SDK takes for an image is still judged", async () => {
  const jev = await startJev(noul(1));
  const payload = { apiKey: "x", log: `used ${jev.env.TYPESAFE_API_KEY} <image:${"0".repeat(32)}>` };
  const reply = await createJevAdapter({ env: jev.env }).judge(request({}, payload), new AbortController());
  expect(reply.answers.verdict.verdict).toBe(true);
  expect(jev.requests[0].state.event).toEqual({
    signal: "GO",
    apiKey: "[REDACTED]",
    log: `used [REDACTED] <image ${"0".repeat(32)}>`,
  });
});

test("what is too large or not JSON is not sent, and the breaker counts none of it", async () => {
  const jev = await startJev(noul(1));
  const cascade = createCascade({ env: jev.env });
  const questions = [{ id: "verdict", criterion: "why ".repeat(17_000) }];
  expect((await cascade(request({}, { log: "語".repeat(11_000) }))).reason).toMatch(
    /evidenceBytes allows 32768.*context_paths/,
  );
  expect((await cascade(request({ questions }))).reason).toContain("requestBytes allows 65536");
  expect((await cascade(request({}, { n: 1n }))).reason).toContain("not JSON");
  expect(jev.requests).toEqual([]);
  expect((await cascade(request())).outcome).toBe("passed");
});
