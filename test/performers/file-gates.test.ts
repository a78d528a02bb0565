import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { compileManifest } from "@rsa/compiler";
import { describe, expect, test } from "vitest";
import { createActor, fromPromise } from "xstate";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { atRest, loadPrinted, modelOf } from "../support/printed.ts";
import { payloadsOf, repository, workspaceWith } from "../support/workspace.ts";

const PROJECT = { "src/a.js": "one", "test/a.js": "one" };
const gated = (rule) => `\n  A: { transitions: { GO: { target: DONE, files: ${rule} } } }\n  DONE: {}`;

function inRepository(states, top = "", files = {}) {
  const w = workspaceWith(states, top, files);
  return { ...w, git: repository(w, PROJECT) };
}

const send = (run, type) => run.emit({ type });
const stateAfter = async (run, type) => (await send(run, type)).view.state;

describe("a baseline", () => {
  const LOOP = `
  A:
    transitions:
      STAY: A
      AWAY: B
      GO: { target: DONE, files: { changed: "src/**" } }
      SHIP: { target: DONE, files: { changed: "src/**", since: "#start" } }
      EARLY: { target: DONE, files: { unchanged: "src/**", since: B } }
  B: { transitions: { BACK: A } }
  DONE: {}`;

  test("is taken on each entry, but not on a move to itself, and a fork keeps it", async () => {
    const w = inRepository(LOOP);
    const run = await w.start();
    expect((await send(run, "EARLY")).refusal_reason).toMatch(/B, where the run has not been/);
    w.write("src/a.js", "two");
    const { seq } = (await send(run, "STAY")).view;
    expect(await stateAfter(await run.fork(seq, { job: "copy" }), "GO")).toBe("DONE");
    await send(run, "AWAY");
    await send(run, "BACK");
    expect((await send(run, "GO")).refusal_reason).toBe("No file in src/** was changed since A.");
    expect(await stateAfter(run, "SHIP")).toBe("DONE");
    rmSync(join(w.dir, ".git"), { recursive: true });
    expect((await run.replay()).matches).toBe(true);
  });

  test("is there for a hook that meets the gate in the same step, and is older than a guard module's edit", async () => {
    const w = inRepository(
      `
  A: { transitions: { GO: B } }
  B:
    on_enter: [{ emit_signal: EDIT }]
    transitions: { EDIT: { target: C, files: { unchanged: "**" }, guardFunction: edit.cjs } }
  C:
    on_enter: [{ emit_signal: CHECK }]
    transitions: { CHECK: { target: DONE, files: [{ changed: src/a.js, since: B }, { unchanged: "**" }] } }
  DONE: {}`,
      "",
      { "edit.cjs": 'module.exports = () => !require("fs").writeFileSync(__dirname + "/../../src/a.js", "two");' },
    );
    const run = await w.start();
    w.write("test/a.js", "two");
    expect(await stateAfter(run, "GO")).toBe("DONE");
    expect((await run.replay()).matches).toBe(true);
  });

  test("is taken before the state's action starts, also in the first state", async () => {
    const w = inRepository(`
  A:
    runtime_action: { kind: command, command: touch, args: [src/new], timeout_ms: 9000, on_success: OK, on_failure: BAD }
    transitions: { OK: { target: DONE, files: { changed: src/new, kinds: [added] } }, BAD: A }
  DONE: {}`);
    expect((await (await w.start()).view()).state).toBe("DONE");
  });

  test("of a parent outlasts the moves inside it", async () => {
    const w = inRepository(`
  A:
    initial_substate: ONE
    transitions: { GO: { target: DONE, files: { changed: "src/**" } } }
    substates: { ONE: { transitions: { NEXT: TWO } }, TWO: {} }
  DONE: {}`);
    const run = await w.start();
    w.write("src/a.js", "two");
    await send(run, "NEXT");
    expect(await stateAfter(run, "GO")).toBe("DONE");
  });

  test("that git cannot take refuses the signal, as does a gate, which then tries no other transition", async () => {
    const w = inRepository(`
  A: { transitions: { GO: B } }
  B: { transitions: { GO: [{ target: DONE, files: { changed: "**" } }, { target: ABORTED }] } }
  DONE: {}
  ABORTED: {}`);
    const run = await w.start();
    for (const [from, to] of [
      ["A", "B"],
      ["B", "ABORTED"],
    ]) {
      renameSync(join(w.dir, ".git"), join(w.dir, "away"));
      expect(await send(run, "GO")).toMatchObject({
        refusal_reason: expect.stringMatching(/git/),
        view: { state: from },
      });
      renameSync(join(w.dir, "away"), join(w.dir, ".git"));
      expect(await stateAfter(run, "GO")).toBe(to);
    }
    expect((await run.replay()).matches).toBe(true);
  });
});

