import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { spawnerFor } from "@rsa/adapters/spawner";
import { messageOf } from "@rsa/schemas";
import { hasPowerShellHooks } from "./launcher.ts";

const PATIENCE_MS = 20_000;

const gistOf = (stderr: string): string =>
  /^.*(error|not found|no such).*$/im.exec(stderr)?.[0] ?? (stderr.trim().split("\n")[0] || "it gave no answer");

/** Starts the server as a host would, and asks it for a skill's runs. Gives what went wrong, if anything. */
export async function probeServer(
  words: string[],
  cwd: string,
  skill: string | undefined,
): Promise<string | undefined> {
  const [command = "", ...args] = words;
  const spawn = await spawnerFor(command, args, cwd, process.env);
  const server = spawn(command, args, { cwd, timeout: PATIENCE_MS }) as ChildProcessWithoutNullStreams;
  let stderr = "";
  server.stderr.on("data", (text) => {
    stderr += text;
  });
  const closed = once(server, "close").then(() => gistOf(stderr), messageOf);
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  server.stdin.on("error", () => {});
  const clientInfo = { name: "rsa-doctor", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } });
  const call = skill
    ? { name: "reactive_list_jobs", arguments: { skill } }
    : { name: "reactive_list_skills", arguments: {} };
  try {
    for await (const line of createInterface(server.stdout)) {
      const { id, result, error } = JSON.parse(line);
      if (error) return error.message;
      if (id === 2) return result.isError ? result.content[0].text : undefined;
      if (id !== 1) continue;
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/call", params: call });
    }
    return await closed;
  } catch {
    return "it does not speak MCP";
  } finally {
    server.kill();
  }
}

/** Runs a hook's command as a host would. Gives what went wrong, if anything. */
export function probeHook(command: string, cwd: string): string | undefined {
  const input = JSON.stringify({ hook_event_name: "Probe" });
  const shell = hasPowerShellHooks() ? "powershell.exe" : true;
  const { stdout, stderr } = spawnSync(command, { cwd, input, shell, encoding: "utf8", timeout: PATIENCE_MS });
  return stdout?.includes('"alive"') ? undefined : gistOf(stderr ?? "");
}
