// A file gate on a large repository, through the public library.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { atMost, sideBySide } from "./measure.mjs";
import { writeSkill } from "./skills.mjs";

export const FILES = 50_000;
const CHANGED = 10;
const RULE = { changed: "src/**", only: "src/**", unchanged: ["test/**", ".npmrc"] };
const GATED = {
  name: "gated",
  initial_state: "A",
  states: { A: { transitions: { CHECK: { target: "A", files: RULE }, STOP: "DONE" } }, DONE: {} },
};
const SETTINGS = ["user.name=bench", "user.email=bench@example.invalid", "gc.auto=0"].flatMap((one) => ["-c", one]);

export const git = (cwd, ...args) => execFileSync("git", [...SETTINGS, ...args], { cwd, encoding: "utf8" });
export const fileAt = (root, n) => join(root, `src/package-${n % 50}/module-${n % 2500}/file-${n}.js`);

export function writeFiles(size, workspace) {
  for (let n = 0; n < size; n++) {
    mkdirSync(dirname(fileAt(workspace, n)), { recursive: true });
    writeFileSync(fileAt(workspace, n), `export default ${n % 100};\n`);
  }
}

/** Starts a run in a new repository, changes some files, and passes the gate once. */
async function runAmong(size, workspace) {
  writeFiles(size, workspace);
  writeSkill(workspace, GATED);
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "all"],
  ])
    git(workspace, ...args);
  // Neither side trusts the times of a file that was written in this very second.
  await setTimeout(1100);
  git(workspace, "status");
  const interpreter = createInterpreter({ workspace });
  const run = await interpreter.start("gated");
  for (let n = 0; n < CHANGED; n++) writeFileSync(fileAt(workspace, n), "changed\n");
  const gate = async () => assert((await run.emit({ type: "CHECK" })).transitioned);
  await gate();
  return { gate, interpreter, bytes: JSON.stringify(await run.events()).length };
}

export async function files(workspace) {
  const [largeDir, smallDir] = [join(workspace, "large"), join(workspace, "small")];
  const [large, small] = [await runAmong(FILES, largeDir), await runAmong(FILES / 100, smallDir)];
  const status = () => git(largeDir, "status", "--porcelain");
  const ms = await sideBySide({ gate: large.gate, status }, { rounds: 21, warmUp: 2 });

  for (const { interpreter } of [large, small]) await interpreter.close();
  return [
    atMost(2, "A signal through a file gate, 10 of 50,000 files changed", ms.gate, "`git status`", ms.status),
    {
      work: "That run's events",
      ours: `${large.bytes} B`,
      baseline: `${small.bytes} B, 500 files`,
      ratio: `${large.bytes / small.bytes}×`,
      limit: "≤ 1×",
      met: large.bytes <= small.bytes,
    },
  ];
}
