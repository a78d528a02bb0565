import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { payloadsOf, RSA, repository, workspaceWith } from "../support/workspace.ts";

const gate = (keys = "", third = "") =>
  workspaceWith(`
  A:
    human_gate: { type: approval, prompt: Ship it?, options: [Ship, Stop] ${keys} }
    transitions:
      USER_APPROVED: { target: SHIPPED, guard: payload.approved === true }
      USER_REJECTED: STOPPED
      ${third}
  SHIPPED:
  STOPPED:
  REVISING:`);
const REVISE = `REVISE: { target: REVISING, guard: "payload.revise === true && typeof payload.why === 'string' && payload.rounds > 1" }`;

const judged = (keys = "type: predicate") =>
  workspaceWith(`
  A: { transitions: { GO: { target: PASSED, judgment: { criterion: Is the audit clean?, ${keys} } }, LEAVE: OTHER } }
  PASSED:
  BLOCKED:
  OTHER: { transitions: { BACK: A } }`);

describe("an answer at a gate", () => {
  test.each([
    ["", "", { choice: "Ship", approved: true }, "SHIPPED"],
    ["", "", { choice: "Stop", approved: false }, "STOPPED"],
    ["", "", { choice: "Yes, I approve" }, "A"],
    ["", "", { choice: "Ship", approved: false, signal: "USER_APPROVED" }, "A"],
    ["", REVISE, { choice: "No", approved: false }, "A"],
    ["", REVISE, { choice: "Again", signal: "REVISE", payload: { revise: true, why: "", rounds: 2 } }, "REVISING"],
    [", signals: { Stop: USER_REJECTED }", "", { choice: "Stop", signal: "USER_APPROVED" }, "STOPPED"],
    [", require_person: true", "", { choice: "Ship", approved: true }, "A"],
  ])("with%s and %j: %j leads to %s", async (keys, third, answer, state) => {
    const run = await gate(keys, third).start();
    expect((await run.respond(answer)).view.state).toBe(state);
  });

  test("is one signal, marked as relayed unless a person gave it", async () => {
    for (const [fromPerson, source] of [
      [false, "relayed"],
      [true, "person"],
    ]) {
      const run = await gate().start();
      const { view } = await run.respond({ choice: "Ship", approved: true, feedback: "Fine" }, { fromPerson });
      expect(view.context).toEqual({ user_choice: "Ship", user_feedback: "Fine" });
      const payload = { signal: "USER_APPROVED", choice: "Ship", approved: true, rejected: false, feedback: "Fine" };
      expect(await run.events({ types: ["SIGNAL_EMITTED"] })).toMatchObject([{ source, payload }]);
      expect((await run.replay()).matches).toBe(true);
    }
  });

  test("does not land on a later visit to the gate", async () => {
    const run = await gate("", "REDO: A").start();
    const { id } = await run.question();
    await run.emit({ type: "REDO" });
    const reply = await run.respond({ choice: "Ship", approved: true }, { fromPerson: true, questionId: id });
    expect(reply.refusal_reason).toContain("moved on");
  });
});

describe("an undecided judgment", () => {
  test("waits with --ask-person, and takes its fallback on a person's no", async () => {
    const run = await judged("type: predicate, fallback_target: BLOCKED").start({ askPerson: true });
    expect((await run.emit({ type: "GO" })).refusal_reason).toContain("`run.decide()`");
    expect(await run.decide({ approved: false })).toMatchObject({
      fallback_reason: expect.stringContaining("A person answered no"),
      view: { state: "BLOCKED" },
    });
    expect((await run.replay()).matches).toBe(true);
  });

  test("is sent again with its own payload, and only while the run is in that state", async () => {
    const run = await judged().start();
    await run.emit({ type: "GO", payload: { contextUpdates: { audit: 1 } } });
    const fork = await run.fork((await run.view()).seq);
    expect((await fork.decide({ approved: true })).view).toMatchObject({ state: "PASSED", context: { audit: 1 } });
    for (const type of ["LEAVE", "BACK"]) await run.emit({ type });
    expect([await run.question(), (await run.decide({ approved: true })).transitioned]).toEqual([undefined, false]);
  });

  test("is not one that a judge has refused since", async () => {
    const replies = [{ declined: "busy" }, { answers: { verdict: { verdict: false, confidence: 1 } } }];
    const run = await judged()
      .interpreter({ adapters: [{ name: "jev", judge: async () => replies.shift() }] })
      .start("demo");
    await run.emit({ type: "GO" });
    await run.emit({ type: "GO" });
    expect((await run.decide({ approved: true })).transitioned).toBe(false);
  });
});

