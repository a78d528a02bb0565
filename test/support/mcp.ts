import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { RSA } from "./workspace.ts";

export const PROTOCOLS = ["2025-11-25", "2026-07-28"];

/**
 * The SDK's client on a server of its own. With `person`, it has elicitation, and each form goes to that function.
 * The server starts outside the workspace, as a host may start it.
 */
export async function connect(
  { dir, env },
  { protocol = PROTOCOLS[0], person = undefined, launcher = undefined, manual = false } = {},
) {
  const client = new Client(
    { name: "test", version: "1.0.0" },
    {
      capabilities: person ? { elicitation: {} } : {},
      versionNegotiation: { mode: protocol === PROTOCOLS[0] ? "legacy" : { pin: protocol } },
      inputRequired: { autoFulfill: !manual },
    },
  );
  const forms = [];
  if (person) client.setRequestHandler("elicitation/create", ({ params }) => person(params, forms.push(params)));
  const { command, args } = launcher ?? { command: process.execPath, args: [RSA, "mcp", "--workspace", dir] };
  const transport = new StdioClientTransport({ command, args, env, cwd: "/" });
  await client.connect(transport);
  onTestFinished(() => client.close());

  /** The reply's JSON, or `{error}`. The skill is `demo` for the tools that take one. */
  async function call(name: string, args = {}) {
    const takesSkill = !/^(bootloader|capabilities|list_skills|context_prepare)$/.test(name);
    const { content, isError } = await client.callTool({
      name: `reactive_${name}`,
      arguments: { ...(takesSkill && { skill: "demo" }), ...args },
    });
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  }
  return {
    client,
    forms,
    call,
    emit: (signal: string, payload?: unknown, more = {}) => call("emit_signal", { signal, payload, ...more }),
    async kill() {
      const closed = new Promise((resolve) => (client.onclose = resolve));
      process.kill(transport.pid, "SIGKILL");
      await closed;
    },
  };
}
