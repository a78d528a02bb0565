import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test } from "vitest";
import { noul, startJev } from "../../../../test/support/jev-server.ts";
import { says, startModel } from "../../../../test/support/model-server.ts";
import { workspaceWith } from "../../../../test/support/workspace.ts";
import { categorical, evaluation, request, standIn, YES } from "../../fixtures/requests.ts";
import { createCascade, createModelAdapter } from "../../index.ts";

async function judged(reply, asked = request(), settings = {}) {
  const model = await startModel(reply);
  return { ruling: await createCascade({ env: model.env, settings })(asked), requests: model.requests };
}

const scores = JSON.stringify({ style: { answer: 2, confidence: 0.9 }, tests: { answer: 1, confidence: 0.8 } });

test.each([
  [says(true, 0.875), {}, "passed", true],
  [says(true, 0.87), {}, "rejected", true],
  [says(false, 1), {}, "rejected", false],
  [says(false, 0), {}, "rejected", false],
  [`\`\`\`json\n${says(true)}\n\`\`\``, {}, "passed", true],
  [`<think>Perhaps ${says(true)}?</think>\n${says(false)}`, {}, "rejected", false],
  [`It seems so.</think>Here it is:\n\`\`\`json\n${says(true)}\n\`\`\`\n`, {}, "passed", true],
  [says("</think>", 0.8), categorical("</think>", "idea"), "passed", "</think>"],
  [says("bug", 0.8), categorical("bug", "idea"), "passed", "bug"],
  [says(0), evaluation("verdict"), "rejected", 0],
  [scores, evaluation("style", "tests"), "passed", { style: 2, tests: 1 }],
])("with no Jev key, the environment's model rules: %s", async (reply, keys, outcome, verdict) => {
  const { ruling } = await judged(reply, request({ ...keys, script: "true" }));
  expect(ruling).toMatchObject({ outcome, verdict, adapter: "model" });
  expect(ruling.fallbacks).toBeUndefined();
  expect(ruling.provenance).toMatchObject({ model: "small-2026", requestId: "chat-1", usage: { inputTokens: 90 } });
});

test("it is sent the selection, redacted and apart from the questions, or nothing", async () => {
  const payload = { note: "uses loopback-key-of-the-model", password: "hunter2", other: 1 };
  const { requests } = await judged(says(true), request({ payloadPaths: ["note", "password"] }, payload));
  const [system, user] = requests[0].messages;
  expect(system.content).toContain("Is the change safe?");
  expect(JSON.parse(user.content).event).toEqual({ note: "uses [REDACTED]", password: "[REDACTED]" });
  expect(requests[0].response_format.json_schema.schema.required).toEqual(["verdict"]);

  const large = await judged(says(true), request({}, { text: "word ".repeat(8000) }));
  expect([large.ruling.reason, large.requests]).toEqual([expect.stringContaining("evidenceBytes allows"), []]);
});

test.each([
  "",
  "Yes, echoed.",
  `<think>${says(true)}`,
  `It holds ${says(true)}, so no.`,
  "[]",
  says("true"),
  says(true, 95),
  says(true).replace("verdict", "echoed"),
])("the reply %j decides nothing, and counts against the breaker", async (reply) => {
  const { ruling } = await judged(reply, request(), { breakerFailures: 1 });
  expect(ruling).toMatchObject({ outcome: "undecided", reason: expect.stringContaining("breaks the contract") });
  expect(ruling.fallbacks[0].reason).toContain("The breaker of model opened");
  expect(JSON.stringify(ruling)).not.toContain("echoed");
});

test("an error keeps its status and never its body, and a 429 is waited for", async () => {
  const body = '{"error":{"message":"echoed input"}}';
  const { ruling, requests } = await judged({ status: 404, body }, request({ attemptsPerAdapter: 2 }));
  expect([ruling.reason, requests.length]).toEqual([expect.stringContaining("status 404"), 1]);
  expect(JSON.stringify(ruling)).not.toContain("echoed");

  const model = await startModel(says(true));
  model.queue.push({ status: 429, headers: { "retry-after": "0" } });
  expect((await createCascade({ env: model.env })(request())).outcome).toBe("passed");
});