const hasScript = spawnSync("script", ["--version"]).status === 0;
if (!hasScript)
  process.stderr.write("Skipping the tests of `rsa approve`: they need util-linux's `script` for a pseudo-terminal.\n");

describe.skipIf(!hasScript)("on a pseudo-terminal", () => {
  /** Types each answer once its prompt has appeared. */
  async function approve(w, dialogue, flags = "") {
    const { child, output, ended } = w.launch("script", [
      "-qec",
      `"${process.execPath}" "${RSA}" approve demo ${flags}`,
      "/dev/null",
    ]);
    let seen = 0;
    for (const [prompt, typed] of dialogue) {
      await vi.waitFor(() => expect(output.stdout.slice(seen)).toContain(prompt), { timeout: 60_000 });
      seen = output.stdout.length;
      child.stdin.write(typed);
    }
    return ended;
  }

  test("a slow command is named while it runs, and the line is gone before the reply", async () => {
    const wait = 'setInterval(() => fs.existsSync("go") && process.exit(), 20)';
    const w = workspaceWith(`
  A: { runtime_action: { kind: command, command: node, args: [-e, '${wait}'], timeout_ms: 90000, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: DONE } }
  DONE:`);
    const line = `TERM=xterm "${process.execPath}" "${RSA}" invoke demo`;
    const { output, ended } = w.launch("script", ["-qec", line, "/dev/null"]);
    await vi.waitFor(() => expect(output.stdout).toContain(" s] Running node -e setInterval"), { timeout: 60_000 });
    w.write("go", "");
    const reply = (await ended).stdout.split("\r\x1b[K").at(-1);
    expect(reply).toContain("DONE");
    expect(reply).not.toContain("Running");
  });

  test("agrees once to an edit of the settings, with no run", async () => {
    const w = workspaceWith(
      "\n  A: { runtime_action: { kind: tests, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: FAILED } }\n  DONE:\n  FAILED:",
    );
    repository(w, { "rsa.config.json": '{"commands": {"test": ["false"]}}' });
    w.write("rsa.config.json", '{"commands": {"test": ["true"]}}');
    const state = async () => (await (await w.start()).view()).state;
    expect(await approve(w, [["count as it is now", "y\r"]])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/\+.*"true".*now counts/s),
    });
    expect(await state()).toBe("DONE");
    w.write("rsa.config.json", '{"commands": {"test": ["true", "again"]}}');
    expect(await state()).toBe("FAILED");
  });

  test("takes text at a text gate", async () => {
    const w = workspaceWith(
      "\n  A: { human_gate: { type: text, prompt: Its name? }, transitions: { NAMED: DONE } }\n  DONE:",
    );
    const run = await w.start();
    await approve(w, [
      ["Your answer", "\r"],
      ["Your answer", "Blue moon\r"],
    ]);
    expect((await run.view()).context).toEqual({ user_choice: "Blue moon", user_feedback: "Blue moon" });
  });

  test("opens a gate that requires a person, but not on Enter alone", async () => {
    const w = gate(", require_person: true");
    const run = await w.start();
    const { code, stdout } = await approve(w, [
      ["Choose", "\r"],
      ["Choose", "1\r"],
      ["Feedback", "Good\r"],
    ]);
    expect(stdout).toContain("Ship it?");
    expect(stdout).not.toMatch(/payload|true/);
    expect([code, await run.view()]).toMatchObject([0, { state: "SHIPPED", context: { user_feedback: "Good" } }]);
  });

  test("offers a third way, and asks for the fields that its guard needs", async () => {
    const w = gate(", require_person: true", REVISE);
    const run = await w.start();
    await approve(w, [
      ["Choose", "revise\r"],
      ["why", "42\r"],
      ["rounds", "2\r"],
      ["Feedback", "\r"],
    ]);
    expect(await payloadsOf(run, "SIGNAL_EMITTED")).toMatchObject([
      { signal: "REVISE", revise: true, why: "42", rounds: 2, approved: false },
    ]);
    expect((await run.view()).state).toBe("REVISING");
  });

  test("shows the fields given with --payload, and asks only for the rest", async () => {
    const w = gate("", REVISE);
    const run = await w.start();
    const { stdout } = await approve(
      w,
      [
        ["Choose", "3\r"],
        ["rounds", "2\r"],
        ["Feedback", "\r"],
      ],
      `--payload '{"why": "Too long"}'`,
    );
    expect(stdout).toContain('"why": "Too long"');
    expect((await run.view()).state).toBe("REVISING");
  });

  test("changes nothing when the person leaves", async () => {
    const w = gate();
    const run = await w.start();
    const before = await run.view();
    expect((await approve(w, [["Choose", "\x04"]])).code).toBe(2);
    expect(await run.view()).toEqual(before);
  });

  test.each([
    ["type: predicate", ["yes or no", "yes\r"], "PASSED"],
    ["type: categorical, routes: { clean: PASSED, dirty: BLOCKED }", ["Choose", "2\r"], "BLOCKED"],
  ])("takes a verdict on { %s }", async (keys, answer, state) => {
    const w = judged(keys);
    await w.rsa("invoke", "--ask-person");
    expect((await w.rsa("emit", "GO", "--payload", '{"leaks": 0}')).code).toBe(1);
    const { stdout } = await approve(w, [answer]);
    expect(stdout).toMatch(/Is the audit clean\?[\s\S]*"leaks": 0/);
    expect((await w.rsa("state", "--json")).json().state).toBe(state);
  });
});

