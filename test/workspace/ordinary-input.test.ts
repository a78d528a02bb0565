import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { RsaError } from "@rsa/schemas";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openSqliteLedger } from "../../adapters/src/ledger/sqlite.ts";
import { doubtAbout } from "../../compiler/src/node/workspace.ts";
import { connect } from "../support/mcp.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const LINE = "\n  A: { transitions: { TICK: A, GO: DONE } }\n  DONE:";
const reporting = (more = "", states = LINE) =>
  workspaceWith(states, `deliverable_projections: [{ template: note.hbs, output: out/note.txt${more} }]`, {
    "note.hbs": "{{topic}}",
  });
const promptOf = async (text, input = {}) =>
  (await (await workspaceWith(LINE, "", { "states/a.md": text }).start({ input })).view()).prompt;

describe("what published skills expect", () => {
  test("the commands, by their names and with their arguments", async () => {
    const w = workspaceWith(LINE, "context_keys: [n]");
    mkdirSync(join(w.dir, ".codex/skills"), { recursive: true });
    renameSync(join(w.dir, "skills/demo"), join(w.dir, ".codex/skills/demo"));
    w.write("elsewhere/.keep", "");
    w.env.WORKSPACE_DIR = join(w.dir, "elsewhere");
    const [validated, inspected] = await Promise.all([w.rsa("validate"), w.rsa("inspect", "--json"), w.rsa("invoke")]);
    expect(validated).toMatchObject({ code: 0, stdout: expect.stringContaining("0 errors") });
    expect(Object.keys(inspected.json().states)).toEqual(["A", "DONE"]);
    expect((await w.rsa("emit", "GO", '{"n":1}', "--payload", "{}")).stderr).toContain("Give one");
    expect((await w.rsa("emit", "GO", '{"n":1}', "--json")).json().view.context).toEqual({ n: 1 });
    expect([w.has("elsewhere/.rsa/ledger.db"), w.has(".rsa")]).toEqual([true, false]);
  });

  test("setup, which names no skill", async () => {
    const w = workspaceWith(LINE);
    expect((await w.launch(process.execPath, [RSA, "setup", "--host", "claude"]).ended).code).toBe(0);
    expect(JSON.parse(w.read(".mcp.json")).mcpServers.rsa.args).toContain("mcp");
  });

  test("contextUpdates in the input", async () => {
    const start = (input, top = "") => workspaceWith(LINE, top).start({ input });
    expect((await (await start({ a: 1, contextUpdates: { a: 1, b: 2 } })).view()).context).toEqual({ a: 1, b: 2 });
    await expect(start({ a: 1, contextUpdates: { a: 2 } })).rejects.toThrow("two values");
    await expect(start({ contextUpdates: { a: 1 } }, "context_keys: [a]\ncontext_updates: false")).rejects.toThrow(
      "contextUpdates",
    );
  });

  test("event.id, also in the replay of a fork", async () => {
    const run = await workspaceWith(
      "\n  A: { transitions: { GO: { target: DONE, guard: event.id.length === 36, assign: { by: event.id } } } }\n  DONE:",
      "variables: { by: { type: string, initial: '' } }",
    ).start();
    const { view } = await run.emit({ type: "GO" });
    expect(view.context.by).toBe((await run.events({ types: ["SIGNAL_EMITTED"] }))[0].id);
    expect((await (await run.fork(view.seq)).replay()).matches).toBe(true);
  });

  test("a prompt names this runtime, and a caller's text stays", async () => {
    const text = "`npx -y @reactive-skills/axi@0.22.0 reset x`, or reactive-skills-axi state x. {{said}}";
    expect(await promptOf(text, { said: "reactive-skills-axi" })).toBe(
      "`rsa reset x`, or rsa state x. reactive-skills-axi",
    );
  });

  test("after a switch, the top-level deliverables are that run's", async () => {
    const w = reporting(", trigger_on: [GO]");
    const [first, idle, second] = [
      await w.start({ input: { topic: "one" } }),
      await w.start(),
      await w.start({ input: { topic: "two" } }),
    ];
    for (const run of [first, second]) await run.emit({ type: "GO" });
    await first.activate();
    expect(w.read("out/note.txt")).toBe("one");
    await idle.activate();
    expect([w.has("out/note.txt"), w.read(`out/jobs/${first.id}/note.txt`)]).toEqual([false, "one"]);
    w.write("out/note.txt", "edited by hand");
    await idle.activate();
    expect(w.read("out/note.txt")).toBe("edited by hand");
  });
});

test("an object in a template is JSON, and a plain list is as it was", async () => {
  const input = { plan: { a: [1] }, rows: [{ b: null }], tags: ["x", 2] };
  expect(await promptOf("{{plan}} {{{rows}}} {{tags}}", input)).toBe('{"a":[1]} [{"b":null}] x,2');
});

