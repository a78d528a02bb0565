// Cursor's hooks have names of their own for the same things. This follows its documents, and never met Cursor itself.

import type { HookInput } from "./protocol.ts";

interface CursorInput extends HookInput {
  conversation_id?: string;
  workspace_roots?: string[];
  status?: string;
  loop_count?: number;
}

interface Answer {
  hookSpecificOutput?: { permissionDecisionReason?: string; updatedInput?: object };
  reason?: string;
}

export function fromCursor(input: CursorInput): HookInput {
  const { hook_event_name: event, conversation_id, workspace_roots, status, loop_count } = input;
  return {
    ...input,
    hook_event_name: event === "stop" ? "Stop" : event,
    session_id: conversation_id,
    cwd: input.cwd || workspace_roots?.[0],
    // A person who has interrupted the agent must not have it sent back.
    stop_hook_active: status !== "completed" || loop_count !== 0,
  };
}

/** Cursor refuses a tool unless the answer names a permission. */
export function toCursor(event: string | undefined, answer: Answer = {}): object {
  if (event === "Probe") return answer;
  if (event === "Stop") return { followup_message: answer.reason };
  const { permissionDecisionReason: reason, updatedInput } = answer.hookSpecificOutput ?? {};
  return reason === undefined
    ? { permission: "allow", updated_input: updatedInput }
    : { permission: "deny", user_message: reason, agent_message: reason };
}
