import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { describe, expect, test, vi } from "vitest";
import { isAlive, payloadsOf, RSA, workspaceWith } from "../support/workspace.ts";

const acting = (action, top = "") =>
  workspaceWith(
    `
  A: { transitions: { GO: RUN } }
  RUN:
    runtime_action: { ${action}, record_as: result, on_success: OK, on_failure: BAD }
    transitions: { OK: GOOD, BAD: FAILED, ABORT: A }
  GOOD: { transitions: { AGAIN: A } }
  FAILED:`,
    top,
  );
const command = (extra = "timeout_ms: 60000") => `kind: command, command: node, args: [job.cjs], ${extra}`;
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

async function resultOf(w, input?) {
  const { view } = await (await w.start({ input })).emit({ type: "GO" });
  expect(view.state).toBe(view.context.result.outcome === "success" ? "GOOD" : "FAILED");
  return view.context.result;
}

test.each([
  ["kind: path_exists, path: skills, type: directory", "success"],
  ["kind: path_exists, path: skills, type: file", "failure"],
  ["kind: path_exists, path: missing", "failure"],
  ["kind: expression, expression: context.user.age > 17", "success"],
  ["kind: expression, expression: context.user.age", "failure"],
  ["kind: expression, expression: context.nobody.age > 17", "failure"],
  ["kind: json_schema, value: user, schema: { type: object, required: [age] }", "success"],
  ["kind: json_schema, value: user, schema: { properties: { mail: { format: email } } }", "failure"],
  ["kind: json_schema, value: nobody, schema: { required: [age] }", "failure"],
  ["kind: command, command: no-such-program, timeout_ms: 9000, expect_exit: nonzero", "failure"],
  ['kind: command, command: node, args: [-e, "process.exit(4)"], timeout_ms: 60000, expect_exit: nonzero', "success"],
])("{ %s } is a %s", async (action, outcome) => {
  expect((await resultOf(acting(action), { user: { age: 30, mail: "nope" } })).outcome).toBe(outcome);
});

describe("a command", () => {
  test("gets its arguments as they are, and leaves a short, redacted tail", async () => {
    const w = acting('kind: command, command: node, args: [job.cjs, "$HOME; {{x}}"], timeout_ms: 60000');
    w.write("job.cjs", 'console.log("x ".repeat(99999), "password=hunter2hunter2", process.argv[2]);');
    const { output } = await resultOf(w);
    expect(output).toMatch(/password=\[REDACTED\] \$HOME; \{\{x\}\}\n$/);
    expect(output).toHaveLength(4000);
  });

  test("that times out is a failure under either expect_exit, and its whole group ends", async () => {
    const w = acting(command("timeout_ms: 3000, expect_exit: nonzero"));
    w.write(
      "job.cjs",
      'require("fs").writeFileSync("pid", String(require("child_process").spawn("sleep", ["600"]).pid));',
    );
    expect(await resultOf(w)).toMatchObject({
      outcome: "failure",
      exit_code: null,
      error: expect.stringContaining("3000 ms"),
    });
    await eventually(() => expect(isAlive(Number(w.read("pid")))).toBe(false));
  });

  const WAITS =
    'const fs = require("fs"); fs.appendFileSync("pids", process.pid + "\\n"); setInterval(() => fs.existsSync("go") && process.exit(0), 20);';

  test("is run by one process, whose outcome no other can claim, and blocks no other run", async () => {
    const w = acting(command());
    w.write("job.cjs", WAITS);
    const run = await w.start();
    const first = w.rsa("emit", "GO", "--idempotency-key", "k", "--json");
    await eventually(() => w.read("pids"));
    const retry = w.rsa("emit", "GO", "--idempotency-key", "k", "--json");
    for (const type of ["OK", "ABORT"]) expect((await run.emit({ type })).refusal_reason).toContain("Another process");
    expect((await run.view()).notices).toEqual([expect.stringContaining("run.resume()")]);
    expect((await w.rsa("invoke", "--job", "other")).code).toBe(0);
    w.write("go", "");
    expect((await first).json().view.state).toBe("GOOD");
    expect((await retry).json()).toEqual({ ...(await first).json(), replayed: true });
    expect(w.read("pids").trim().split("\n")).toHaveLength(1);
  });

  test.each([["resume"], ["emit", "GO", "--idempotency-key", "k"]])(
    "dies with its process, and runs again on `rsa %s`",
    async (...args) => {
      const w = acting(command());
      w.write("job.cjs", WAITS);
      const run = await w.start();
      const { child } = w.spawnRsa("emit", "GO", "--idempotency-key", "k");
      const pid = Number(await eventually(() => w.read("pids").match(/\d+/)[0]));
      child.kill("SIGKILL");
      await eventually(() => expect(isAlive(pid)).toBe(false));
      expect((await run.view()).state).toBe("RUN");
      w.write("go", "");
      expect((await w.rsa(...args)).code).toBe(0);
      expect((await run.view()).state).toBe("GOOD");
      expect(await payloadsOf(run, "RUNTIME_ACTION_STARTED")).toHaveLength(2);
      expect((await run.replay()).matches).toBe(true);
    },
  );

  const DIE_ON_SPAWN = `
    const processes = require("child_process"), { spawn } = processes;
    processes.spawn = (...args) => {
      const child = spawn(...args);
      if (args[0] !== "node") return child;
      require("fs").writeFileSync("pid", String(child.pid));
      process.kill(process.pid, "SIGKILL");
    };`;

  test.runIf(process.platform === "linux")("dies with a process that is killed as it starts it", async () => {
    const w = acting(command());
    w.write("job.cjs", WAITS);
    w.write("die.cjs", DIE_ON_SPAWN);
    await w.start();
    await w.launch(process.execPath, ["--require", "./die.cjs", RSA, "emit", "demo", "GO"]).ended;
    await eventually(() => expect(isAlive(Number(w.read("pid")))).toBe(false));
  });
});

