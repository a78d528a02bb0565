import { compileManifest } from "@rsa/compiler";
import { expect, test } from "vitest";
import { signalReply } from "../../interpreter/src/front-ends/mcp/replies.ts";
import { replyText } from "../../interpreter/src/front-ends/wording/text.ts";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const running = (action) => `
  A: { transitions: { RUN: TEST, STOP: DONE } }
  TEST:
    runtime_action: { kind: command, ${action}, timeout_ms: 20000, record_as: result, on_success: OK, on_failure: BAD }
    transitions: { OK: B, BAD: A }
  B: { transitions: { RUN: TEST } }
  DONE: {}`;

async function afterRun(action, { input = {}, files = {} } = {}) {
  const w = workspaceWith(running(action));
  for (const [file, text] of Object.entries(files)) w.write(file, text);
  const run = await w.start({ input });
  const reply = await run.emit({ type: "RUN" });
  return { w, run, reply, result: reply.view.context.result };
}

test("`default` serves a project that names no command, and `args` follow either", async () => {
  const action = "use: test, default: [echo, usual], args: [x, { from: context.more }]";
  const input = { more: ["a b", "$c"] };
  expect((await afterRun(action, { input })).result.command).toEqual(["echo", "usual", "x", "a b", "$c"]);
  const files = { "rsa.config.json": '{"commands": {"test": ["echo", "own"]}}' };
  const { result, run } = await afterRun(action, { input: { more: 7 }, files });
  expect(result).toMatchObject({ output: "own x 7\n", duration_ms: expect.any(Number) });
  expect((await payloadsOf(run, "SKILL_INITIALIZED"))[0].project).toEqual({ commands: { test: ["echo", "own"] } });
});

test.each([["-x"], [["a", "--b"]], [-1], [true], [null], [{}], [[1]], [[["a"]]], [undefined]])(
  "the argument %j fails the action, and nothing runs",
  async (value) => {
    const { w, reply } = await afterRun("command: touch, args: [ran, { from: context.value }]", { input: { value } });
    expect([reply.view.state, w.has("ran")]).toEqual(["A", false]);
    expect(reply.failed_command.reason).toMatch(/was not run, since its argument context\.value/);
  },
);

test("`expect_exit` lists the codes that are a success", async () => {
  const exiting = (code) => afterRun(`command: sh, args: [-c, exit ${code}], expect_exit: [1, 5]`);
  expect((await exiting(5)).reply).not.toHaveProperty("failed_command");
  expect((await exiting(0)).reply.failed_command.reason).toBe(
    'TEST failed: `sh -c "exit 0"` exited with code 0, and the skill expects the exit code 1 or 5.',
  );
});

test("a command is told its run, with a key that outlasts a pause and no move", async () => {
  const w = workspaceWith(`
  A:
    runtime_action: { kind: command, command: sh, args: [-c, "echo $RSA_SKILL $RSA_RUN_ID $RSA_STATE $RSA_ACTION_KEY"], timeout_ms: 9000, on_success: OK, on_failure: BAD }
    transitions: { OK: { target: DONE, guard: context.never }, BAD: DONE, AGAIN: A }
  DONE: {}`);
  const run = await w.start({ job: "one" });
  await run.resume();
  await run.emit({ type: "AGAIN" });
  const [first, again, next] = (await payloadsOf(run, "RUNTIME_ACTION_COMPLETED")).map(({ result }) => result.output);
  expect(first).toMatch(/^demo one A \S+\n$/);
  expect([again === first, next === first]).toEqual([true, false]);
});

test("the log is redacted, and keeps both ends of an endless output", async () => {
  const script = "echo first password=hunter2; yes filler text | head -c 9000000; echo last token=abc123";
  const { w, result } = await afterRun(`command: sh, args: [-c, "${script}"]`);
  const log = w.read(result.log);
  expect(log).toMatch(/^first password=\[REDACTED\]\n.*is left out.*last token=\[REDACTED\]\n$/s);
  expect(log.length).toBeLessThan(4.2 * 2 ** 20);
});

test("a reply leads with the failure, once, and so does its retry", async () => {
  const suite = `const { test } = require("node:test");
    test("adds", () => require("assert").fail("two is not three"));
    for (let n = 0; n < 150; n++) test("passes " + n, () => {});`;
  const { w, run, reply, result } = await afterRun("command: node, args: [suite.cjs]", {
    files: { "suite.cjs": suite },
  });
  expect(Object.keys(reply)[0]).toBe("failed_command");
  expect(result.output).not.toContain("two is not three");
  expect(w.read(reply.failed_command.log)).toContain("passes 75");
  expect(replyText(reply)).toMatch(/^TEST failed: `node suite\.cjs` exited with code 1\.\n.*two is not three/s);
  for (const shown of [replyText(reply), JSON.stringify(signalReply(reply))]) {
    expect(shown.match(/# fail 1/g)).toHaveLength(1);
    expect(shown).toContain(result.log);
    expect(shown).not.toContain("passes 140");
  }
  const keyed = () => run.emit({ type: "RUN" }, { idempotencyKey: "k" });
  expect((await keyed()).failed_command).toEqual((await keyed()).failed_command);
});

test.each([
  ["command: a, use: b, default: c", ["ignored-key", "ignored-key"]],
  ["command: a, user: b", ["misspelled-key"]],
  ["use: a, default: npm test", ["invalid-value"]],
  ["use: a, default: []", ["invalid-value"]],
  ["default: [a]", ["invalid-value"]],
  ["use: a, expect_exit: []", ["invalid-value"]],
  ["use: a, args: [{ from: payload.x }]", [expect.stringMatching(/^guard-/)]],
  ["use: a, default: [sleep, 1], expect_exit: [0, 1]", []],
])("%s gives %j", (action, codes) => {
  const { diagnostics } = compileManifest(`name: demo\ninitial_state: A\nstates:${running(action)}`);
  expect(diagnostics.map(({ code }) => code)).toEqual(codes);
});