test.each([
  [400, "{}"],
  [422, "{}"],
  [500, '{"error":{"message":"json_schema is not supported"}}'],
])("a server that answers a schema with %i is asked without one", async (status, body) => {
  const model = await startModel(says(true));
  model.queue.push({ status, body });
  expect((await createCascade({ env: model.env })(request())).outcome).toBe("passed");
  expect(model.requests.map(({ response_format }) => response_format?.type)).toEqual(["json_schema", undefined]);
});

test.each([
  [2048, "undecided"],
  [4096, "undecided"],
  [8191, "undecided"],
  [7600, "passed"],
  [0, "passed"],
])("a server that counts %i tokens of 30 kB has %s", async (tokens, outcome) => {
  const model = Object.assign(await startModel(says(true)), { tokens });
  const ruling = await createCascade({ env: model.env })(request({}, { log: "test 12: it passed\n".repeat(1500) }));
  expect([ruling.outcome, ruling.reason.includes("cut the prompt")]).toEqual([outcome, outcome === "undecided"]);
});

test("allowedModels holds for it too", async () => {
  const { ruling } = await judged(says(true), request(), { allowedModels: ["jev-1.14.0"] });
  expect(ruling.reason).toContain("small-2026 is not among allowedModels");
});

test.each([
  [{ RSA_JUDGE_MODEL: " " }, "there is no key"],
  [{ RSA_JUDGE_BASE_URL: "" }, "RSA_JUDGE_BASE_URL holds no address"],
  [{ RSA_JUDGE_TIMEOUT_MS: "20s" }, "RSA_JUDGE_TIMEOUT_MS is no number"],
  [{ RSA_JUDGE_API_KEY: "first\nsecond" }, "RSA_JUDGE_API_KEY holds a space"],
  [{ RSA_JUDGE_API_KEY: "other" }, "status 401 (check RSA_JUDGE_API_KEY)"],
])("%j is named as the cause", async (change, said) => {
  const { env } = await startModel(says(true));
  expect((await createCascade({ env: { ...env, ...change } })(request())).reason).toContain(said);
});

test("Jev comes first where it has a key or a replacement, unless the judgment names the model", async () => {
  const model = await startModel(says(true));
  const both = createCascade({ env: { ...model.env, ...(await startJev(noul(1))).env } });
  expect((await both(request())).adapter).toBe("jev");
  expect((await both(request({ adapter: "model" }))).adapter).toBe("model");
  expect((await createCascade({ env: model.env, adapters: standIn(() => YES) })(request())).adapter).toBe("jev");
});

test("from code it takes the cascade's settings, and has its own time within the total", async () => {
  const server = await startModel(says(true));
  server.delayMs = 50;
  const { RSA_JUDGE_BASE_URL: baseURL, RSA_JUDGE_API_KEY: apiKey } = server.env;
  const model = createOpenAICompatible({ name: "test", baseURL, apiKey, supportsStructuredOutputs: true })("small");
  const cascade = createCascade({
    env: {},
    adapters: [createModelAdapter({ model })],
    settings: { evidenceBytes: 1024 },
  });
  expect(await cascade(request({ timeoutMs: 1 }))).toMatchObject({ outcome: "passed", adapter: "model" });
  expect((await cascade(request({}, { text: "word ".repeat(300) }))).reason).toContain("evidenceBytes allows 1024");
  expect((await cascade(request({ totalTimeoutMs: 20 }))).outcome).toBe("undecided");
  expect(() => createModelAdapter({})).toThrow(/needs a `model`/);
});

test("rsa uses it by the environment alone", async () => {
  const w = workspaceWith(`
  A:
    transitions:
      GO: { target: DONE, judgment: { type: predicate, criterion: Is the change safe? } }
  DONE:`);
  Object.assign(w.env, (await startModel(says(true))).env);
  await w.rsa("invoke");
  expect(await w.rsa("emit", "GO")).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("DONE") });
});
