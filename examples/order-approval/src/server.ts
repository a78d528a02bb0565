import { createHash, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { openPostgresLedger } from "rsa-statecharts/adapters";
import { createInterpreter, type GateAnswer, RsaError } from "rsa-statecharts/interpreter";
import { type SkillInput, skill } from "../skills/order-approval/skill.machine.ts";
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

// Fires deadlines, and takes over the payment of a server that died. Any number of servers may do this.
void interpreter.tick({
  skills: [skill],
  watch: true,
  onResult: ({ outcome, run_id, notices }) => outcome === "failed" && console.error(run_id, ...notices),
});

type Answer = [status: number, body: object];

async function show(job: string): Promise<Answer> {
  const run = await interpreter.open(skill, { job });
  const { state, context, timers, signals } = await run.view({ schemas: true });
  const question = await run.question();
  return [
    200,
    { state, ...context, due: timers?.[0]?.due, question: question?.text, questionId: question?.id, signals },
  ];
}

async function decide(job: string, request: IncomingMessage): Promise<Answer> {
  // Only this check makes the answer a person's. Put your own sign-in here.
  if (!timingSafeEqual(digest(request.headers.authorization ?? ""), approver)) return [401, { error: "Sign in." }];
  const { choice, questionId } = Object(await json(request)) as GateAnswer & { questionId?: number };
  const idempotencyKey = request.headersDistinct["idempotency-key"]?.[0];
  const run = await interpreter.open(skill, { job });
  const reply = await run.respond({ choice }, { fromPerson: true, questionId, idempotencyKey });
  return [reply.transitioned ? 200 : 409, { state: reply.view.state, refused: reply.refusal_reason }];
}

async function answer(request: IncomingMessage): Promise<Answer> {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
  const job = pathname.split("/")[2] ?? "";
  switch (`${request.method} ${pathname.replace(/^\/orders\/[^/]+/, "/orders/ID")}`) {
    case "GET /inbox": {
      const after = searchParams.get("after") ?? undefined;
      const runs = await interpreter.runs(skill, { waiting: "person", limit: 50, after });
      return [200, { orders: runs.map(({ run_id }) => run_id) }];
    }
    case "PUT /orders/ID":
      // The skill's variables check the input.
      await interpreter.open(skill, { job, orStart: { input: (await json(request)) as SkillInput } });
      return show(job);
    case "GET /orders/ID":
      return show(job);
    case "POST /orders/ID/answer":
      return decide(job, request);
    default:
      return [404, { error: "Use GET /inbox, PUT or GET /orders/ID, or POST /orders/ID/answer." }];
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
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
