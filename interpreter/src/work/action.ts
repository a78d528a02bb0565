import { resolve } from "node:path";
import type { ActionResult, Answer } from "@rsa/compiler/machine";
import { chartOf } from "@rsa/compiler/machine";
import type { RuntimeAction } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import type { Journal } from "../history/journal.ts";
import type { OwedAction } from "../history/owed-work.ts";
import { functionNamed } from "../performers/app-functions.ts";
import { projectOf } from "../performers/base-settings.ts";
import type { ActionPorts } from "../performers/command.ts";
import { resultOfReturn } from "../performers/function.ts";
import { performAction } from "../performers/runtime-action.ts";
import { recordActionStart, recordLoopPause } from "../step/causes.ts";
import { resolveEvidence } from "../step/evidence.ts";
import type { Request } from "../step/request.ts";
import { agreementsIn } from "../store/agreements.ts";
import { traced } from "../store/telemetry.ts";
import { eitherSignal } from "../workspace/cancellation.ts";
import { keepLog } from "../workspace/logs.ts";
import { resolveInside } from "../workspace/paths.ts";
import { listIn } from "../workspace/project.ts";
import { folderOfSkillFile } from "../workspace/skill-files.ts";
import { whileWanted } from "./cancellation.ts";
import { callInTurn, recordLateReturn } from "./function-calls.ts";

/** Performs the state's runtime action, and gives its outcome to the machine. The caller holds the run's lease. */
export async function act(request: Request, { seq, due }: OwedAction, lost: AbortSignal): Promise<void> {
  const { store } = request;
  const [started] = await store.events(request.head, { after: seq - 1, limit: 1 });
  const cause = started?.causation_id ?? started?.id;
  if (due !== undefined || !request.events.some((event) => event.seq === seq)) {
    // This is a retry, or the action was started by a request that has died or left it. Either is on the record.
    await request.commit((journal) => {
      if (owedAction(journal.head.checkpoint)?.seq === seq) recordActionStart(journal);
    }, cause);
  }
  const { head } = request;
  const { model, checkpoint, skill, runId } = head;
  const attempt = owedAction(checkpoint);
  if (!attempt || attempt.due !== undefined) return;

  const { task } = chartOf(model).state(checkpoint.state).action as RuntimeAction;

  const [move] = await store.events(request.head, { after: checkpoint.movedAt - 1, limit: 1 });
  const key = move?.id as string;

  if (lost.aborted) return;
  const { position } = await resolveEvidence(store, { skill, runId, model, checkpoint }, undefined);
  const { folders } = request;
  const project = task.kind === "command" ? await projectOf(store, folders, request.head) : undefined;
  const { files, agreed } = checkpoint;
  let call: Promise<unknown> | undefined;
  // This timer is set before the attempt's own, so it has fired when the attempt times out.
  const timeUp = new AbortController();
  const timer = task.kind === "function" ? setTimeout(() => timeUp.abort(), task.timeoutMs).unref() : undefined;
  const ports: Omit<ActionPorts, "lost"> = {
    tests: files && {
      folders,
      files,
      token: request.head.token,
      isAgreed: agreementsIn(store, agreed),
      settings: store.options.settings,
    },
    context: position.context,
    folder: folders.tree,
    abandoned: lost,
    skillFile(path) {
      const found = folderOfSkillFile(path, {
        workspace: store.workspace,
        skill,
        skillDir: checkpoint.skillDir,
        model,
      });
      if ("error" in found) throw new Error(found.error);
      return resolveInside(found.dir, path, "the skill folder");
    },
    commandOf: (list) => listIn(project, "commands", list),
    variables: { RSA_SKILL: skill, RSA_RUN_ID: runId, RSA_STATE: checkpoint.state, RSA_ACTION_KEY: key },
    call(name, context, signal) {
      const called = functionNamed(store.options.actions, name);
      call = callInTurn(store, head, { signal, timeUp: timeUp.signal }, () =>
        called?.({ context, skill, runId, key, signal }),
      );
      return call;
    },
    keepLog(text, kind) {
      const log = keepLog(store.workspace, request.head, attempt.seq, text, kind);
      return log && checkpoint.tree !== undefined ? resolve(store.workspace, log) : log;
    },
  };
  const perform = (cancelled: AbortSignal): Promise<Answer<ActionResult>> =>
    performAction(task, { ...ports, lost: eitherSignal(lost, cancelled) });
  const { result: answer, wasCancelled } = await traced(
    "action",
    head,
    () => whileWanted(request, attempt, perform),
    ({ result: answered }) => ({
      "rsa.state": checkpoint.state,
      "rsa.action.kind": task.kind,
      "rsa.outcome": "output" in answered ? answered.output.outcome : "failure",
    }),
  );
  void Promise.allSettled([call]).then(() => clearTimeout(timer));
  const record = async (journal: Journal): Promise<boolean> => {
    if (lost.aborted || (wasCancelled && journal.head.archived)) return false;
    if (owedAction(journal.head.checkpoint)?.seq !== attempt.seq) {
      const ended = "output" in answer && { state: checkpoint.state, started: attempt.seq, result: answer.output };
      if (ended) journal.add("RUNTIME_ACTION_STOPPED", ended, "action");
      return true;
    }
    // An outcome from the tree that the run has left says nothing of the new one.
    if (wasCancelled || journal.head.checkpoint.tree !== checkpoint.tree) return false;
    if ("error" in answer) journal.add("RUNTIME_ACTION_PAUSED", { state: checkpoint.state, reason: answer.error });
    else await request.advance(journal, { kind: "action", answer });
    return true;
  };
  // A request that is stopped may not have seen a cancellation yet.
  if (wasCancelled || request.cancelled?.aborted) await request.refresh();
  const isRecorded = await request.commit(record, cause);
  const hasReturned = "output" in answer && (answer.output.outcome === "success" || "value_error" in answer.output);
  if (task.kind === "function" && !(isRecorded && hasReturned))
    void call?.then(
      (value) => recordLateReturn(store, head, attempt.seq, resultOfReturn(task, value)),
      () => {},
    );
}

/** Pauses a run that goes from one action to the next without end. */
export async function pauseLoop(request: Request): Promise<void> {
  await request.commit(recordLoopPause, request.cause);
}
