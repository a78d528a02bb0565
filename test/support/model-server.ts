import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** The text that the model says, or an HTTP failure. */
type Reply = string | { status: number; body?: string; headers?: Record<string, string> };

export const says = (answer: unknown, confidence = 1): string => JSON.stringify({ verdict: { answer, confidence } });

/** A stand-in for a server of OpenAI's chat completions, on a loopback port. It stops when the test ends. */
export async function startModel(reply: Reply) {
  const env = { RSA_JUDGE_MODEL: "small", RSA_JUDGE_API_KEY: "loopback-key-of-the-model", RSA_JUDGE_BASE_URL: "" };
  const model = { env, reply, queue: [] as Reply[], requests: [] as unknown[], delayMs: 0, tokens: 90 };
  const server = createServer(async (incoming, response) => {
    model.requests.push(await json(incoming));
    await new Promise((resolve) => setTimeout(resolve, model.delayMs));
    const isKnown = incoming.headers.authorization === `Bearer ${env.RSA_JUDGE_API_KEY}`;
    const next = isKnown ? (model.queue.shift() ?? model.reply) : { status: 401 };
    if (typeof next !== "string") return void response.writeHead(next.status, next.headers).end(next.body ?? "{}");
    const choices = [{ index: 0, message: { role: "assistant", content: next }, finish_reason: "stop" }];
    const usage = { prompt_tokens: model.tokens, completion_tokens: 9 };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ id: "chat-1", model: "small-2026", choices, usage }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  env.RSA_JUDGE_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return model;
}
