import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { bindingsOf } from "../../workspace/session-bindings.ts";
import type { HostName } from "../hosts/hosts.ts";
import { isWriteTool } from "../hosts/tools.ts";
import { fromCursor, toCursor } from "./cursor.ts";
import { policiesOver } from "./policies.ts";
import { type HookInput, OWN_TOOLS, rewrite } from "./protocol.ts";
import { writesOf } from "./writes.ts";

async function answer(host: HostName, input: HookInput): Promise<object | undefined> {
  const { hook_event_name: event, session_id: session, agent_id: agent, cwd: dir = process.cwd() } = input;
  // `rsa doctor` asks.
  if (event === "Probe") return { alive: true };
  if (!session) return undefined;
  if (OWN_TOOLS[host]?.test(input.tool_name ?? "")) return rewrite(host, input, { session, agent, dir });
  const dirs = [...new Set([dir, process.env.CLAUDE_PROJECT_DIR || dir])];
  const writes = isWriteTool(host, input.tool_name ?? "") ? writesOf(input.tool_input, dir) : [];
  const places = writes.length > 0 ? [...dirs, ...writes.map(({ file }) => dirname(file))] : [];
  const policies = [...new Map(places.flatMap(policiesOver).map((one) => [one.dir, one])).values()];
  const bindings = bindingsOf(session, [...dirs, ...policies.map((one) => one.dir)]);
  if (bindings.length === 0 && policies.length === 0) return undefined;
  return (await import("./enforce.ts")).enforce(host, input, { bindings, writes, policies });
}

/** Whatever goes wrong, the exit code is 0 and nothing is denied: a broken hook must not lock a user out. */
export async function answerHook(host: string): Promise<void> {
  let output: object | undefined;
  let input: HookInput | undefined;
  try {
    // PowerShell may put a byte order mark first, which the decoder drops.
    const given = JSON.parse(new TextDecoder().decode(readFileSync(0)));
    input = host === "cursor" ? fromCursor(given) : (given as HookInput);
    output = await answer(host as HostName, input);
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    output = { systemMessage: `rsa enforces nothing, since its hook failed: ${cause} Run \`rsa doctor\`.` };
  }
  if (host === "cursor") output = toCursor(input?.hook_event_name, output);
  // Setting `process.stdout` up takes several milliseconds.
  if (output) writeFileSync(1, `${JSON.stringify(output)}\n`);
}
