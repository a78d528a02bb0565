// Whole processes of `rsa hook`, as a host starts one before a tool call.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, bareNode, node, RSA, sideBySide } from "./measure.mjs";
import { writeSkill } from "./skills.mjs";

const STOP = { hook_event_name: "Stop", stop_hook_active: false };

const skillOf = (name, prompt) => ({
  name,
  initial_state: "PLAN",
  states: { PLAN: { ...prompt, tools: ["write_to_file"], transitions: { GO: "DONE" } }, DONE: {} },
});

export async function hook(cwd) {
  writeSkill(cwd, skillOf("plain", { description: "Plan the change." }));
  const dir = writeSkill(cwd, skillOf("template", { prompt_template: "plan.md" }));
  writeFileSync(join(dir, "plan.md"), "Plan {{#if goal}}{{goal}}{{else}}the change{{/if}}.");
  for (const name of ["plain", "template"]) {
    process.env.CODEX_SESSION_ID = name;
    node([RSA, "invoke", name, "--workspace", cwd]);
  }
  delete process.env.CODEX_SESSION_ID;

  const answers = (expected, session_id, more) => () => {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id, cwd, ...more });
    assert.match(node([RSA, "hook", "claude"], { cwd, input }).stdout, expected);
  };
  const governed = join(cwd, "governed");
  mkdirSync(join(governed, ".git"), { recursive: true });
  writeFileSync(
    join(governed, "rsa.config.json"),
    JSON.stringify({ require: [{ paths: ["src/**"], skills: ["plain"] }] }),
  );
  process.env.CODEX_SESSION_ID = "required";
  node([RSA, "invoke", writeSkill(governed, skillOf("plain")), "--workspace", governed]);
  delete process.env.CODEX_SESSION_ID;
  writeFileSync(join(cwd, "rsa.config.json"), "{}");
  const writing = (dir) => ({ cwd: dir, tool_name: "Write", tool_input: { file_path: join(dir, "src/a.js") } });
  const works = {
    bareNode,
    idle: answers(/^$/, "idle", writing(cwd)),
    unstarted: answers(/"deny"/, "idle", writing(governed)),
    required: answers(/^$/, "required", writing(governed)),
    allowed: answers(/^$/, "template", writing(cwd)),
    denied: answers(/"deny"/, "template", { tool_name: "WebFetch" }),
    stop: answers(/"block"/, "plain", STOP),
    template: answers(/Plan the change/, "template", STOP),
  };
  const ms = await sideBySide(works, { rounds: 41 });
  return [
    atMost(1.5, "A hook, in a session with no run and no `require`", ms.idle, "`node -e 0`", ms.bareNode),
    atMost(2.5, "A hook that asks for a required run", ms.unstarted, "`node -e 0`", ms.bareNode),
    atMost(2.5, "A hook that allows a governed file", ms.required, "`node -e 0`", ms.bareNode),
    atMost(2.5, "A hook that allows a tool", ms.allowed, "`node -e 0`", ms.bareNode),
    atMost(2.5, "A hook that denies one", ms.denied, "`node -e 0`", ms.bareNode),
    atMost(2.5, "A hook that blocks a stop, plain prompt", ms.stop, "`node -e 0`", ms.bareNode),
    atMost(2.5, "The same, template prompt", ms.template, "`node -e 0`", ms.bareNode),
  ];
}
