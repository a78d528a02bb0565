// File gates that hold a change against its base.
import { expect, test } from "vitest";
import { repository, workspaceWith } from "../support/workspace.ts";

const GATE = '{ unchanged: [test/**, out/key], since: "#base" }';
const GATED = `\n  A: { transitions: { GO: { target: DONE, files: ${GATE} }, STAY: A } }\n  DONE: {}`;

function onBranch(states = GATED, files = {}) {
  const w = workspaceWith(states);
  const git = repository(w, {
    "src/a.js": "one",
    "test/a.js": "one",
    ".gitignore": "out/\n",
    "out/key": "one",
    ...files,
  });
  const commit = (message) => {
    git("add", "-A");
    git("commit", "-qm", message);
  };
  git("branch", "-M", "main");
  git("switch", "-qc", "feature");
  return { ...w, git, commit };
}

const refusalOf = async (run) => (await run.emit({ type: "GO" })).refusal_reason;

test("a new run forgives nothing, names its base, and forks, migrates and replays", async () => {
  const w = onBranch();
  w.write("test/a.js", "weaker");
  w.commit("Weaken");
  const run = await w.start();
  expect((await run.view()).notices.join()).toMatch(/^The base is main \(\w{7}\)\.$/);
  expect(await refusalOf(run)).toMatch(/since the base: "test\/a.js" \(modified\)\. The base is main/);
  const { view } = await run.emit({ type: "STAY" });
  expect(view.notices).toBeUndefined();
  const fork = await run.fork(view.seq, { job: "copy" });
  w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace("STAY", "WAIT"));
  await fork.migrate("demo");
  expect(await refusalOf(fork)).toMatch(/test\/a.js/);
  w.write("test/a.js", "one");
  for (const one of [run, fork])
    expect([await refusalOf(one), (await one.replay()).matches]).toEqual([undefined, true]);
});

test("an ignored file that is named counts from the start, and a file that is untracked is removed", async () => {
  const w = onBranch();
  const run = await w.start();
  w.write("out/key", "two");
  w.git("rm", "-q", "--cached", "test/a.js");
  w.write(".gitignore", "out/\ntest/\n");
  expect(await refusalOf(run)).toMatch(/"out\/key" \(modified\), "test\/a.js" \(removed\)/);
});

test("a base that hides commits does not count without a person", async () => {
  const w = onBranch();
  w.write("test/a.js", "weaker");
  w.commit("Weaken");
  const started = await w.rsa("invoke", "--base", "HEAD");
  expect(started.stdout).toMatch(/The base is main .*HEAD .* only once a person agrees/);
  expect((await w.rsa("emit", "GO", "--json")).json().refusal_reason).toMatch(/test\/a.js.*a person agrees/);
  expect(await w.rsa("invoke", "--base", "nowhere")).toMatchObject({
    stderr: expect.stringMatching(/"nowhere".*--base/s),
  });
});

test("a skill that has no use for a base refuses one", async () => {
  const w = onBranch("\n  A: {}");
  await expect(w.interpreter().start("demo", { base: "main" })).rejects.toMatchObject({ code: "bad-option" });
});

test.each([
  [
    "called",
    "{ call: { skill: ../../parts/child, on_success: OK, on_failure: BAD }, transitions: { OK: DONE, BAD: DONE } }",
    "B",
  ],
  [
    "invoked",
    '{ transitions: { OK: { target: DONE, files: { changed: "**" } } } }',
    "{ target: B, invoke: parts/child }",
  ],
])("a %s child has its parent's base", async (_, waiting, transition) => {
  const w = onBranch(`\n  A: { transitions: { NEXT: ${transition} } }\n  B: ${waiting}\n  DONE: {}`, {
    "parts/child/skill.yaml": `name: child\ninitial_state: A\nstates:${GATED}\n`,
  });
  w.git("switch", "-q", "main");
  const parent = await w.start();
  w.write("test/a.js", "weaker");
  w.commit("Weaken");
  await parent.emit({ type: "NEXT" });
  const interpreter = w.interpreter();
  const { skill, run_id } = (await interpreter.runs()).find((one) => one.skill !== "demo");
  expect(await refusalOf(await interpreter.open(skill, { job: run_id }))).toMatch(/test\/a.js/);
});
