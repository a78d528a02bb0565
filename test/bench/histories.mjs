// The commands that read a whole history, on a very long one.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { openSqliteLedger } from "../../dist/lib/adapters.js";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { PRINT_PEAK, peakIn, RSA } from "./measure.mjs";
import { TOGGLE, writeSkill } from "./skills.mjs";

const EVENTS = 1_000_000;
const ROUNDS_IN_COMMIT = 2000;
const MOST_MEGABYTES = 300;

/** Takes one real round of the toggle and stores it again and again, since a flush for each signal would take long. */
async function fill(workspace) {
  writeSkill(workspace, TOGGLE);
  const interpreter = createInterpreter({ workspace });
  const run = await interpreter.start("toggle");
  const next = async () => (await run.emit({ type: "NEXT", payload: { count: 1 } })).view.seq;
  await next();
  const after = await next();
  await next();
  await next();
  const round = await run.events({ after });
  await interpreter.close();

  const ledger = await openSqliteLedger(join(workspace, ".rsa/ledger.db"));
  const stored = await ledger.findRun("toggle");
  const [{ status }] = await ledger.findRuns({});
  let { seq, checkpoint } = stored;
  while (seq < EVENTS) {
    const before = seq;
    let cause;
    const events = Array.from({ length: ROUNDS_IN_COMMIT }, () => round)
      .flat()
      .map((event) => {
        const id = randomUUID();
        if (event.causation_id === null) cause = id;
        return { ...event, id, seq: ++seq, causation_id: event.causation_id && cause };
      });
    const bytes = events.reduce((sum, event) => sum + JSON.stringify(event).length + 1, checkpoint.bytes);
    checkpoint = { ...checkpoint, movedAt: checkpoint.movedAt + events.length, bytes };
    assert.ok(await ledger.append(stored, before, { events, checkpoint, status }));
  }
  await ledger.close();
  return seq;
}

/** The peak memory of one whole process for each command. `events` first rebuilds the mirror. */
export async function history(workspace) {
  const seq = await fill(workspace);
  const file = join(workspace, "run.json");
  const commands = [
    ["events", "toggle", "--json"],
    ["replay", "toggle"],
    ["stats", "toggle"],
    ["export", "toggle", "--out", file],
    // The toggle never finishes, so the answer is no, once all of it has been replayed.
    ["verify", file, "--skill", "toggle"],
    ["fork", "toggle", "--at", String(seq)],
  ];
  return commands.map((args) => {
    const [name] = args;
    const began = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, ["--import", PRINT_PEAK, RSA, ...args], {
      cwd: workspace,
      encoding: "utf8",
      stdio: ["ignore", name === "events" ? "ignore" : "pipe", "pipe"],
    });
    assert.equal(status, name === "verify" ? 1 : 0, stderr);
    if (name === "replay" || name === "verify") assert.match(stdout, new RegExp(`matches all ${seq} events`));
    const [peak, seconds] = [peakIn(stderr), (performance.now() - began) / 1000];
    const ours = `${Math.round(peak)} MB, ${Math.round(seconds)} s`;
    return {
      work: `\`rsa ${name}\`, 1,000,000 events`,
      ours,
      limit: `< ${MOST_MEGABYTES} MB`,
      met: peak < MOST_MEGABYTES,
    };
  });
}
