import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { choice, startJev } from "../support/jev-server.ts";
import { connect, PROTOCOLS } from "../support/mcp.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const LINE = `
  A: { description: First, transitions: { GO: { target: B, guard: payload.exit_code === 0 } } }
  B: { description: Second, on_enter: [{ set_context: { stage: 2 } }], transitions: { END: DONE } }
  DONE:`;

describe.each(PROTOCOLS)("on protocol %s", (protocol) => {
  test("a run goes on where it was after the server is killed, and a retry moves nothing twice", async () => {
    const w = workspaceWith(LINE, "context_keys: [note]");
    const first = await connect(w, { protocol });
    expect(first.client.getNegotiatedProtocolVersion()).toBe(protocol);
    const { run_id } = await first.call("state");
    const go = ["GO", { exit_code: 0, note: "kept" }, { idempotency_key: "k" }];
    const reply = await first.emit(...go);
    await first.kill();

    const second = await connect(w, { protocol });
    expect(await second.call("state")).toMatchObject({ run_id, state: "B", context: { note: "kept" } });
    expect(await second.emit(...go)).toEqual({ ...reply, receipt: { ...reply.receipt, replayed: true } });
    expect((await second.emit("END")).view).toMatchObject({ run_id, done: true });
  });
});

test("an action that died with the server runs again at the next fetch", async () => {
  const script = "fs.existsSync('began') || (fs.writeFileSync('began', ''), setTimeout(() => {}, 60000))";
  const action = {
    kind: "command",
    command: "node",
    args: ["-e", script],
    timeout_ms: 90000,
    on_success: "OK",
    on_failure: "NO",
  };
  const w = workspaceWith(`
  A: { transitions: { GO: B } }
  B: { runtime_action: ${JSON.stringify(action)}, transitions: { OK: DONE, NO: A } }
  DONE:`);
  const first = await connect(w);
  await first.call("state");
  first.emit("GO").catch(() => {});
  await vi.waitUntil(() => w.has("began"), { timeout: 60_000 });
  await first.kill();
  expect((await (await connect(w)).call("state")).state).toBe("DONE");
});

test("the tool list is small, and the server ends with its input", async () => {
  const w = workspaceWith(LINE);
  const { tools } = await (await connect(w)).client.listTools();
  expect(tools).toHaveLength(14);
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThan(6500);
  const { child, ended } = w.launch(process.execPath, [RSA, "mcp"]);
  child.stdin.end();
  expect(await ended).toMatchObject({ code: 0, stdout: "", stderr: "" });
});

describe("replies", () => {
  test("a signal's reply has the next view and only the news, and a refusal is a result without the prompt", async () => {
    const { call, emit } = await connect(workspaceWith(LINE, "context_keys: [note, constructor]"));
    expect((await call("invoke_skill", { job_id: null })).contracts).toEqual(["GO {exit_code: 0} → B"]);
    const refused = await emit("GO", { exit_code: 1 });
    expect(refused.receipt).toMatchObject({ transitioned: false, newState: "A", refusalReason: expect.any(String) });
    expect(refused.view).not.toHaveProperty("prompt");

    const { receipt, view } = await emit("GO", { exit_code: 0, note: "mine", constructor: 1 });
    expect(receipt).toEqual({ transitioned: true, previousState: "A", newState: "B" });
    expect([view.prompt, view.context]).toEqual(["Second", { stage: 2 }]);
    expect((await call("state")).context).toEqual({ note: "mine", constructor: 1, stage: 2 });
  });

  test("context that comes into scope is news, and what is out of scope is never shown", async () => {
    const states = "\n  A: { context_scope: [a], transitions: { GO: B } }\n  B: { context_scope: [a, b] }";
    const { call, emit } = await connect(workspaceWith(states, "default_context: { a: 1, b: 2, c: 3 }"));
    expect((await call("state", { include_full_context: true })).context).toEqual({ a: 1 });
    expect((await emit("GO")).view.context).toEqual({ b: 2 });
  });

  test("a large value is named, and given on request", async () => {
    const { call } = await connect(workspaceWith(LINE));
    const payload = { log: "x".repeat(5000), small: 1 };
    const view = await call("invoke_skill", { payload });
    expect([view.context, view.notices]).toEqual([{ small: 1 }, [expect.stringContaining("left out: log.")]]);
    expect((await call("state", { include_full_context: true })).context).toEqual(payload);
  });

  test("a strict skill is bypassed at the fifth fetch", async () => {
    const { call } = await connect(workspaceWith(`${LINE}\n  BYPASS_DETECTED:`, "strict_execution: true"));
    const states = [];
    for (let fetch = 0; fetch < 5; fetch++) states.push((await call("state")).state);
    expect(states).toEqual(["A", "A", "A", "A", "BYPASS_DETECTED"]);
  });
});

test("a bad call says how to mend it, leads nowhere outside, and leaves the server up", async () => {
  const [w, other] = [workspaceWith(LINE), workspaceWith(LINE)];
  symlinkSync(join(other.dir, "skills/demo"), join(w.dir, "link"));
  const { call, emit } = await connect(w);
  expect((await emit("GO")).error).toContain("reactive_invoke_skill");
  await call("state");
  for (const [reply, message] of [
    [call("state", { job: "x" }), "It takes skill, job_id"],
    [call("state", { skill: "dmeo" }), "Known skills: demo"],
    [call("state", { skill: join(other.dir, "skills/demo") }), "leads out"],
    [call("list_jobs", { skill: ".." }), "leads out"],
    [call("inspect", { skill: "./link" }), "leads out"],
    [call("bootloader", { skill_name: "skills/../../x" }), "leads out"],
    [call("state", { job_id: "../x" }), "cannot name a run"],
    [emit("GO", "[]"), "must be a JSON object"],
    [emit("GO", "{n: 1}"), "The argument payload is not valid JSON"],
    [emit("GO", { log: "x".repeat(11 * 2 ** 20) }), "Save large evidence in a file"],
    [emit("xstate.init"), "is not a signal"],
  ])
    expect((await reply).error).toContain(message);
  expect(await call("state", { skill: "skills/demo" })).toMatchObject({ state: "A", seq: 1 });
});

test("runs are listed, switched, archived and read", async () => {
  const w = workspaceWith(LINE, "description: A line");
  w.write("skills/broken/skill.yaml", "name: [");
  const { call, emit } = await connect(w);
  expect(await call("list_skills")).toEqual([
    { name: "broken", error: expect.stringContaining("rsa-compile") },
    { name: "demo", description: "A line" },
  ]);
  expect((await call("inspect")).states).toEqual({ A: ["GO {exit_code: 0} → B"], B: ["END → DONE"], DONE: [] });

  const { run_id } = await call("state");
  await call("invoke_skill", { job_id: "side" });
  await emit("GO", { exit_code: 0 }, { job_id: "side" });
  expect(await call("switch_job", { job_id: "side" })).toMatchObject([
    { run_id, active: false },
    { state: "B", active: true },
  ]);
  expect(await call("query_events")).toContainEqual(expect.objectContaining({ summary: "A → B on GO" }));
  expect(await call("query_events", { after: 1, limit: 1, full: true })).toMatchObject([
    { seq: 2, payload: { exit_code: 0 } },
  ]);
  expect(await call("reset")).toEqual({ archived: "side" });
  expect((await emit("END", {}, { job_id: "side" })).error).toContain("reactive_switch_job");
  await call("archive_job", { job_id: run_id });
  expect(await call("list_jobs")).toMatchObject([{ archived: true }, { archived: true }]);
});

describe("reactive_context_prepare", () => {
  const NONE = { context_route: { route: "none" }, context: null };
  const message = { user_message: "Walk the line" };

  test("picks nothing, and stores nothing, without a key", async () => {
    const w = workspaceWith(LINE);
    expect(await (await connect(w)).call("context_prepare", message)).toEqual(NONE);
    expect(w.has(".rsa")).toBe(false);
  });

  test("gives Jev's confident pick, with the view if there is a run", async () => {
    const [w, jev] = [workspaceWith(LINE, "description: Walks a line"), await startJev(choice("demo"))];
    Object.assign(w.env, jev.env);
    const { call } = await connect(w);
    expect(await call("context_prepare", message)).toMatchObject({ context_route: { skill: "demo" }, context: null });
    expect(jev.requests[0].questions.verdict.instructions).toContain("demo: Walks a line");
    expect(jev.requests[0].state.event).toEqual(message);
    await call("state");
    expect((await call("context_prepare", message)).context.state).toBe("A");
    for (jev.reply of [choice("none"), choice("demo", 0.6), { status: 500 }])
      expect(await call("context_prepare", message)).toEqual(NONE);
  });
});
