import { randomUUID } from "node:crypto";
import { RsaError } from "@rsa/schemas";
import { definitionAt } from "./definition-at.ts";
import { type RunEvent, turnsOf } from "./events.ts";
import { registryOf } from "./evidence.ts";
import type { Head, Host } from "./host.ts";
import { doOwedWork, type Leaves } from "./owed-work.ts";
import type { Request } from "./request.ts";
import { newRunId } from "./run-id.ts";
import { createRun, idTaken } from "./start.ts";

/** An allow is for one performance of an effect. A fork that began with its action due would perform it again. */
function startsAllowedEffect(turn: RunEvent[] = []): boolean {
  const wasBrokered = turn.some(
    ({ type, payload }) => type === "EFFECT_DECIDED" && payload.actor !== undefined && payload.allowed,
  );
  return wasBrokered && turn[0]?.seq !== 1 && turn.some(({ type }) => type === "RUNTIME_ACTION_STARTED");
}

/** A run never rests in the middle of a turn, so a turn is kept whole if it had moved the run by `at`, and else left out. */
function historyUpTo(events: RunEvent[], at: number): RunEvent[] {
  const isKept = (turn: RunEvent[]): boolean =>
    turn.some(
      ({ seq, type }, index) =>
        seq <= at && (index === turn.length - 1 || type === "STATE_TRANSITION" || type === "SKILL_INITIALIZED"),
    );
  const turns = turnsOf(events).filter(isKept);
  if (startsAllowedEffect(turns.at(-1))) turns.pop();
  return turns.flat();
}

/** Starts a run with a copy of another's history. Unless it is named, it becomes the active run. */
export async function fork(host: Host, source: Head, at: number, name?: string): Promise<Request> {
  if (!Number.isInteger(at) || at < 1 || at > source.seq) {
    throw new RsaError(
      "bad-seq",
      `The run has the events 1 to ${source.seq}, and no event ${at}. \`rsa events ${source.skill}\` lists them.`,
    );
  }
  const history = historyUpTo(await host.events(source), at);
  const ids = new Map(history.map(({ id }) => [id, randomUUID()]));
  const { skill } = source;
  const { definition, model } = await definitionAt(host, source, history.at(-1)?.seq ?? 0);
  const runId = name ?? newRunId();
  const request = await createRun(host, { skill, runId, definition, activate: name === undefined }, async (journal) => {
    // A run that has the name already must not gain this one's evidence.
    if ((model.evidence || source.model.evidence) && !(await host.findHead(skill, runId)))
      await (await registryOf(host, source)).copyTo({ skill, runId }, history);
    for (const event of history) {
      journal.copy({
        ...event,
        id: ids.get(event.id) as string,
        run_id: runId,
        parent_run_id: source.runId,
        causation_id: ids.get(event.causation_id ?? "") ?? null,
        idempotency_key: null,
        ...(event.type === "SIGNAL_EMITTED" && { copy_of: event.copy_of ?? event.id }),
      });
    }
    // The tree of that time may be gone, and the work is where the run is now.
    const { tree } = source.checkpoint;
    if (journal.head.checkpoint.tree !== tree) journal.add("TREE_CHANGED", { tree });
    const { caller, owed } = journal.head.checkpoint;
    if (caller || owed.some(({ kind }) => kind === "call" || kind === "stop"))
      journal.add("CALL_FORKED", { id: newRunId() });
  });
  if (!request) throw idTaken(skill, runId);
  // Its children are started, so that its view has some to drive. Its own action or timer waits for a request.
  const leaves: Leaves = (run, { kind }) => run.runId === runId && kind !== "call";
  await request.afterCommit("Its children have not started", () => doOwedWork(request, "wait", leaves));
  return request;
}
