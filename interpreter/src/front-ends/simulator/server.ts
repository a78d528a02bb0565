import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { sha256 } from "@rsa/compiler/node";
import { LIMITS, messageOf, RsaError } from "@rsa/schemas";
import { createApi, type Handlers, type SimulatorOptions } from "./api.ts";
import { ASSETS } from "./assets.ts";
import { Inbox } from "./inbox.ts";

interface Simulator {
  url: string;
  close(): Promise<void>;
}

interface Reply {
  status: number;
  type: string;
  body: string;
}

const LOOPBACK = "127.0.0.1";
/** Any port, so that a tunnel works. It is the name that a rebinding attack has to change. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
/** A request holds a whole simulation, with each of its payloads. */
const REQUEST_BYTES = 8 * LIMITS.payloadBytes;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

const data = (status: number, value: unknown): Reply => ({
  status,
  type: "application/json",
  body: JSON.stringify(value),
});
const refusal = (status: number, error: string): Reply => data(status, { error });

async function call(request: IncomingMessage, handler: Handlers[keyof Handlers]): Promise<Reply> {
  if (!(Number(request.headers["content-length"]) <= REQUEST_BYTES)) {
    return refusal(413, `A request states its length, of at most ${REQUEST_BYTES} bytes. Send smaller payloads.`);
  }
  return data(200, await handler(await json(request).catch(() => undefined)));
}

/** Every path starts with `secret`, since any user of the machine can connect to a port. */
async function answer(request: IncomingMessage, api: Handlers, secret: string): Promise<Reply> {
  const { host = "", origin = `http://${host}` } = request.headers;
  const [, given = "", path = ""] = /^\/([^/?]*)([^?]*)/.exec(request.url ?? "") ?? [];
  // Digests are compared, so that the time which it takes tells nothing of the secret.
  if (!OWN_HOST.test(host) || origin !== `http://${host}` || sha256(given) !== sha256(secret)) {
    return refusal(403, "The simulator answers only its own page. Open the address that `rsa view` printed.");
  }

  const asset = ASSETS.get(path);
  if (asset && request.method === "GET") return { status: 200, type: asset.type, body: await asset.read() };
  const handler = Object.entries(api).find(([name]) => path === `/api/${name}`)?.[1];
  return handler && request.method === "POST" ? call(request, handler) : refusal(404, "There is nothing here.");
}

function replyToFault(error: unknown): Reply {
  if (error instanceof RsaError) return refusal(400, error.message);
  console.error(error);
  return refusal(500, `The simulator failed: ${messageOf(error)}`);
}

/** Serves the page on loopback. Without a port it takes a free one. */
export async function startSimulator({
  port = 0,
  ...subject
}: SimulatorOptions & { port?: number }): Promise<Simulator> {
  const inbox = new Inbox(subject.workspace);
  try {
    const api = await createApi(subject, inbox);
    const secret = randomUUID();
    const server = createServer(async (request, response) => {
      const { status, type, body } = await answer(request, api, secret).catch(replyToFault);
      response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
    });
    await once(server.listen(port, LOOPBACK), "listening").catch((error: unknown) => {
      const mend = "Choose another with --port, or leave that out for a free one.";
      throw new RsaError("bad-port", `Port ${port} cannot be used (${messageOf(error)}). ${mend}`);
    });
    return {
      url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${secret}/`,
      async close() {
        server.close().closeAllConnections();
        await inbox.close();
      },
    };
  } catch (error) {
    await inbox.close();
    throw error;
  }
}
