// Whole processes of `rsa hook`, as a host starts one before a tool call.
import assert from "node:assert/strict";
import { atMost, bareNode, node, RSA, sideBySide } from "./measure.mjs";
import { writeSkill } from "./skills.mjs";

const SKILL = {
  name: "watched",
  initial_state: "PLAN",
  states: {
    PLAN: { description: "Plan the change.", tools: ["write_to_file"], transitions: { GO: "DONE" } },
    DONE: {},
  },
};

export async function hook(cwd) {
  writeSkill(cwd, SKILL);
  process.env.CODEX_SESSION_ID = "busy";
  node([RSA, "invoke", "watched", "--workspace", cwd]);
  delete process.env.CODEX_SESSION_ID;

  const answers = (expected, session_id, more) => () => {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id, cwd, ...more });
    assert.match(node([RSA, "hook", "claude"], { cwd, input }).stdout, expected);
  };
  const works = {
    bareNode,
    idle: answers(/^$/, "idle", { tool_name: "Write" }),
    allowed: answers(/^$/, "busy", { tool_name: "Write" }),
    denied: answers(/"deny"/, "busy", { tool_name: "WebFetch" }),
    stop: answers(/"block"/, "busy", { hook_event_name: "Stop", stop_hook_active: false }),
  };
  const ms = await sideBySide(works, { rounds: 41 });
  return [
    atMost(1.5, "A hook, in a session with no run", ms.idle, "`node -e 0`", ms.bareNode),
    atMost(2.2, "A hook that allows a tool", ms.allowed, "`node -e 0`", ms.bareNode),
    atMost(2.2, "A hook that denies one", ms.denied, "`node -e 0`", ms.bareNode),
    atMost(2.2, "A hook that blocks a stop", ms.stop, "`node -e 0`", ms.bareNode),
  ];
}
