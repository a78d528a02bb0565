import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const LIBRARY = new URL("../../dist/lib/interpreter.js", import.meta.url).href;

/** Each signal goes through a hook and a runtime action, so a kill can land between any two commits of a call. */
const STATES = `
  A: { transitions: { STEP: B } }
  B: { on_enter: [{ emit_signal: ON }], transitions: { ON: C } }
  C:
    runtime_action: { kind: expression, expression: "true", on_success: OK, on_failure: BAD }
    transitions: { OK: A, BAD: A }`;

/** Sends numbered signals for ever, and prints each number once it is acknowledged. */
const SENDER = `
import { writeSync } from "node:fs";
import { createInterpreter } from ${JSON.stringify(LIBRARY)};
const [name, from] = process.argv.slice(2);
const run = await createInterpreter().open("demo");
for (let n = Number(from); ; ) {
  const id = name + n;
  if ((await run.emit({ type: "STEP", payload: { id } }, { idempotencyKey: id })).transitioned) writeSync(1, n++ + "\\n");
}`;

test("processes killed at random moments lose no acknowledged signal, and apply none twice", async () => {
  const w = workspaceWith(STATES, "context_keys: [id]");
  w.write("sender.mjs", SENDER);
  const run = await w.start();

  async function sendAndDie(name, delays) {
    let acknowledged = 0;
    for (const delay of delays) {
      const { child, output, ended } = w.launch(process.execPath, ["sender.mjs", name, String(acknowledged)]);
      await vi.waitFor(() => expect(output.stdout + output.stderr).not.toBe(""), { timeout: 60_000, interval: 2 });
      await sleep(delay);
      child.kill("SIGKILL");
      const { stdout, stderr } = await ended;
      expect(stderr).toBe("");
      acknowledged += stdout.split("\n").length - 1;
    }
    return Array.from({ length: acknowledged }, (_, n) => name + n);
  }
  const delays = (seed) => fc.sample(fc.integer({ min: 0, max: 40 }), { seed, numRuns: 10 });
  const acknowledged = (await Promise.all([sendAndDie("a", delays(1)), sendAndDie("b", delays(2))])).flat();

  expect((await run.resume()).state).toBe("A");
  const events = await run.events();
  const moves = events.filter(({ type }) => type === "STATE_TRANSITION").map(({ payload }) => payload);
  const applied = moves.filter(({ signal }) => signal === "STEP").map(({ contextUpdates }) => contextUpdates.id);
  expect(acknowledged.length).toBeGreaterThanOrEqual(20);
  expect(acknowledged.filter((id) => !applied.includes(id))).toEqual([]);
  expect(new Set(applied).size).toBe(applied.length);
  expect(moves.map(({ signal }) => signal)).toEqual(applied.flatMap(() => ["STEP", "ON", "OK"]));
  expect(
    w
      .read(`.rsa/demo/${run.id}.jsonl`)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(events);
  expect(readdirSync(join(w.dir, ".rsa/demo"))).toEqual([`${run.id}.jsonl`]);
  expect((await run.replay()).matches).toBe(true);
});