test("the first event tells what differed from HEAD", async () => {
  const w = inRepository(gated('{ changed: "**" }'));
  w.write("test/a.js", "weaker");
  const [first] = await payloadsOf(await w.start(), "SKILL_INITIALIZED");
  expect(first.uncommitted).toEqual([{ path: "test/a.js", kind: "modified" }]);
});

test("a project's paths replace the default, show in the view, and are pinned", async () => {
  const w = inRepository(gated('{ unchanged: { use: tests, default: "test/**" } }'));
  w.write("rsa.config.json", '{"paths": {"tests": ["src/**"]}}');
  const run = await w.start();
  w.write("rsa.config.json", '{"paths": {"tests": ["none/**"]}}');
  w.write("test/a.js", "two");
  w.write("src/a.js", "two");
  const { refusal_reason, view } = await send(run, "GO");
  expect(refusal_reason).toBe('These files must not be changed since A: "src/a.js" (modified).');
  expect(view.contracts).toEqual(["GO → DONE if no file in src/** was changed since A"]);
  expect((await (await w.start()).view()).notices).toEqual([expect.stringMatching(/none\/\*\* .* no file matches/)]);
});

test("paths that nobody names keep the skill from starting", async () => {
  const w = inRepository(gated("{ unchanged: { use: constructor } }"));
  const message = expect.stringContaining('"paths": {"constructor": [');
  await expect(w.start()).rejects.toMatchObject({ code: "not-configured", message });
  w.write("rsa.config.json", '{"paths": {"constructor": ["!a"]}}');
  await expect(w.start()).rejects.toMatchObject({ code: "bad-settings" });
});

test("the deliverables of a skill and of its child are no change", async () => {
  const deliverable = (output) => `deliverable_projections: [{ template: a.hbs, output: "${output}" }]`;
  const w = inRepository(
    `
  A: { transitions: { NEXT: { target: B, invoke: skills/child } } }
  B: { transitions: { GO: { target: DONE, files: { unchanged: "**", since: "#start" } } } }
  DONE: {}`,
    deliverable("out/{{jobId}}.md"),
    {
      "a.hbs": "text",
      "../child/a.hbs": "text",
      "../child/skill.yaml": `name: child\ninitial_state: A\n${deliverable("child.md")}\nstates: { A: { transitions: { GO: DONE } }, DONE: {} }`,
    },
  );
  const run = await w.start();
  await send(run, "NEXT");
  await send(await w.interpreter().open("child"), "GO");
  expect([w.has("child.md"), w.has(`out/${run.id}.md`)]).toEqual([true, true]);
  expect(await stateAfter(run, "GO")).toBe("DONE");
});

test("the agent and the person hear why a gate sent the run elsewhere, and the person's prompt is filled in", async () => {
  const w = inRepository(`
  A: { transitions: { GO: [{ target: DONE, files: { unchanged: "test/**" } }, { target: ASK }] } }
  ASK:
    human_gate: { type: approval, prompt: "May {{context.goal}} change a test?" }
    transitions: { USER_APPROVED: DONE }
  DONE: {}`);
  const run = await w.start({ input: { goal: "<the fix>" } });
  w.write("test/a.js", "two");
  const { fallback_reason, view } = await send(run, "GO");
  expect(fallback_reason).toBe('GO led to ASK. These files must not be changed since A: "test/a.js" (modified).');
  expect(view.human_gate.prompt).toBe("May <the fix> change a test?");
  expect((await run.question()).text).toBe(`${fallback_reason}\n${view.human_gate.prompt}`);
});

