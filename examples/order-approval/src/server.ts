import { createHash, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";

import { json } from "node:stream/consumers";
import { openPostgresLedger } from "rsa-statecharts/adapters";
import { createInterpreter, type Reply, RsaError } from "rsa-statecharts/interpreter";
import { skill } from "../skills/order-approval/skill.machine.ts";
import { paymentsAt } from "./payments.ts";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}.`);
  return value;
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const approver = digest(`Bearer ${setting("APPROVER_TOKEN")}`);

const ledger = await openPostgresLedger(setting("DATABASE_URL"));
const interpreter = createInterpreter({ ledger, actions: paymentsAt(setting("PAYMENTS_URL")) });

interpreter.subscribe(({ type, run_id, payload }) => {
  if (type === "STATE_TRANSITION") console.log(`${run_id}: ${payload.from} → ${payload.to}`);
});

// Fires deadlines and retries, and takes over the payment of a server that died. Any number of servers may do this.
void interpreter.tick({
  skills: [skill],
  watch: true,
  onResult: ({ outcome, run_id, notices }) => outcome === "failed" && console.error(run_id, ...notices),
});

type Answer = [status: number, body: object];

async function show(job: string): Promise<Answer> {
  const run = await interpreter.open(skill, { job });
  const { state, context, timers, retry, signals } = await run.view({ schemas: true });
  const question = await run.question();
  return [
    200,
    { state, ...context, due: timers?.[0]?.due, retry, question: question?.text, questionId: question?.id, signals },
  ];
}

function replied({
  outcome,
  view,
  refusal_reason,
}: Pick<Reply, "outcome" | "refusal_reason"> & { view: { state: string } }): Answer {
  return [outcome === "moved" ? 200 : 409, { state: view.state, refused: refusal_reason }];
}

async function decide(job: string, request: IncomingMessage): Promise<Answer> {
  const { choice, questionId } = Object(await json(request));
  const idempotencyKey = request.headersDistinct["idempotency-key"]?.[0];
  const run = await interpreter.open(skill, { job });
  // The approver does not wait for the payment.
  return replied(await run.respond({ choice }, { fromPerson: true, questionId, idempotencyKey, wait: false }));
}

async function cancel(job: string, request: IncomingMessage): Promise<Answer> {
  const idempotencyKey = request.headersDistinct["idempotency-key"]?.[0];
  const run = await interpreter.open(skill, { job });
  return replied(await run.emit({ type: "CANCEL" }, { idempotencyKey, wait: false }));
}

async function answer(request: IncomingMessage): Promise<Answer> {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
  const job = pathname.split("/")[2] ?? "";
  // Only this check makes an answer a person's. Put your own sign-in here.
  if (request.method === "POST" && !timingSafeEqual(digest(request.headers.authorization ?? ""), approver))
    return [401, { error: "Sign in." }];
  switch (`${request.method} ${pathname.replace(/^\/orders\/[^/]+/, "/orders/ID")}`) {
    case "GET /inbox": {
      const after = searchParams.get("after") ?? undefined;
      const runs = await interpreter.runs(skill, { waiting: "person", limit: 50, after });
      return [200, { orders: runs.map(({ run_id }) => run_id) }];
    }
    case "PUT /orders/ID":
      // The skill's variables check the input.
      await interpreter.open(skill, { job, orStart: { input: Object(await json(request)) } });
      return show(job);
    case "GET /orders/ID":
      return show(job);
    case "POST /orders/ID/answer":
      return decide(job, request);
    case "POST /orders/ID/cancel":
      return cancel(job, request);
    default:
      return [404, { error: "Use GET /inbox, PUT or GET /orders/ID, or POST /orders/ID/answer or /cancel." }];
  }
}

function failure(error: unknown): Answer {
  if (error instanceof SyntaxError) return [400, { error: "Send JSON." }];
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
