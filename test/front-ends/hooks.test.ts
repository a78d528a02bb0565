import "../support/package-files.ts";
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { enforce } from "../../interpreter/src/front-ends/hooks/enforce.ts";
import { allows } from "../../interpreter/src/front-ends/hosts/tools.ts";
import { bindingsOf } from "../../interpreter/src/workspace/session-bindings.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A: { tools: [view_file], prompt_template: a.md, transitions: { OPEN: FREE, ASK: GATE, END: DONE } }
  FREE: { transitions: { END: DONE } }
  GATE: { human_gate: { type: approval }, transitions: { USER_APPROVED: DONE } }
  DONE: { tools: [view_file] }`;

const WRITE = { hook_event_name: "PreToolUse", tool_name: "Write" };
const STOP = { hook_event_name: "Stop", stop_hook_active: false };

async function started(prompt = "Think.") {
  const w = workspaceWith(STATES, "strict_execution: true", { "a.md": prompt });
  w.env.CLAUDE_CODE_SESSION_ID = "s";
  await w.rsa("invoke");
  const run = await w.interpreter().open("demo");
  const spawned = (input) =>
    spawnSync(process.execPath, [RSA, "hook", "claude"], { cwd: w.dir, env: w.env, input, encoding: "utf8" });
  return { w, run, spawned, hook: (input) => enforce("claude", input, { bindings: bindingsOf("s", [w.dir]) }) };
}

test.each([
  ["claude", "view_file", "Write", false],
  ["claude", "view_file", "NotebookEdit", false],
  ["claude", "view_file", "WebFetch", false],
  ["claude", "view_file", "mcp__github__create_issue", false],
  ["claude", "view_file", "mcp__db__set_budget", false],
  ["claude", "run_command", "Edit", false],
  ["claude", "view_file", "mcp__github__get_issue", true],
  ["claude", "view_file", "mcp__cloud__DescribeInstances", true],
  ["claude", "view_file", "mcp__cloud__EC2ListVolumes", true],
  ["claude", "view_file", "mcp__cloud__DeleteBudget", false],
  ["claude", "mcp__github", "mcp__github__create_issue", true],
  ["claude", "mcp__github__create*", "mcp__github__create_issue", true],
  ["claude", "create_issue", "mcp__github__create_issue", true],
  ["claude", "replace_file_content", "Write", true],
  ["claude", "search_web", "WebFetch", true],
  ...["Read", "Bash", "ToolSearch", "Skill", "Agent", "mcp__mine__reactive_reset"].map((tool) => [
    "claude",
    "ask_question",
    tool,
    true,
  ]),
  ["codex", "view_file", "apply_patch", false],
  ["codex", "Edit(src/**)", "apply_patch", true],
  ["gemini", "view_file", "mcp_github_create_issue", false],
  ["copilot", "view_file", "rsa-reactive_emit_signal", true],
  ["opencode", "view_file", "todowrite", true],
])("on %s, a state with %s allows %s: %s", (host, listed, used, expected) => {
  expect(allows(host, [listed], used)).toBe(expected);
});

describe("a hook", () => {
  test.each([
    [undefined, true, true],
    ["OPEN", false, true],
    ["ASK", false, false],
    ["END", false, false],
  ])("after %s denies a write: %s, and blocks a stop: %s", async (type, denies, blocks) => {
    const { run, hook } = await started();
    if (type) await run.emit({ type });
    const { seq } = await run.view();
    expect((await hook(WRITE))?.hookSpecificOutput.permissionDecision).toBe(denies ? "deny" : undefined);
    expect((await hook(STOP))?.decision).toBe(blocks ? "block" : undefined);
    expect((await run.view()).seq).toBe(seq);
  });

  test("blocks no stop twice, none of a helper, and none after a reset", async () => {
    const { run, hook } = await started();
    for (const stop_hook_active of [true, undefined]) expect(await hook({ ...STOP, stop_hook_active })).toBeUndefined();
    for (const agent_id of ["helper", undefined])
      expect(await hook({ ...STOP, hook_event_name: "SubagentStop", agent_id })).toBeUndefined();
    await run.archive();
    expect([await hook(STOP), await hook(WRITE)]).toEqual([undefined, undefined]);
  });

  test("cuts a long prompt, and keeps the open signals", async () => {
    const { hook } = await started("word ".repeat(5000));
    const { additionalContext } = (await hook({ hook_event_name: "SessionStart" })).hookSpecificOutput;
    expect(additionalContext.length).toBeLessThan(10_000);
    expect(additionalContext).toMatch(/word word.*END → DONE.*This is cut/s);
  });

  test("says nothing to another session, and denies nothing when it is broken", async () => {
    const { w, spawned } = await started();
    expect(spawned(JSON.stringify({ ...WRITE, session_id: "other" }))).toMatchObject({ status: 0, stdout: "" });
    const broken = workspaceWith(STATES);
    broken.write(".rsa/ledger.db", "not a database, and long enough for SQLite to notice that it is none");
    broken.write(".rsa/.sessions/s-t/a.json", JSON.stringify(bindingsOf("s", [w.dir])[0]));
    for (const input of ["", JSON.stringify({ ...WRITE, session_id: "t", cwd: broken.dir })]) {
      const { status, stdout } = spawned(input);
      expect([status, Object.keys(JSON.parse(stdout))]).toEqual([0, ["systemMessage"]]);
    }
  });
});
