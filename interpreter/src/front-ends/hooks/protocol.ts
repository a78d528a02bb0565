import type { HostName } from "../hosts/hosts.ts";

/** What hosts give a hook on standard input. */
export interface HookInput {
  hook_event_name: string;
  session_id?: string;
  agent_id?: string;
  cwd?: string;
  tool_name?: string;
  tool_input?: object;
  stop_hook_active?: boolean;
}

/** What a hook tells the server, as one more argument of a call, on hosts that tell a server too little. */
export interface HookedCaller {
  session: string;
  agent?: string;
  dir: string;
}

export const CALLER_ARGUMENT = "_caller";

/** Our tools, on the hosts whose hooks pass the caller on. */
export const OWN_TOOLS: Partial<Record<HostName, RegExp>> = {
  claude: /^mcp__(plugin_.+_)?rsa__reactive_/,
  gemini: /^mcp_rsa_reactive_/,
  opencode: /^rsa_reactive_/,
  cursor: /^MCP:reactive_/,
};

const specific = ({ hook_event_name }: HookInput, fields: object): object => ({
  hookSpecificOutput: { hookEventName: hook_event_name, ...fields },
});

export const denial = (host: HostName, input: HookInput, reason: string): object =>
  host === "gemini"
    ? { decision: "deny", reason }
    : specific(input, { permissionDecision: "deny", permissionDecisionReason: reason });

/** It gives no permission: the host still asks, unless the user has approved the tool. */
export const rewrite = (host: HostName, input: HookInput, caller: HookedCaller): object =>
  specific(input, {
    [host === "gemini" ? "tool_input" : "updatedInput"]: { ...input.tool_input, [CALLER_ARGUMENT]: caller },
  });

export const addedContext = (host: HostName, input: HookInput, additionalContext: string): object =>
  host === "copilot" ? { additionalContext } : specific(input, { additionalContext });

export const blockedStop = (reason: string): object => ({ decision: "block", reason });
