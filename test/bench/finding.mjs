import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { atMost, sideBySide } from "./measure.mjs";
import { TOGGLE, writeSkill } from "./skills.mjs";

const RUNS = 10_000;

async function filled(workspace, bytes) {
  writeSkill(workspace, TOGGLE);
  const interpreter = createInterpreter({ workspace, mirror: false });
  const first = await interpreter.start("toggle", { job: "first", input: { text: "x".repeat(bytes) } });
  for (let count = 1; count < RUNS; count++) await first.fork(1, { job: `run-${count}` });
  return interpreter;
}

/** A warm `interpreter.runs` on SQLite, which must not slow down with the size of the contexts. */
export async function find(workspace) {
  const [large, small] = [await filled(join(workspace, "large"), 50_000), await filled(join(workspace, "small"), 0)];
  const list = (interpreter) => async () => assert.equal((await interpreter.runs("toggle")).length, RUNS);
  const times = await sideBySide({ large: list(large), small: list(small) }, { rounds: 9 });
  await Promise.all([large.close(), small.close()]);
  return [atMost(1.5, "Listing 10,000 runs of 50 KB", times.large, "empty contexts", times.small)];
}
