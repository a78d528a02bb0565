import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const ROOT = join(import.meta.dirname, "../..");
const NAMES = ["a", "b", "c", "d", "e", "f"];

/** Skills that differ in their findings and witnesses, and a copy of the package with no results kept. */
function project() {
  const w = workspaceWith("\n  A: { transitions: { GO: MISSING } }");
  for (const [index, name] of NAMES.entries()) {
    const guard = `payload.n > ${index} && payload.n < 4`;
    const states = `{ A: { transitions: { GO: { target: DONE, guard: "${guard} && payload.n === 3" } } }, DONE: }`;
    w.write(`skills/${name}/skill.yaml`, `name: ${name}\ninitial_state: A\nstates: ${states}`);
  }
  for (const part of ["bin", "commands"])
    fs.cpSync(join(ROOT, "dist", part), join(w.dir, "package/dist", part), { recursive: true });
  function check(...paths) {
    const args = ["package/dist/bin/rsa-compile.js", "--check", "--witnesses", "--format", "json", ...paths];
    const { stdout, stderr, status } = spawnSync(process.execPath, args, { cwd: w.dir, encoding: "utf8" });
    return { skills: JSON.parse(stdout).skills, stderr, status };
  }
  return { ...w, check };
}

/** The first thread is slow to read, so that the second gets its share. It also has two cores on any machine. */
function favourSecondThread(w) {
  const launcher = join(w.dir, "package/dist/bin/rsa-compile.js");
  const slow = `require("node:os").availableParallelism = () => 2;
    const { prototype } = require("node:worker_threads").Worker, { postMessage } = prototype;
    prototype.postMessage = function (offer) {
      postMessage.call(this, offer);
      for (const end = Date.now() + 20000; offer.id === 0 && Atomics.load(offer.taken, 0) === 0 && Date.now() < end; );
    };`;
  fs.writeFileSync(launcher, fs.readFileSync(launcher, "utf8").replace(/^#!.*/, slow));
}

test.each([
  ["works", ""],
  [
    "dies on a model that it has taken",
    'require("node:worker_threads").parentPort.postMessage = () => process.exit(1);',
  ],
])("skills are checked together as each is alone, when the second thread %s", (_, fault) => {
  const w = project();
  const alone = [...NAMES.slice(0, 4), "demo", ...NAMES.slice(4)].flatMap((name) => w.check(`skills/${name}`).skills);
  expect(alone.map(({ witnesses }) => witnesses.length)).toEqual([1, 1, 1, 0, 0, 0, 0]);

  favourSecondThread(w);
  fs.appendFileSync(join(w.dir, "package/dist/commands/checker-thread.cjs"), `\n${fault}`);
  expect(w.check("skills")).toEqual({ skills: alone, stderr: "", status: 1 });
  const cached = fs.readdirSync(join(w.dir, "package/node_modules/.cache"), { recursive: true });
  expect(cached.some((file) => file.endsWith(".checker-thread"))).toBe(true);
});

test("skills are checked where no thread can be started", () => {
  const w = project();
  const launcher = join(w.dir, "package/dist/bin/rsa-compile.js");
  const refuse = 'require("node:worker_threads").Worker = function () { throw new Error("EAGAIN"); };';
  fs.writeFileSync(launcher, fs.readFileSync(launcher, "utf8").replace(/^#!.*/, refuse));
  const { skills, ...rest } = w.check("skills");
  expect(skills.map(({ witnesses }) => witnesses.length)).toEqual([1, 1, 1, 0, 0, 0, 0]);
  expect(rest).toEqual({ stderr: "", status: 1 });
});
