import type { HostName } from "../agents/hosts/hosts.ts";
import { toolsOn } from "../agents/hosts/tools.ts";
import { withUserCommands } from "../agents/user-commands.ts";
import type { Head } from "../runs/host.ts";
import { commandOn } from "../runs/run-id.ts";
import { treeShown } from "../runs/tree.ts";
import { viewText } from "../views/text.ts";
import { isWaiting, type View, viewOf } from "../views/view.ts";

/** Hosts cut a hook's text at 10,000 characters, and the open signals come last. */
const MOST_CHARACTERS = 9000;

function fitted(view: View): string {
  if (viewText(view).length <= MOST_CHARACTERS) return viewText(view);
  const short = { ...view, context: {}, notices: [...(view.notices ?? []), "This is cut. reactive_state has it all."] };
  const room = MOST_CHARACTERS - viewText({ ...short, prompt: "" }).length;
  return viewText({ ...short, prompt: view.prompt.slice(0, Math.max(0, room)) });
}

interface Briefing {
  isWaiting: boolean;
  denial(tool: string): string;
  stop(): string;
  reminder(): string;
}

/** What hooks tell an agent about its run. */
export async function briefingOn(host: HostName, head: Head, workspace: string): Promise<Briefing> {
  const plain = await viewOf(head);
  const view = { ...plain, ...treeShown({ workspace }, head), tools: toolsOn(host, plain.tools) };
  const { skill, state, tools, contracts } = view;
  const say = (...lines: string[]): string => withUserCommands(lines.join("\n"), workspace, view.tree !== undefined);
  const wayOut = `If the user has dropped this task, reactive_reset or ${commandOn(head, "reset")} ends the run.`;
  const goOn = "Do what its view says, then send an open signal with reactive_emit_signal.";
  return {
    isWaiting: isWaiting(head, view),
    denial: (tool) =>
      say(
        `${skill} is in ${state}, which does not allow ${tool}. It allows ${tools.join(", ") || "only reading"}.`,
        contracts.length > 0 ? "Finish this state, and send one of its open signals:" : "It has no open signal.",
        ...contracts.map((line) => `  ${line}`),
        wayOut,
      ),
    stop: () => say(`Your run of ${skill} is not done. ${goOn} If you cannot, say why and stop.`, "", fitted(view)),
    reminder: () => say(`This session is in the middle of a run of ${skill}. ${goOn}`, "", fitted(view)),
  };
}
