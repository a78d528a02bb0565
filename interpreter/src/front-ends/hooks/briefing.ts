import type { Head } from "../../history/head.ts";
import { treeShown } from "../../store/tree.ts";
import { isWaiting, type View, viewOf } from "../../views/view.ts";
import type { HostName } from "../hosts/hosts.ts";
import { toolsOn } from "../hosts/tools.ts";
import { viewText } from "../wording/text.ts";
import { withUserCommands } from "../wording/user-commands.ts";

/** Hosts cut a hook's text at 10,000 characters, and the open signals come last. */
const MOST_CHARACTERS = 9000;

function fitted(view: View): string {
  if (viewText(view).length <= MOST_CHARACTERS) return viewText(view);
  const short = { ...view, context: {}, notices: [...(view.notices ?? []), "This is cut. reactive_state has it all."] };
  const room = MOST_CHARACTERS - viewText({ ...short, prompt: "" }).length;
  return viewText({ ...short, prompt: view.prompt.slice(0, Math.max(0, room)) });
}

const GO_ON = "Do what its view says, then send an open signal with reactive_emit_signal.";

/** What a hook tells an agent that would stop, or has lost sight of its run. */
export async function briefingOn(
  host: HostName,
  head: Head,
  workspace: string,
): Promise<{ isWaiting: boolean; stop: string; reminder: string }> {
  const view = { ...(await viewOf(head)), ...treeShown({ workspace }, head) };
  const shown = fitted({ ...view, tools: toolsOn(host, view.tools) });
  const text = withUserCommands(shown, workspace, view.tree !== undefined);
  return {
    isWaiting: isWaiting(head, view),
    stop: `Your run of ${view.skill} is not done. ${GO_ON} If you cannot, say why and stop.\n\n${text}`,
    reminder: `This session is in the middle of a run of ${view.skill}. ${GO_ON}\n\n${text}`,
  };
}
