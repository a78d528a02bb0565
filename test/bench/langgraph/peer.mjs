// The process of the peer. Each message asks for a round of steps.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { atOnce, ROOT } from "../measure.mjs";

const HERE = fileURLToPath(new URL(".", import.meta.url));

function install() {
  assert(process.env.npm_execpath, "Run this with `npm run bench`, which can install LangGraph.");
  console.error("Installing LangGraph in test/bench/langgraph.");
  // No driver is compiled, since the checkpointer is handed a database that the checkout's own has opened.
  const flags = ["--ignore-scripts", "--no-package-lock", "--no-audit"];
  execFileSync(process.execPath, [process.env.npm_execpath, "install", ...flags], { cwd: HERE });
}

/** The toggle in its cheapest form: a graph of one node, invoked on a run's thread for each signal. */
async function openPeer(db) {
  if (!existsSync(`${HERE}node_modules/.package-lock.json`)) install();
  const { Annotation, END, START, StateGraph } = await import("@langchain/langgraph");
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");

  db.pragma("synchronous = FULL");
  const graph = new StateGraph(Annotation.Root({ payload: Annotation(), at: Annotation(), count: Annotation() }))
    .addNode("step", ({ payload, at }) =>
      payload.count >= 0 ? { at: at === "S1" ? "S0" : "S1", count: payload.count } : {},
    )
    .addEdge(START, "step")
    .addEdge("step", END)
    .compile({ checkpointer: new SqliteSaver(db) });
  return async (count, caller) => {
    const state = await graph.invoke({ payload: { count } }, { configurable: { thread_id: `run-${caller}` } });
    assert.equal(state.count, count);
  };
}

const [file, runs, steps] = process.argv.slice(2);
const Database = createRequire(ROOT)("better-sqlite3");
const round = atOnce(Number(runs), Number(steps), await openPeer(new Database(file)));
process.on("message", () => round().then(() => process.send("done")));
process.send("ready");