describe("a verdict", () => {
  const editable = () =>
    workspaceWith(
      `
  A:
    transitions:
      EDIT: A
      GO: { target: PASSED, judgment: { type: predicate, criterion: Is it safe? } }
  PASSED:`,
      "context_keys: [diff]",
    );

  test("is on the context that the person was shown", async () => {
    const run = await editable().start({ input: { diff: "typo" } });
    await run.emit({ type: "GO" });
    const asked = await run.question();
    await run.emit({ type: "EDIT", payload: { diff: "rm -rf" } });
    expect((await run.decide({ approved: true }, { questionId: asked.id })).transitioned).toBe(false);
    const again = await run.question();
    expect([asked.text, again.text]).toEqual([expect.stringContaining("typo"), expect.stringContaining("rm -rf")]);
    expect((await run.decide({ approved: true }, { questionId: again.id })).view.state).toBe("PASSED");
  });

  test("is a boolean, and not a form's text", async () => {
    const run = await editable().start();
    await run.emit({ type: "GO" });
    await expect(run.decide({ approved: "false" })).rejects.toMatchObject({ code: "bad-verdict" });
    await expect(run.respond({ choice: "No", approved: "false" })).rejects.toMatchObject({ code: "bad-verdict" });
  });

  test("on an action's success lapses when the action runs again", async () => {
    const w = workspaceWith(`
  A:
    runtime_action: { kind: path_exists, path: ok, on_success: OK, on_failure: BAD }
    transitions: { BAD: A, OK: { target: B, judgment: { type: predicate, criterion: Is it safe? } } }
  B:`);
    w.write("ok", "");
    const run = await w.start();
    expect((await run.question()).kind).toBe("judgment");
    rmSync(join(w.dir, "ok"));
    await run.resume();
    expect((await run.decide({ approved: true })).view.state).toBe("A");
  });

  test("is asked for by a command that names the run, and only where it can be given", async () => {
    const w = editable();
    await w.start({ job: "hotfix" });
    const waiting = (await w.rsa("emit", "GO", "--job", "hotfix", "--json")).json();
    expect(waiting.refusal_reason).toMatch(/TYPESAFE_API_KEY.*`rsa approve demo --job hotfix`/);
    const moved = await (await judged("type: predicate, fallback_target: BLOCKED").start()).emit({ type: "GO" });
    expect(moved.fallback_reason).toContain("`askPerson`");
    expect(moved.fallback_reason).not.toContain("decide()");
  });
});

test("a no rejects at a gate that also has a deadline", async () => {
  const run = await workspaceWith(`
  A:
    human_gate: { type: approval }
    after: { delay: 2d, signal: LATE }
    transitions: { USER_APPROVED: DONE, USER_REJECTED: REJECTED, LATE: ABORTED }
  DONE:
  REJECTED:
  ABORTED:`).start();
  expect((await run.respond({ choice: "no", approved: false })).view.state).toBe("REJECTED");
});