test("a gate's prompt that is no template is shown as written", async () => {
  const w = workspaceWith(`
  A: { human_gate: { type: approval, prompt: "Keep {{#a}} and {{b c}}?" }, transitions: { USER_APPROVED: DONE } }
  DONE: {}`);
  const { human_gate, notices } = await (await w.start()).view();
  expect([human_gate.prompt, notices]).toEqual(["Keep {{#a}} and {{b c}}?", undefined]);
});

describe("away from the skill's folder", () => {
  const model = modelOf(`name: demo\ninitial_state: A\nstates:
  A: { transitions: { GO: [{ target: DONE, files: { changed: "src/**" } }, { target: ABORTED }] } }
  DONE: {}
  ABORTED: {}`);

  test("a generated machine refuses until the app provides the gate", async () => {
    const { machine } = loadPrinted(model);
    async function endOf(answer) {
      const actors = answer ? { fileGate: fromPromise(async ({ input }) => ({ passed: answer(input.files) })) } : {};
      const actor = createActor(machine.provide({ actors })).start();
      actor.send({ type: "GO" });
      return (await atRest(actor)).value;
    }
    const answers = [undefined, ([rule]) => rule.since === "A" && rule.changed[0] === "src/**", () => false];
    expect(await Promise.all(answers.map(endOf))).toEqual([{ A: "idle" }, "DONE", "ABORTED"]);
  });

  test("the interpreter reads the files for a generated module", async () => {
    const w = inRepository("");
    const run = await w.interpreter().start(loadPrinted(model).skill);
    w.write("src/a.js", "two");
    expect(await stateAfter(run, "GO")).toBe("DONE");
  });

  test("the simulator asks, and says where each answer leads", async () => {
    const { question } = await simulate("demo", model, { input: "{}", plays: [{ signal: "GO", payload: "{}" }] });
    expect(question.outcomes.map(({ consequence }) => consequence)).toEqual(["→ DONE", "→ ABORTED", "refused"]);
  });
});

describe("the compiler", () => {
  const compiled = (states, top = "") =>
    compileManifest(`name: demo\ninitial_state: A\n${top}\nstates:${states}`, { files: { "a.hbs": "" } });
  const codes = (...args) => compiled(...args).diagnostics.map(({ code }) => code);

  test.each([
    ["{}", "invalid-value"],
    ["[]", "invalid-value"],
    ["{ kinds: [added] }", "invalid-value"],
    ["{ changed: [] }", "invalid-value"],
    ['{ changed: "" }', "invalid-value"],
    ['{ only: ["!a", "!b"] }', "invalid-value"],
    ['{ only: { use: x, default: "!a" } }', "invalid-value"],
    ["{ only: { default: a } }", "invalid-value"],
    ["{ changed: a, kinds: [renamed] }", "invalid-value"],
    ["{ changed: a, since: Z }", "unknown-target"],
    ["{ changed: ../a }", "path-escapes"],
    ["{ chnaged: a }", "misspelled-key"],
  ])("refuses the gate %s", (rule, code) => {
    expect(codes(gated(rule))).toEqual([code]);
  });

  test("assumes either answer", () => {
    const { diagnostics, witnesses } = compiled(`
  A: { transitions: { GO: [{ target: DONE, files: { changed: a } }, { target: ABORTED }] } }
  DONE: {}
  ABORTED: {}`);
    expect(diagnostics).toEqual([]);
    expect(witnesses.map(({ to, steps }) => [to, JSON.stringify(steps).includes("it is not so")])).toEqual([
      ["DONE", false],
      ["ABORTED", true],
    ]);
  });
});
