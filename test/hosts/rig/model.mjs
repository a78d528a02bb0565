import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { wires } from "./wire.mjs";

// A host compacts when the model reports this many tokens in use.
const FULL_WINDOW = 990_000;

/** Serves `script` as a model on loopback. It is also the host's proxy, and as such refuses everything. */
export async function startModel(host, script, cwd, aside) {
  const seen = { requests: [], steps: [], refused: [], errors: [] };

  async function answer(request) {
    for (const { id, text } of request.results) {
      const step = seen.steps.find((each) => each.id === id);
      if (step && !("result" in step)) Object.assign(step, { result: text, json: jsonIn(text) });
    }
    const id = `call_${randomUUID().replaceAll("-", "")}`;
    // Titles and summaries are the host's own business, and must not use up a step.
    request.aside = !request.tools.length || Boolean(host.isAside?.(request));
    if (request.aside) return { id, text: "A summary.", tokens: 1, ...aside?.(request) };

    const next = script[seen.steps.length];
    if (!next) return { id, text: "The script has ended.", tokens: 1 };
    const step = typeof next === "function" ? await next(seen.steps, request) : next;
    const call = "say" in step ? { text: step.say } : toCall(host, step, { cwd, request });
    seen.steps.push({ id, step, ...call });
    return { id, ...call, tokens: step.compact ? FULL_WINDOW : 1 };
  }

  const server = createServer(async (req, res) => {
    const wire = req.method === "POST" && req.url.startsWith("/") && wires.find(({ path }) => path.test(req.url));
    if (!wire) {
      seen.refused.push(`${req.method} ${req.url}`);
      return res.writeHead(404).end();
    }
    try {
      const body = await json(req);
      const request = { ...wire.read(body), headers: req.headers, body };
      request.text = [request.system, ...[...request.messages, ...request.results].map(({ text }) => text)].join("\n");
      seen.requests.push(request);
      const reply = await answer(request);
      if (reply.status)
        return res.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(reply.body));
      const events = wire.write(reply, body);
      res.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of events) {
        if (event.type) res.write(`event: ${event.type}\n`);
        res.write(`data: ${JSON.stringify(event)}\n\n`);
      }
      res.end();
    } catch (error) {
      seen.errors.push(error);
      // A host would retry a 5xx.
      res.writeHead(400).end();
    }
  });
  server.on("connect", (req, socket) => {
    seen.refused.push(`CONNECT ${req.url}`);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return { url: `http://127.0.0.1:${server.address().port}`, seen, close: () => server.close().closeAllConnections() };
}

function toCall(host, step, context) {
  if (step.tool) return { name: step.tool, namespace: step.namespace, args: step.args ?? {} };
  const verb = Object.keys(host.calls).find((key) => key in step);
  if (!verb) throw new Error(`Not a step: ${JSON.stringify(step)}`);
  return host.calls[verb]({ server: "rsa", args: {}, ...step }, context);
}

// Hosts put words of their own around a tool's reply, some with brackets.
function jsonIn(text) {
  for (const [candidate] of [text.match(/[[{].*[\]}]/s) ?? [], text.match(/\{.*\}/) ?? []]) {
    try {
      return JSON.parse(candidate);
    } catch {}
  }
  return null;
}
