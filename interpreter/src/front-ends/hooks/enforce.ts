import { isInside } from "@rsa/compiler/node";
import { allowedTools } from "../../views/status.ts";
import { requirementsIn } from "../../workspace/requirements.ts";
import { type Binding, isSameRun } from "../../workspace/session-bindings.ts";
import type { HostName } from "../hosts/hosts.ts";
import { allows, toolsOn } from "../hosts/tools.ts";
import { briefingOn } from "./briefing.ts";
import { reasonToDeny } from "./denial.ts";
import type { HeldRun } from "./held-runs.ts";
import { unfinished } from "./held-runs.ts";
import type { Policy } from "./policies.ts";
import { whyProtected } from "./protected-files.ts";
import { addedContext, blockedStop, denial, type HookInput } from "./protocol.ts";
import { dropsRule, reasonToStart, runFor, skillsFor } from "./required.ts";
import type { Write } from "./writes.ts";

const STOPS = ["Stop", "AfterAgent", "SubagentStop"];

const unseenRun = (skill: string): string =>
  `rsa does not enforce this session's run of ${skill}, since the hook's ledger does not have it. ` +
  "If only the server has RSA_DATABASE_URL, set it in the environment that starts the host.";

/** A subagent with no run is held to its parent's state, but has to finish only a run of its own. */
function boundFor({ hook_event_name: event, agent_id: agent }: HookInput, bindings: Binding[]): Binding[] {
  const own = bindings.filter((one) => one.agent === agent);
  const parents = bindings.filter((one) => one.agent === undefined);
  if (event !== "SubagentStop") return agent === undefined ? own : [...own, ...parents];
  return own.filter((one) => !parents.some((parent) => isSameRun(parent, one)));
}

/** What the hook has found out before it loads the ledger. */
export interface Scene {
  bindings: Binding[];
  /** The files that the tool names, if it is a write tool. */
  writes?: Write[];
  /** Those over the session's folder, and over the files. */
  policies?: Policy[];
}

function whyStateDenies(host: HostName, tool: string, { head, workspace }: HeldRun): string | undefined {
  const tools = allowedTools(head);
  return !tools || allows(host, tools, tool) ? undefined : reasonToDeny(tool, toolsOn(host, tools), head, workspace);
}

/** `held` are the session's unfinished runs, of which the first was driven last. */
async function whyNoWrite(
  host: HostName,
  tool: string,
  write: Write,
  policies: Policy[],
  held: HeldRun[],
): Promise<string | undefined> {
  const { file } = write;
  const roots = new Set([
    ...policies.map(({ dir }) => dir),
    ...held.flatMap(({ workspace, tree }) => [workspace, tree]),
  ]);
  const isEnforced = held.length > 0 || policies.some((one) => requirementsIn(one.text, one.file).length > 0);
  const role = isEnforced && whyProtected(file, [...roots], held);
  if (role) return `${file} ${role}`;
  const [inHand] = held;
  const ofState = inHand && isInside(inHand.tree, file) && whyStateDenies(host, tool, inHand);
  if (ofState) return ofState;

  for (const policy of policies) {
    if (dropsRule(policy, write))
      return `This edit of ${file} would break or loosen "require". Keep its rules, or ask the user to change them.`;
    const skills = skillsFor(policy, file);
    if (skills.length === 0) continue;
    const run = await runFor(policy, skills, held);
    if (!run) return reasonToStart(policy, skills, file);
    const ofUnclaimed = !held.includes(run) && whyStateDenies(host, tool, run);
    if (ofUnclaimed) return ofUnclaimed;
  }
  return undefined;
}

/** What a hook answers in a session that has had a run, or under `require`. It changes nothing. */
export async function enforce(
  host: HostName,
  input: HookInput,
  { bindings, writes = [], policies = [] }: Scene,
): Promise<object | undefined> {
  const { hook_event_name: event, tool_name: tool } = input;
  const isStop = STOPS.includes(event);
  // Only the host's word that this stop was not blocked before rules a loop out.
  if (isStop && input.stop_hook_active !== false) return undefined;
  const missing: string[] = [];
  const held = await unfinished(
    boundFor(
      input,
      bindings.filter(({ isOnlyRead }) => !isOnlyRead),
    ),
    (skill) => missing.push(skill),
  );
  const warning = missing[0] === undefined ? undefined : { systemMessage: unseenRun(missing[0]) };
  const [run] = held;
  if (tool !== undefined) {
    let reason = writes.length === 0 && run ? whyStateDenies(host, tool, run) : undefined;
    for (const write of writes) reason ??= await whyNoWrite(host, tool, write, policies, held);
    return reason === undefined ? warning : { ...warning, ...denial(host, input, reason) };
  }
  if (!run) return warning;
  const briefing = await briefingOn(host, run.head, run.workspace);
  if (isStop) return briefing.isWaiting ? undefined : blockedStop(briefing.stop);
  return event === "SessionStart" ? addedContext(host, input, briefing.reminder) : undefined;
}
