import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { sandboxOf } from "../../interpreter/src/front-ends/mcp/codex-sandbox.ts";
import { listSkills } from "../../interpreter/src/workspace/locate.ts";
import { connect, PROTOCOLS } from "../support/mcp.ts";
import { isAlive, workspaceWith } from "../support/workspace.ts";

const SLOW = `
  A: { transitions: { GO: TEST } }
  TEST:
    runtime_action: { kind: command, command: sh, args: [-c, "echo $$ >> pids; until [ -e go ]; do sleep 0.05; done"], timeout_ms: 60000, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: A }
  DONE:`;
const GATE =
  "\n  A: { human_gate: { type: approval, require_person: true }, transitions: { USER_APPROVED: DONE } }\n  DONE:";

test.each([
  [PROTOCOLS[0], "The user cancelled", 2],
  [PROTOCOLS[1], "Request timed out", 1],
])(
  "on %s a long call reports progress, and after %j its command runs %i times in all",
  async (protocol, reason, runs) => {
    const w = workspaceWith(SLOW);
    const { client, call } = await connect(w, { protocol });
    await call("invoke_skill");
    const controller = new AbortController();
    const options = { signal: controller.signal, onprogress: () => w.has("pids") && controller.abort(reason) };
    const params = { name: "reactive_emit_signal", arguments: { skill: "demo", signal: "GO" } };
    await expect(client.callTool(params, options)).rejects.toThrow(reason);
    await call("capabilities");
    await expect.poll(() => isAlive(Number(w.read("pids"))), { timeout: 20_000 }).toBe(runs === 1);
    w.write("go", "");
    expect((await call("state", { resume: true })).state).toBe("DONE");
    expect(w.read("pids").trim().split("\n")).toHaveLength(runs);
  },
);

test("the server introduces itself, hints truly, and names a command that runs as written", async () => {
  const w = workspaceWith(GATE);
  const { client, call, emit } = await connect(w);
  expect(client.getInstructions().split("\n")[0]).toMatch(/^.{1,249}\.$/);
  const list = await client.listTools();
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThan(6000);
  const acting = list.tools.filter(({ annotations }) => !annotations).map(({ name }) => name.replace("reactive_", ""));
  expect(acting.sort()).toEqual(["context_prepare", "emit_signal", "invoke_skill", "respond_human", "state"]);

  const { context } = await call("invoke_skill", { payload: { error: "`rsa state demo`" } });
  expect(context).toEqual({ error: "`rsa state demo`" });
  const commandIn = async () => /`(.*? approve .*?)`/.exec((await emit("USER_APPROVED")).receipt.refusalReason)[1];
  expect((await w.launch("sh", ["-c", await commandIn()]).ended).stderr).toContain("needs a terminal");
  w.write("node_modules/.bin/rsa", "");
  expect(await commandIn()).toMatch(/^npx --no -- rsa approve demo/);
});

test("a form's first choice opens no gate", async () => {
  const person = ({ requestedSchema }) => ({
    action: "accept",
    content: { answer: requestedSchema.properties.answer.enum[0] },
  });
  const { call, emit } = await connect(workspaceWith(GATE), { person });
  await call("invoke_skill");
  expect((await emit("USER_APPROVED")).receipt).toMatchObject({
    transitioned: false,
    refusalReason: expect.stringContaining("no answer"),
  });
});

test("the skills of installed plugins are found, but not those of another project's", () => {
  const w = workspaceWith(GATE);
  vi.stubEnv("HOME", w.dir)
    .stubEnv("CODEX_HOME", "")
    .stubEnv("CLAUDE_CONFIG_DIR", "")
    .stubEnv("CLAUDE_PLUGIN_ROOT", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const folder of ["a/skills/one", "b/skills/foreign", ".codex/plugins/cache/market/c/1.0.0/skills/two"])
    w.write(`${folder}/skill.yaml`, "");
  const plugins = {
    a: [{ installPath: join(w.dir, "a") }],
    b: [{ installPath: join(w.dir, "b"), projectPath: "/other" }],
  };
  w.write(".claude/plugins/installed_plugins.json", JSON.stringify({ plugins }));
  expect([...listSkills(w.dir).keys()]).toEqual(["demo", "one", "two"]);
});

test.each([
  ['shift 4; exec "$@"', ["sh", "-c", 'echo "$0"; exit 3', "a  b"], { status: 3, stdout: "a  b\n" }],
  ['shift 4; exec "$@"', ["no-such-program"], { status: null }],
  ['shift 4; exec "$@"', ["sh", "-c", "kill -9 $$"], { status: null }],
  ["exit 1", ["true"], { status: null }],
])(
  "a sandbox that does %j gives an exit code only for a command that ran to its end: %j",
  (script, command, expected) => {
    const w = workspaceWith(GATE);
    w.write("codex", `#!/bin/sh\n${script}\n`);
    chmodSync(join(w.dir, "codex"), 0o755);
    const confine = sandboxOf({
      mcpReq: { _meta: { "codex/sandbox-state": { codexLinuxSandboxExe: join(w.dir, "codex") } } },
    });
    const [program, ...args] = confine(command, w.dir);
    expect(spawnSync(program, args, { encoding: "utf8" })).toMatchObject(expected);
  },
);