test("a run may be named after a branch or an order, and keeps its files to itself", async () => {
  const w = reporting();
  const names = ["feat/login", "feat%2Flogin", "feat-login", "Order #1042: ACME", "/".repeat(99).padStart(100, "x")];
  for (const job of names) await (await w.start({ job, input: { topic: job } })).emit({ type: "GO" });
  const folders = readdirSync(join(w.dir, "out/jobs"));
  expect(folders.map((folder) => w.read(`out/jobs/${folder}/note.txt`)).sort()).toEqual(names.sort());
  const stored = folders.flatMap((folder) => [`${folder}.jsonl`, `${folder}.rendered`]);
  expect(readdirSync(join(w.dir, ".rsa/demo")).sort()).toEqual(stored.sort());
});

test("over MCP, arguments may come in another type, a slip in a job_id is named, and a retry says that it is one", async () => {
  const { call, emit } = await connect(workspaceWith(LINE, "context_keys: [n]"));
  expect(await call("invoke_skill", { job_id: 1042, payload: '{"n": "5"}', ask_person: "False" })).toMatchObject({
    run_id: "1042",
    context: { n: "5" },
  });
  const more = { job_id: "1042", idempotency_key: 7 };
  expect((await emit("TICK", "null", more)).receipt.replayed).toBeUndefined();
  expect((await emit("TICK", "{}", more)).receipt.replayed).toBe(true);
  expect(await call("query_events", { job_id: "1042", limit: "1", full: "true" })).toMatchObject([
    { payload: { to: "A" } },
  ]);
  expect((await call("state", { job_id: "1024" })).notices.join()).toMatch(/This run is new.*If you meant 1042/);
  expect((await call("state", { job_id: "1024" })).notices).toBeUndefined();
});

test("two folders of one name do not share a run unawares", async () => {
  const w = workspaceWith(LINE);
  w.write("vendor/demo/skill.yaml", `${w.read("skills/demo/skill.yaml")}  OTHER:\n`);
  const [interpreter, vendored] = [w.interpreter(), join(w.dir, "vendor/demo")];
  const { id } = await interpreter.start("demo");
  await expect(interpreter.open(vendored)).rejects.toMatchObject({ code: "skill-clash" });
  await expect(interpreter.start(vendored)).rejects.toMatchObject({ code: "skill-clash" });
  await expect(interpreter.purge(vendored, { job: id })).rejects.toMatchObject({ code: "skill-clash" });
  await interpreter.start(vendored, { job: "own" });
  expect((await (await interpreter.open(vendored, { job: "own" })).view()).notices).toBeUndefined();
  expect((await (await interpreter.open("demo", { job: "own" })).view()).notices.join()).toContain("the same name");
});

test("a workspace above the project is named", async () => {
  const w = workspaceWith(LINE);
  w.write("app/package.json", "{}");
  w.write("skills/demo/package.json", "{}");
  const doubtIn = (dir) => doubtAbout(w.dir, join(w.dir, dir));
  expect(doubtIn("app/src")).toContain(`and not ${join(w.dir, "app")}:`);
  expect([".", "docs", "skills/demo"].map(doubtIn)).toEqual([undefined, undefined, undefined]);
  vi.stubEnv("HOME", w.dir);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(doubtIn("docs")).toContain("the home folder");
  const { stdout } = await w.launch("sh", ["-c", 'cd app && exec "$@"', "sh", process.execPath, RSA, "invoke", "demo"])
    .ended;
  expect(stdout).toContain("Note: The workspace is the home folder");
});

describe("under stress", () => {
  const ACTING = `
  A: { transitions: { GO: CHECK } }
  CHECK:
    runtime_action: { kind: path_exists, path: ., on_success: OK, on_failure: NO }
    transitions: { OK: DONE, NO: A }
  DONE:`;

  test.each([
    [LINE, "DONE"],
    [ACTING, "CHECK"],
  ])("once a step is stored, a full disk is a notice (%#)", async (states, state) => {
    const w = reporting("", states);
    w.write("out", "a file where the folder should be");
    const ledger = await openSqliteLedger(":memory:");
    const run = await w.interpreter({ ledger }).start("demo");
    const append = ledger.append.bind(ledger);
    vi.spyOn(ledger, "append")
      .mockRejectedValue(new RsaError("storage", "The disk is full."))
      .mockImplementationOnce(append);
    const { transitioned, view } = await run.emit({ type: "GO" });
    expect([transitioned, view.state]).toEqual([true, state]);
    expect(view.notices.join()).toMatch(/do not repeat it.*The disk is full/);
  });

  test("a run that is archived while its judge works does not move", async () => {
    const w = workspaceWith(
      "\n  A: { transitions: { GO: { target: DONE, judgment: { type: predicate, criterion: Good?, adapter_hint: slow } } } }\n  DONE:",
    );
    const ledger = await openSqliteLedger(":memory:");
    const judge = async () => {
      await run.archive();
      return { answers: { verdict: { verdict: true, confidence: 1, probability: 1 } } };
    };
    const run = await w.interpreter({ ledger, adapters: [{ name: "slow", judge }] }).start("demo");
    await expect(run.emit({ type: "GO" })).rejects.toMatchObject({ code: "archived" });
    expect(await run.view()).toMatchObject({ state: "A", seq: 1 });
  });
});
