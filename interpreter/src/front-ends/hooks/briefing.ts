import type { StepNames } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import { treeShown } from "../../store/tree.ts";
import { isWaiting, type View, viewOf, wordView } from "../../views/view.ts";
import type { HostName } from "../hosts/hosts.ts";
import { toolsOn } from "../hosts/tools.ts";
import { toolNames } from "../wording/step-names.ts";
import { viewText } from "../wording/text.ts";
import { userCommandNames } from "../wording/user-commands.ts";

/** Hosts cut a hook's text at 10,000 characters, and the open signals come last. */
const MOST_CHARACTERS = 9000;

function fitted(view: View, names: StepNames): string {
  if (viewText(view, names).length <= MOST_CHARACTERS) return viewText(view, names);
  const short = { ...view, context: {}, notices: [...(view.notices ?? []), "This is cut. reactive_state has it all."] };
  const room = MOST_CHARACTERS - viewText({ ...short, prompt: "" }, names).length;
  return viewText({ ...short, prompt: view.prompt.slice(0, Math.max(0, room)) }, names);
}

const GO_ON = "Do what its view says, then send an open signal with reactive_emit_signal.";

/** What a hook tells an agent that would stop, or has lost sight of its run. */
export async function briefingOn(
  host: HostName,
  head: Head,
  workspace: string,
): Promise<{ isWaiting: boolean; stop: string; reminder: string }> {
  const view = { ...(await viewOf(head)), ...treeShown({ workspace }, head) };
  const names = toolNames(userCommandNames(workspace, view.tree !== undefined));
  const text = fitted(wordView({ ...view, tools: toolsOn(host, view.tools) }, names), names);
  return {
    isWaiting: isWaiting(head, view),
    stop: `Your run of ${view.skill} is not done. ${GO_ON} If you cannot, say why and stop.\n\n${text}`,
    reminder: `This session is in the middle of a run of ${view.skill}. ${GO_ON}\n\n${text}`,
  };
}
