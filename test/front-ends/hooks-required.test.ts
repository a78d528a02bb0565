import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A: { tools: [view_file], transitions: { GO: B } }
  B: { transitions: { END: DONE } }
  DONE:`;
const RULE = { paths: ["src/**", "!src/*.md"], skills: ["demo"] };

function project(settings: object = { require: [RULE] }) {
  const w = workspaceWith(STATES);
  w.write("rsa.config.json", `\uFEFF${JSON.stringify(settings, null, 2).replaceAll("\n", "\r\n")}`);
  w.write(
    "skills/other/skill.yaml",
    "name: other\ninitial_state: B\nstates: { B: { transitions: { END: DONE } }, DONE: }",
  );
  const answer = (tool_name, tool_input, host = "claude") => {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", cwd: w.dir, tool_name, tool_input });
    return JSON.parse(
      spawnSync(process.execPath, [RSA, "hook", host], { env: w.env, input, encoding: "utf8" }).stdout || "{}",
    );
  };
  const denial = (...call: Parameters<typeof answer>) => {
    const { reason, hookSpecificOutput, systemMessage } = answer(...call);
    expect(systemMessage).toBeUndefined();
    return reason ?? hookSpecificOutput?.permissionDecisionReason;
  };
  const as = (session, ...args) =>
    expect(
      spawnSync(process.execPath, [RSA, ...args], { cwd: w.dir, env: { ...w.env, CLAUDE_CODE_SESSION_ID: session } })
        .status,
    ).toBe(0);
  const writing = (file, content = "x") => denial("Write", { file_path: resolve(w.dir, file), content });
  return { w, answer, denial, as, writing };
}

const patch = (...lines) => ({ command: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test("with no run, each host's write tool is denied a governed file, by any path", () => {
  const { w, denial, writing } = project();
  w.write("src/a.js", "");
  symlinkSync("src", join(w.dir, "lib"));
  for (const reason of [
    writing("lib/new/b.js"),
    denial("NotebookEdit", { notebook_path: "docs/../src/a.ipynb" }),
    denial("mcp__files__write_file", { path: "src/a.js" }),
    denial("apply_patch", patch("*** Add File: notes.txt", "+x", "*** Delete File: src/a.js"), "codex"),
    denial("apply_patch", patch("*** Update File: notes.txt", "*** Move to: src/b.js"), "codex"),
    denial("edit", { filePath: "src/a.js" }, "opencode"),
    denial("replace", { file_path: "src/a.js" }, "gemini"),
  ])
    expect(reason).toMatch(/src\/.* only in a run of `demo`.*reactive_invoke_skill.*"skill": "demo"/s);
  expect([writing("src/notes.md"), writing("../src/a.js"), denial("Read", { file_path: "src/a.js" })]).toEqual(
    Array(3).fill(undefined),
  );
  expect(w.has(".rsa")).toBe(false);
});

test("only the session's unfinished run of a required skill opens a governed file", () => {
  const { as, writing } = project();
  as("colleague", "invoke", "demo");
  as("s", "invoke", "other");
  expect(writing("src/a.js")).toMatch(/this session has none/);
  as("s", "invoke", "demo");
  expect([writing("src/a.js"), writing("../plan.md")]).toEqual([expect.stringMatching(/demo is in A/), undefined]);
  as("s", "emit", "demo", "GO");
  expect(writing("src/a.js")).toBeUndefined();
  as("s", "emit", "demo", "END");
  expect(writing("src/a.js")).toMatch(/this session has none/);
});

test("a run that a shell started with no session counts, in its state", () => {
  const { as, writing } = project();
  as(undefined, "invoke", "demo");
  expect(writing("src/a.js")).toMatch(/demo is in A/);
  as(undefined, "emit", "demo", "GO");
  expect(writing("src/a.js")).toBeUndefined();
});

test("what enforces a run is protected in it, and reading another run frees nothing", () => {
  const { as, writing } = project({});
  expect(writing(".mcp.json")).toBeUndefined();
  as("colleague", "invoke", "other");
  as("s", "invoke", "demo");
  as("s", "state", "other");
  expect(writing("a.txt")).toMatch(/demo is in A/);
  as("s", "emit", "demo", "GO");
  for (const file of [".Claude/settings.json", ".codex/hooks.json", ".rsa/x", ".changes/a.receipt", "skills/demo/a.md"])
    expect(writing(file), file).toBeDefined();
  for (const file of ["test/fixtures/.mcp.json", ".changes/a.md", "skills/other/a.md"])
    expect(writing(file), file).toBeUndefined();
  as("s", "emit", "demo", "END");
  expect(writing(".mcp.json")).toBeUndefined();
});

test("the settings may be edited, but their rules not loosened", () => {
  const { denial, writing } = project();
  const wider = { commands: { lint: ["x"] }, require: [{ ...RULE, paths: [...RULE.paths, "lib/**"] }] };
  expect(writing("rsa.config.json", JSON.stringify(wider))).toBeUndefined();
  for (const reason of [
    writing("rsa.config.json", "{}"),
    denial("Edit", { file_path: "rsa.config.json", old_string: "src/*.md", new_string: "src/*" }),
    denial(
      "apply_patch",
      patch("*** Update File: rsa.config.json", "@@", '-        "src/**",', '+        "x",'),
      "codex",
    ),
  ])
    expect(reason).toMatch(/loosen "require"/);
  expect(writing(".mcp.json")).toMatch(/ask the user/);
});

test("a broken rule locks nobody out, and another broken setting switches no rule off", () => {
  const { answer } = project({ require: [{ paths: "src", skill: "demo" }] });
  expect(answer("Write", { file_path: "src/a.js" })).toEqual({
    systemMessage: expect.stringMatching(/require\[0\].paths.*require\[0\].skills.*require\[0\].skill" is not/),
  });
  expect(project({ require: [RULE], modle: 1 }).writing("src/a.js")).toMatch(/only in a run/);
});
