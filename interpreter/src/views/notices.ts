// What a view says of how a run stands, beside its prompt.

import { bulleted, chartOf } from "@rsa/compiler/machine";
import type { Notice } from "@rsa/schemas";
import { advice, stepOn } from "@rsa/schemas";
import { childKey, hasEnded, hasOutcome, running } from "../history/call-progress.ts";
import { owedAction, owedCall } from "../history/checkpoint.ts";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { proposalAt } from "../history/head.ts";
import { describeBase } from "../workspace/files/base-name.ts";
import { listIn } from "../workspace/project.ts";
import { isOver } from "./status.ts";
import { CHILDREN_NAMED, retryShown } from "./waits.ts";

function actionNotice(head: Head): Notice | undefined {
  const { state, actionStopped, isPausedFork } = head.checkpoint;
  const resume = stepOn(head, "resume");
  if (isPausedFork) {
    const message = "This fork starts no action, child or timer by itself, since the original may have done that work.";
    return { code: "paused", message, next: advice`${resume} lets it go on.` };
  }
  if (actionStopped !== undefined)
    return { code: "paused", message: `Paused: ${actionStopped}`, next: advice`Mend the cause, then run ${resume}.` };
  if (!owedAction(head.checkpoint)) return undefined;
  const { retry } = retryShown(head);
  if (retry) {
    const { attempt, attempts, due, error } = retry;
    const message = `Attempt ${attempt} of ${attempts} at this state's action is due at ${due}. The last one failed${error ? `: ${error}` : "."}`;
    return { code: "action-retrying", message };
  }
  const task = chartOf(head.model).state(state).action?.task;
  const next =
    task?.kind === "function"
      ? advice`It is the function ${task.name}, which only the app that has it can run.`
      : advice`${resume} waits for it, or runs it if no process does.`;
  return { code: "action-running", message: "This state's action has not ended.", next };
}

/** Tells of each cancelled action that a request saw end, if it has done its work all the same, or may have. */
export function cancelledActionNotices(events: RunEvent[]): Notice[] {
  return events.flatMap(({ type, payload }) => {
    if (type !== "RUNTIME_ACTION_STOPPED" || payload.result.outcome === "failure") return [];
    const end =
      payload.result.outcome === "success"
        ? "it succeeded all the same"
        : "it may have succeeded: its outcome is unknown";
    return { code: "action-cancelled", message: `The action of ${payload.state} was cancelled, but ${end}.` };
  });
}

function personNotice(head: Head): Notice | undefined {
  const { awaiting } = head.checkpoint;
  if (!awaiting || head.archived) return undefined;
  const decide = stepOn(head, "decide");
  return awaiting.kind === "hold"
    ? { code: "held", message: `Held: ${awaiting.reason}`, next: advice`It takes no signal before their ${decide}.` }
    : {
        code: "undecided",
        message: `${awaiting.signal} is undecided.`,
        next: advice`A person can decide it with ${decide}.`,
      };
}

function proposalNotice(head: Head): Notice | undefined {
  const { proposal } = head.checkpoint;
  if (!proposal || isOver(head) || !(proposal.isLastStep || proposalAt(head))) return undefined;
  return { code: "needs-person", message: `A person has to agree to this:\n${bulleted(proposal.lines)}` };
}

function supervisionNotice({ checkpoint: { supervised } }: Head): Notice | undefined {
  const { output, reason } = supervised ?? {};
  if (output === "narrow") return { code: "narrowed", message: `Narrowed to the tools listed: ${reason}` };
  if (output === "preempt") return { code: "preempted", message: `Preempted: ${reason}` };
  return output === "contain" ? { code: "contained", message: `Contained: ${reason}` } : undefined;
}

function callNotice(head: Head): Notice | undefined {
  const { actionStopped, isPausedFork, awaiting } = head.checkpoint;
  const call = owedCall(head.checkpoint);
  if (!call || head.archived || isPausedFork || actionStopped !== undefined) return undefined;
  const open = running(call);
  if (open.length === 0 || hasOutcome(call)) {
    const next = advice`${stepOn(head, "resume")} does it.`;
    return awaiting?.kind === "hold" ? undefined : { code: "unfinished", message: "The call has work left.", next };
  }
  const named = open.slice(0, CHILDREN_NAMED).flatMap((index) => [", ", stepOn(childKey(call, index), "view")]);
  const more = open.length > CHILDREN_NAMED ? `, and ${open.length - CHILDREN_NAMED} more` : "";
  const [which, how] =
    open.length === 1
      ? ["its child", "Drive it to its end, or hand it to a subagent"]
      : [`${open.length} children`, "Drive each to its end, or hand each to a subagent of its own"];
  const ended = call.marks.filter((_, index) => hasEnded(call, index)).length;
  const progress = call.marks.length > 1 ? ` (${ended} of ${call.marks.length} have finished)` : "";
  return {
    code: "waits-for-children",
    message: `This run waits for ${which}${progress}.`,
    next: advice`${how}, naming its skill and job in every call: ${named.slice(1)}${more}. The signal that finishes a child gives this run's next view.`,
  };
}

function childNotice(head: Head): Notice | undefined {
  const { caller } = head.checkpoint;
  if (!caller) return undefined;
  const [message, next] = isOver(head)
    ? ["This is a child run.", advice`Whoever drives its parent goes on with ${stepOn(caller, "view")}.`]
    : [`This is a child run of ${caller.skill}.`, advice`Name its job, ${head.runId}, with every signal.`];
  return { code: "child-run", message, next };
}

/** Said where the gate is open, and at the start, since a run never rests at the gate of an action's outcome. */
function unguardedIn({ model, checkpoint: { state, files, project } }: Pick<Head, "model" | "checkpoint">): Notice[] {
  if (!files || chartOf(model).isFinished(state)) return [];
  const chart = chartOf(model);
  const rules = chart.openTransitions(state).flatMap((open) => open.files ?? []);
  const open = rules.map(({ unchanged = [] }) =>
    String("use" in unchanged ? listIn(project, "paths", unchanged) : unchanged),
  );
  return files.unmatched
    .filter((globs) => state === chart.entryLeaf(model.initial) || open.includes(String(globs)))
    .map((globs) => ({
      code: "unguarded",
      message: `A file gate keeps ${globs.join(" ")} unchanged, but no file matches that.`,
    }));
}

function baseNotice({ checkpoint: { files } }: Head): Notice | undefined {
  return (
    files?.baseAtStart && { code: "base", message: describeBase(files.baseAtStart.name, files.baseAtStart.unagreed) }
  );
}

export function noticesOf(head: Head): Notice[] {
  const { callFailure } = head.checkpoint;
  const notices: (Notice | undefined)[] = [
    head.archived ? { code: "archived", message: "This run is archived." } : undefined,
    actionNotice(head),
    personNotice(head),
    proposalNotice(head),
    supervisionNotice(head),
    callFailure === undefined ? undefined : { code: "call-failed", message: `The call failed. ${callFailure}` },
    callNotice(head),
    childNotice(head),
    baseNotice(head),
  ];
  return [...notices.filter((notice) => notice !== undefined), ...unguardedIn(head)];
}
