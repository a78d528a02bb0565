import type { Head } from "../../history/head.ts";
import { withContents } from "../../step/evidence.ts";
import { Store } from "../../store/store.ts";
import { allowedTools, isOver } from "../../views/status.ts";
import { type Binding, isSameRun } from "../../workspace/session-bindings.ts";
import type { HostName } from "../hosts/hosts.ts";
import { allows, toolsOn } from "../hosts/tools.ts";
import { briefingOn } from "./briefing.ts";
import { reasonToDeny } from "./denial.ts";
import { addedContext, blockedStop, denial, type HookInput } from "./protocol.ts";

const STOPS = ["Stop", "AfterAgent", "SubagentStop"];

/** A subagent with no run is held to its parent's state, but has to finish only a run of its own. */
function boundFor({ hook_event_name: event, agent_id: agent }: HookInput, bindings: Binding[]): Binding[] {
  const own = bindings.filter((one) => one.agent === agent);
  const parents = bindings.filter((one) => one.agent === undefined);
  if (event !== "SubagentStop") return agent === undefined ? own : [...own, ...parents];
  return own.filter((one) => !parents.some((parent) => isSameRun(parent, one)));
}

/** The unfinished run that was driven last. */
async function runInHand(bindings: Binding[]): Promise<{ head: Head; binding: Binding } | undefined> {
  for (const binding of bindings) {
    const store = new Store({ workspace: binding.workspace });
    try {
      const head = await store.findHead(binding.skill, binding.runId);
      if (!head || isOver(head)) continue;
      if (!head.model.evidence) return { head, binding };
      return { head: await withContents(store, head), binding };
    } finally {
      await store.close();
    }
  }
  return undefined;
}

/** What a hook answers in a session that has had a run. It changes nothing. */
export async function enforce(host: HostName, input: HookInput, bindings: Binding[]): Promise<object | undefined> {
  const { hook_event_name: event, tool_name: tool } = input;
  const isStop = STOPS.includes(event);
  // Only the host's word that this stop was not blocked before rules a loop out.
  if (isStop && input.stop_hook_active !== false) return undefined;
  const run = await runInHand(boundFor(input, bindings));
  if (!run) return undefined;
  const { head, binding } = run;
  if (tool !== undefined) {
    const tools = allowedTools(head);
    if (!tools || allows(host, tools, tool)) return undefined;
    return denial(host, input, reasonToDeny(tool, toolsOn(host, tools), head, binding.workspace));
  }
  const briefing = await briefingOn(host, head, binding.workspace);
  if (isStop) return briefing.isWaiting ? undefined : blockedStop(briefing.stop);
  return event === "SessionStart" ? addedContext(host, input, briefing.reminder) : undefined;
}