test("no input sets what record_as owns", async () => {
  const w = acting("kind: path_exists, path: missing", "context_keys: [result]");
  await expect(w.start({ input: { result: {} } })).rejects.toThrow('Only the runtime sets "result"');
  expect((await (await w.start()).emit({ type: "GO", payload: { result: {} } })).transitioned).toBe(false);
});

test("an action that keeps leading back to itself is paused after 50, and can be resumed", async () => {
  const w = workspaceWith(`
  A:
    runtime_action: { kind: path_exists, path: ready, on_success: OK, on_failure: BAD }
    transitions: { OK: B, BAD: A }
  B:`);
  const run = await w.start();
  expect(await payloadsOf(run, "RUNTIME_ACTION_COMPLETED")).toHaveLength(50);
  expect((await run.view()).notices).toEqual([expect.stringContaining("Paused: 50 runtime actions")]);
  expect((await run.emit({ type: "OK" })).refusal_reason).toContain("no caller can send it");
  w.write("ready", "");
  expect((await run.resume()).state).toBe("B");
  expect((await run.replay()).matches).toBe(true);
});

test("a caller cannot choose which value a schema is held against", async () => {
  const w = acting("kind: json_schema, value: context.count, schema: { type: number }");
  expect((await resultOf(w, { count: "bad", context: { count: 1 } })).outcome).toBe("failure");
  expect((await resultOf(w, { count: 1 })).outcome).toBe("success");
});

test("an action's success that its parent declares cannot be sent from a sibling", async () => {
  const w = workspaceWith(
    `
  A:
    initial_substate: EDIT
    transitions: { PASSED: DONE, ABORT: ABORTED }
    substates:
      EDIT: { transitions: { TEST: RUN } }
      RUN: { runtime_action: { kind: path_exists, path: skills, on_success: PASSED, on_failure: ABORT } }
  DONE:
  ABORTED:`,
    "invariants: [{ state: DONE, only_after: A.RUN }]",
  );
  expect(compileSkill(join(w.dir, "skills/demo")).diagnostics).toEqual([]);
  const run = await w.start();
  expect((await run.view()).contracts.map((line) => line.split(" ")[0])).toEqual(["TEST", "ABORT"]);
  expect((await run.emit({ type: "PASSED" })).transitioned).toBe(false);
  expect((await run.emit({ type: "TEST" })).view.state).toBe("DONE");
});

describe("shell syntax in a command", () => {
  const withCommand = (words, extra = "") => {
    const w = acting(`kind: command, use: test, timeout_ms: 60000${extra}`);
    w.write("rsa.config.json", JSON.stringify({ commands: { test: words } }));
    return w;
  };

  test.each([
    [["true", "&&", "false"], 1, ""],
    [["false", "&&", "echo", "ran"], 1, ""],
    [["A=1", "printenv", "A", "&&", "echo", "B=2"], 0, "1\nB=2\n"],
    [["find", "skills", "-maxdepth", "0", "-exec", "echo", "{}", ";"], 0, "skills\n"],
    [["sh", "-c", "echo a | cat && exit 3"], 3, "a\n"],
    [["grep", "-cF", "&&", "rsa.config.json"], 0, "1\n"],
  ])("%j exits with %d", async (words, exit_code, output) => {
    expect(await resultOf(withCommand(words))).toMatchObject({ exit_code, output });
  });

  test.each(["||", ";", "|", ">", "2>&1", ">out.txt", "&", "&& false", "&&false", "--fix&&"])(
    "%s keeps the run from starting",
    async (word) => {
      await expect(withCommand(["true", word, "false"]).start()).rejects.toThrow(/commands\.test.*No shell/);
      const w = acting(`kind: command, command: "true", args: ["${word}", "false"], timeout_ms: 60000`);
      await expect(w.start()).rejects.toThrow(/No shell/);
    },
  );

  test("is not read in a run's values, and a secret among them is not recorded", async () => {
    const w = withCommand(["echo"], ", args: [{ from: context.word }, { from: context.password }]");
    const result = await resultOf(w, { word: "&&", password: "hunter2" });
    expect(result).toMatchObject({ exit_code: 0, command: ["echo", "&&", "[REDACTED]"] });
  });
});

test("a command inherits nothing that a git hook or a test runner set for its own child", async () => {
  const w = acting("kind: command, command: env, timeout_ms: 60000");
  await w.rsa("invoke");
  Object.assign(w.env, { GIT_DIR: ".git", GIT_WORK_TREE: ".", NODE_TEST_CONTEXT: "child-v8", GIT_EDITOR: "vi" });
  const { output } = (await w.rsa("emit", "GO", "--json")).json().view.context.result;
  expect(output.match(/^(GIT|NODE)_\w+/gm)).toEqual(["GIT_EDITOR"]);
});

test.runIf(process.platform === "linux").each(["sleep 60", "setsid sleep 60"])(
  "`%s &` ends with its command",
  async (line) => {
    const w = acting(`kind: command, command: sh, args: [-c, "${line} & echo $!"], timeout_ms: 60000`);
    const pid = Number((await resultOf(w)).output);
    await vi.waitFor(() => expect([pid > 0, isAlive(pid)]).toEqual([true, false]), { timeout: 5000 });
  },
);
