import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface AskedQuestion {
  type: string;
  instructions: string;
  criteria?: Record<string, unknown> | string[];
}

export interface JevRequest {
  model: string;
  state: Record<string, unknown>;
  questions: Record<string, AskedQuestion>;
}

/** Gives the answer to one question. */
export type Answerer = (question: AskedQuestion, id: string) => unknown;

/** `hang` never answers, `stall` stops after the headers, `cut` ends mid-JSON, `reset` drops the connection. */
export type Reply =
  Answerer | "hang" | "stall" | "cut" | "reset" | { status: number; body?: string; headers?: Record<string, string> };

export interface JevServer {
  /** The key and the base URL, for the `env` option or a child process. */
  env: { TYPESAFE_API_KEY: string; TYPESAFE_BASE_URL: string };
  /** Used once each, before `reply`. */
  queue: Reply[];
  reply: Reply;
  model: string;
  requests: JevRequest[];
  /** Requests that are neither answered nor given up by the client. */
  open: number;
}

export const REQUEST_ID = `req_${"ab".repeat(16)}`;

export const noul =
  (probability: number): Answerer =>
  () => ({ type: "noul", noul: probability });

export const choice =
  (label: string, probability = 1): Answerer =>
  ({ criteria = {} }) => {
    const labels = Object.keys(criteria);
    const even = 1 / labels.length;
    const rest = (1 - probability) / (labels.length - 1);
    const probabilities = Object.fromEntries(labels.map((one) => [one, one === label ? probability : rest]));
    return { type: "choice", choice: label, confidence: (probability - even) / (1 - even), probabilities };
  };

/** A fractional score is shared between the two levels beside it. */
export const score =
  (value: number, confidence = 1): Answerer =>
  ({ criteria = [] }) => {
    const shares = Object.keys(criteria).map((_, level) => Math.max(0, 1 - Math.abs(level - value)));
    return { type: "score", score: value, confidence, legend: { ...criteria }, probabilities: { ...shares } };
  };

/** A different answer for each question id. */
export const byId =
  (answerers: Record<string, Answerer>): Answerer =>
  (question, id) =>
    answerers[id]?.(question, id);

/** Answers the sensor bank. With no argument, the run is calm. */
export const sensors = ({
  drift = 0,
  authority = 0,
  sufficiency = 2,
  irreversibility = 0,
  regime = "stable",
} = {}): Answerer =>
  byId({
    scope_drift: noul(drift),
    authority_escalation: noul(authority),
    evidence_sufficiency: score(sufficiency),
    irreversibility: score(irreversibility),
    trajectory_regime: choice(regime),
  });

function respond(response: ServerResponse, reply: Reply, request: JevRequest, model: string): void {
  const headers = { "content-type": "application/json", "x-typesafe-request-id": REQUEST_ID };
  if (typeof reply === "function") {
    const answers = Object.fromEntries(Object.entries(request.questions).map(([id, one]) => [id, reply(one, id)]));
    const usage = { input_tokens: 120, output_tokens: 12 };
    response.writeHead(200, headers).end(JSON.stringify({ model, answers, usage }));
  } else if (typeof reply === "object") {
    response.writeHead(reply.status, { ...headers, ...reply.headers }).end(reply.body ?? "{}");
  } else if (reply === "reset") response.destroy();
  else if (reply === "cut") response.writeHead(200, headers).end('{"answers":{');
  else if (reply === "stall") response.writeHead(200, headers).write('{"answers":{');
}

/** A stand-in for Jev on a loopback port. Call it inside a test; it stops when that test ends. */
export async function startJev(reply: Reply): Promise<JevServer> {
  const env = { TYPESAFE_API_KEY: "loopback-key-for-tests", TYPESAFE_BASE_URL: "" };
  const jev: JevServer = { env, queue: [], reply, model: "jev-1.14.0", requests: [], open: 0 };
  const server = createServer(async (incoming, response) => {
    const request = (await json(incoming).catch(() => undefined)) as JevRequest | undefined;
    if (!request) return void response.destroy();
    jev.requests.push(request);
    jev.open++;
    response.on("close", () => jev.open--);
    const isKnown = incoming.headers.authorization === `Bearer ${env.TYPESAFE_API_KEY}`;
    respond(response, isKnown ? (jev.queue.shift() ?? jev.reply) : { status: 401 }, request, jev.model);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  env.TYPESAFE_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return jev;
}
