// Written by `rsa install --enforce`, and removed by `rsa uninstall`. It hands OpenCode's events to `rsa hook`.
import { spawnSync } from "node:child_process";

const [command, ...args] = ["rsa", "hook", "opencode"];

export const Rsa = async ({ directory: cwd }) => {
  // The sessions that have their run's view in sight, or have no run.
  const oriented = new Set();

  function ask(hook_event_name, session_id, more) {
    const input = JSON.stringify({ hook_event_name, session_id, cwd, ...more });
    try {
      return JSON.parse(spawnSync(command, args, { cwd, input, timeout: 10_000 }).stdout).hookSpecificOutput ?? {};
    } catch {
      return {};
    }
  }

  return {
    "tool.execute.before": async ({ tool, sessionID }, output) => {
      const answer = ask("PreToolUse", sessionID, { tool_name: tool, tool_input: output.args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
      Object.assign(output.args, answer.updatedInput);
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.RSA_OPENCODE_SESSION_ID = sessionID;
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (oriented.has(sessionID)) return;
      const { additionalContext } = ask("SessionStart", sessionID, { source: "resume" });
      if (additionalContext) system.push(additionalContext);
      else oriented.add(sessionID);
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") oriented.delete(event.properties.sessionID);
    },
  };
};
