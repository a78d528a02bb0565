import { resolve } from "node:path";
import { chartOf, engineOf, evaluateInputs } from "@rsa/compiler/machine";
import { LIMITS, type RuntimeAction } from "@rsa/schemas";
import { owedAction, owedCall } from "../history/checkpoint.ts";
import type { OwedAction } from "../history/owed-work.ts";
import { functionNamed } from "../performers/app-functions.ts";
import type { ActionPorts } from "../performers/command.ts";
import { performAction } from "../performers/runtime-action.ts";
import { resolveEvidence } from "../step/evidence.ts";
import { record, recordActionStart } from "../step/record.ts";
import type { Request } from "../step/request.ts";
import { recordCallStart } from "../step/waits.ts";
import { traced } from "../store/telemetry.ts";
import { keepLog } from "../workspace/logs.ts";
import { listIn } from "../workspace/project.ts";

/** Performs the state's runtime action, and gives its outcome to the machine. The caller holds the run's lease. */
export async function act(request: Request, { seq }: OwedAction, lost: AbortSignal): Promise<void> {
  const { store } = request;
  const [started] = await store.events(request.head, { after: seq - 1, limit: 1 });
  const cause = started?.causation_id ?? started?.id;
  if (!request.events.some((event) => event.seq === seq)) {
    // Its starter has died, so this is another attempt, and the history shows it.
    await request.commit((journal) => {
      if (owedAction(journal.head.checkpoint)?.seq === seq) recordActionStart(journal);
    }, cause);
  }
  const { model, checkpoint } = request.head;
  const attempt = owedAction(checkpoint);
  if (!attempt) return;

  const { task } = chartOf(model).state(checkpoint.state).action as RuntimeAction;
  const { skill, runId } = request.head;
  const [move] = await store.events(request.head, { after: checkpoint.movedAt - 1, limit: 1 });
  if (lost.aborted) return;
  const { position, stored } = await resolveEvidence(store, { skill, runId, model, checkpoint }, undefined);
  const ports: ActionPorts = {
    context: position.context,
    folder: request.place.tree,
    lost,
    commandOf: (list) => listIn(checkpoint.project, "commands", list),
    variables: { RSA_SKILL: skill, RSA_RUN_ID: runId, RSA_STATE: checkpoint.state, RSA_ACTION_KEY: move?.id },
    call: (name, context, signal) =>
      functionNamed(store.options.actions, name)?.({ context, skill, runId, key: move?.id as string, signal }),
    keepLog(text) {
      const log = keepLog(store.workspace, request.head, attempt.seq, text);
      return log && checkpoint.tree !== undefined ? resolve(store.workspace, log) : log;
    },
  };
  const answer = await traced(
    "action",
    request.head,
    () => performAction(task, ports),
    (answered) => ({
      "rsa.state": checkpoint.state,
      "rsa.action.kind": task.kind,
      "rsa.outcome": "output" in answered ? answered.output.outcome : "failure",
    }),
  );
  await request.commit(async (journal) => {
    if (lost.aborted || owedAction(journal.head.checkpoint)?.seq !== attempt.seq) return;
    // An outcome from the tree that the run has left says nothing of the new one.
    if (journal.head.checkpoint.tree !== checkpoint.tree) return;
    const engine = engineOf(model);
    record(journal, stored(await request.settle(journal.head, engine.answer(engine.restore(position), answer))));
  }, cause);
}

export async function pause(request: Request): Promise<void> {
  const what = owedCall(request.head.checkpoint) ? "calls or runtime actions" : "runtime actions";
  const reason = `${LIMITS.actionsInARow} ${what} ran in a row without coming to rest.`;
  await request.commit((journal) => {
    journal.add("RUNTIME_ACTION_PAUSED", { state: journal.head.checkpoint.state, reason });
  }, request.cause);
}

/** Makes an action or a call that was paused owed again. A call goes on where it was, so no child runs twice. */
export function unpause(request: Request): Promise<void> {
  return request.commit(async (journal) => {
    const { model, checkpoint } = journal.head;
    if (checkpoint.actionStopped === undefined) return;
    const { call } = chartOf(model).state(checkpoint.state);
    if (!call) return recordActionStart(journal);
    if (owedCall(checkpoint)) return journal.add("CALL_RESUMED", { state: checkpoint.state });
    const { position } = await resolveEvidence(request.store, journal.head, undefined);
    recordCallStart(journal, { call, inputs: evaluateInputs(call, position.context) });
  });
}
