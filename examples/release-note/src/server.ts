import { createServer, type IncomingMessage } from "node:http";

import { text } from "node:stream/consumers";
import { createInterpreter, RsaError } from "rsa-statecharts/interpreter";
import { type SkillEvent, skill } from "../skills/release-note/skill.machine.ts";

// Runs are kept in PostgreSQL at RSA_DATABASE_URL, else in SQLite under .rsa/.
const interpreter = createInterpreter();

const SIGNALS = new Map<string, (body: string) => SkillEvent>([
  ["submit", (body) => ({ type: "SUBMITTED", payload: { text: body } })],
  ["approve", (body) => ({ type: "APPROVED", payload: { reviewer: body } })],
  ["send-back", () => ({ type: "SENT_BACK" })],
]);

async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
  const [, job, verb = ""] = /^\/notes\/([^/]+)(?:\/(.+))?$/.exec(request.url ?? "") ?? [];
  if (job && !verb && request.method === "GET") {
    const { state, context } = await (await interpreter.open(skill, { job })).view();
    return [200, { state, ...context }];
  }
  const signalOf = SIGNALS.get(verb);
  if (!job || !signalOf || request.method !== "POST") {
    return [404, { error: `Use GET /notes/ID, or POST /notes/ID/${[...SIGNALS.keys()].join("|")}.` }];
  }
  const run = await interpreter.open(skill, { job, orStart: {} });
  const idempotencyKey = request.headersDistinct["idempotency-key"]?.[0];
  const { transitioned, refusal_reason, view } = await run.emit(signalOf(await text(request)), { idempotencyKey });
  return [transitioned ? 200 : 409, { state: view.state, refused: refusal_reason }];
}

function failure(error: unknown): [status: number, body: object] {
  if (error instanceof RsaError && error.code !== "storage") {
    return [error.code === "no-run" ? 404 : 400, { error: error.message }];
  }
  console.error(error);
  return [503, { error: "Try again with the same Idempotency-Key." }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(failure);
  response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
});

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  const address = server.address();
  if (typeof address === "object") console.log(`http://127.0.0.1:${address?.port}`);
});
