import { existsSync, realpathSync } from "node:fs";
import type { ServerContext } from "@modelcontextprotocol/server";
import type { Confinement } from "../../performers/confinement.ts";

/** A server that declares this is told of the sandbox with each call. */
export const SANDBOX_CAPABILITY = "codex/sandbox-state-meta";

/** The sandbox starts a command in the session's folder. The exit code comes back on a descriptor of its own. */
const INSIDE = 'cd "$0" && { "$@" 3>&-; echo $? >&3; }';

/**
 * Output goes through a real pipe, since the sandbox breaks the sockets that Node uses for one. A command that never
 * ran, or was killed, must not look like one that failed, which `expect_exit: nonzero` would pass.
 */
const OUTSIDE = `exec 4>&1
code=$({ "$@" 2>&1 4>&- | cat >&4; } 3>&1)
if [ -n "$code" ] && { [ "$code" -lt 126 ] || [ "$code" -gt 192 ]; }; then exit "$code"; fi
echo "It did not start, or was killed, in Codex's sandbox."
kill $$`;

/** Runs commands as Codex runs the agent's own, if the call came with a sandbox. */
export function sandboxOf({ mcpReq }: ServerContext): Confinement | undefined {
  const state = mcpReq._meta?.["codex/sandbox-state"] as { codexLinuxSandboxExe?: string } | undefined;
  if (!state || process.platform === "win32") return undefined;
  // That file is a link to the very Codex that is calling, which need not be on the PATH.
  const link = state.codexLinuxSandboxExe;
  const codex = link && existsSync(link) ? realpathSync(link) : "codex";
  const sandbox = [codex, "sandbox", "--sandbox-state-json", JSON.stringify(state), "--"];
  return (command, cwd) => ["/bin/sh", "-c", OUTSIDE, "sh", ...sandbox, "/bin/sh", "-c", INSIDE, cwd, ...command];
}
