import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createCascade, openSqliteLedger } from "../../dist/lib/adapters.js";
import { compileSkill } from "../../dist/lib/compiler.js";
import { atMost, ROOT, sideBySide } from "./measure.mjs";

const REPLY_MS = 300;

async function answerAtOnce(request, response) {
  const { questions } = await json(request);
  const answers = Object.fromEntries(Object.keys(questions).map((id) => [id, { type: "noul", noul: 1 }]));
  response.writeHead(200, { "content-type": "application/json", "x-typesafe-request-id": "req_1" });
  response.end(JSON.stringify({ model: "jev-1.14.0", answers, usage: { input_tokens: 1, output_tokens: 1 } }));
}

/** The server takes no time to think, so all that is measured counts as the cascade's: the SDK and HTTP too. */
export async function cascade(workspace) {
  const server = createServer(answerAtOnce).listen(0, "127.0.0.1");
  await once(server, "listening");
  const env = { TYPESAFE_API_KEY: "loopback-key", TYPESAFE_BASE_URL: `http://127.0.0.1:${server.address().port}` };
  const shared = await openSqliteLedger(join(workspace, "ledger.db"));
  const rule = createCascade({ env, shared });

  const { model } = compileSkill(join(ROOT, "examples/release-note/skills/release-note"));
  const { judgment, signal, from } = model.states[0].transitions[0];
  const payload = { text: "You can now export a report as a spreadsheet. ".repeat(90) };
  const request = { judgment: judgment.ask, signal, payload, context: {}, state: from, leaf: from };
  async function judge() {
    const { outcome, adapter } = await rule(request);
    assert.deepEqual([outcome, adapter], ["passed", "jev"]);
  }
  try {
    const ms = await sideBySide({ judge }, { rounds: 101, warmUp: 3 });
    return [atMost(0.05, "The cascade's own cost for a judgment", ms.judge, "a model's reply", REPLY_MS)];
  } finally {
    server.close();
    server.closeAllConnections();
    await shared.close();
  }
}
