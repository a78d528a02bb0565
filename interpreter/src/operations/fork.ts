import { randomUUID } from "node:crypto";
import { withCalled } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import { advice, type Commit, RsaError, stepOn } from "@rsa/schemas";
import { owedAction } from "../history/checkpoint.ts";
import type { RunEvent, Turn } from "../history/events.ts";
import { startsAction } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { Journal } from "../history/journal.ts";
import { registryOf } from "../step/evidence.ts";
import { Request } from "../step/request.ts";
import { idTaken, newRun } from "../step/start.ts";
import { definitionAt } from "../store/definition-at.ts";
import { pagesOf, turnsIn } from "../store/pages.ts";
import type { Store } from "../store/store.ts";
import { doOwedWork, type Skips } from "../work/worker.ts";
import { newRunId } from "../workspace/run-names.ts";

/** A longer history is copied in several commits. */
const COMMIT_BYTES = 4 << 20;

const ENDS_ACTION = ["RUNTIME_ACTION_COMPLETED", "STATE_TRANSITION"];

/** A person's approval, or the sensors' allow, is for one performance. A fork must not begin with that work owed. */
function startsApprovedWork(turn: RunEvent[] = []): boolean {
  const isApproved = turn.some(
    ({ type, payload, source }) =>
      source === "person" || (type === "EFFECT_DECIDED" && payload.actor !== undefined && payload.allowed),
  );
  const startsWork = turn.some((event) => startsAction(event) || event.type === "CALL_STARTED");
  return isApproved && startsWork && turn[0]?.seq !== 1;
}

/** Whether the work that a fork takes over could lead to a command or a function that the original runs too. */
function mayActTwice({ model, checkpoint }: Head): boolean {
  const tasks = withCalled(model).flatMap(({ states }) => states.map(({ action }) => action?.task.kind));
  const owes = checkpoint.owed.some(({ kind }) => kind === "action" || kind === "call" || kind === "timer");
  return owes && (tasks.includes("command") || tasks.includes("tests") || tasks.includes("function"));
}

/** A run never rests in the middle of a turn, so a turn is kept whole if it had moved the run by `at`, and else left out. */
async function lastKept(turns: AsyncIterable<Turn>, at: number): Promise<number> {
  let kept: Turn | undefined;
  /** The turn that started the action which is still owed, through its retries and any refused signals. */
  let acting: Turn | undefined;
  for await (const turn of turns) {
    const isKept = turn.some(
      ({ seq, type }, index) =>
        seq <= at && (index === turn.length - 1 || type === "STATE_TRANSITION" || type === "SKILL_INITIALIZED"),
    );
    if (!isKept) break;
    kept = turn;
    if (turn.some(startsAction)) acting = turn;
    else if (turn.some(({ type }) => ENDS_ACTION.includes(type))) acting = undefined;
  }
  const approved = [acting, kept].find(startsApprovedWork);
  return approved ? approved[0].seq - 1 : (kept?.at(-1)?.seq ?? 0);
}

/** Each new id follows from the old one, so that a cause is found with no table of them. */
function copierInto(runId: string, source: Head): (event: RunEvent) => RunEvent {
  const salt = randomUUID();
  const idOf = (id: string): string =>
    sha256(salt + id).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  return (event) => ({
    ...event,
    id: idOf(event.id),
    run_id: runId,
    parent_run_id: source.runId,
    causation_id: event.causation_id && idOf(event.causation_id),
    idempotency_key: null,
    ...(event.type === "SIGNAL_EMITTED" && { copy_of: event.copy_of ?? event.id }),
  });
}

/** Records how the fork differs from the original at that point. */
function recordParting(journal: Journal, { checkpoint: { tree } }: Head): void {
  // The tree of that time may be gone, and the work is where the run is now.
  if (journal.head.checkpoint.tree !== tree) journal.add("TREE_CHANGED", { tree });
  const { caller, owed } = journal.head.checkpoint;
  if (caller || owed.some(({ kind }) => kind === "call" || kind === "stop"))
    journal.add("CALL_FORKED", { id: newRunId() });
  if (mayActTwice(journal.head) && !journal.head.checkpoint.isPausedFork) journal.add("FORK_PAUSED", {});
}

/** Starts a run with a copy of another's history. Unless it is named, it becomes the active run. */
export async function fork(store: Store, source: Head, at: number, name?: string): Promise<Request> {
  if (!Number.isInteger(at) || at < 1 || at > source.seq) {
    throw new RsaError("bad-seq", `The run has the events 1 to ${source.seq}, and no event ${at}.`, {
      next: advice`${stepOn(source, "events")} lists them.`,
    });
  }
  const seq = await lastKept(turnsIn(pagesOf(store, source)), at);
  const { definition, model } = await definitionAt(store, source, seq);
  const key = { skill: source.skill, runId: name ?? newRunId() };
  const { runId } = key;
  // A run that has the name already must not gain this one's evidence.
  if (await store.findHead(key.skill, runId)) throw idTaken(key);
  const registry = (model.evidence || source.model.evidence) && (await registryOf(store, source));
  const activate = name === undefined;
  const { head, create } = newRun(store, { ...key, definition, activate });
  const request = new Request(store, head);
  const ledger = await store.ledger();
  let journal = new Journal(head);

  /** Until its last commit the fork is not active, and nothing is due in it. */
  async function commitCopied(isLast: boolean): Promise<void> {
    const { seq: before } = request.head;
    await registry?.copyTo(key, journal.events);
    const put = (whole: Commit): Promise<boolean> => {
      const commit = isLast ? whole : { ...whole, status: { ...whole.status, dueAt: undefined } };
      return before === 0 ? create(commit, isLast && activate) : ledger.append(request.head, before, commit);
    };
    if (await request.tryCommit(journal, put)) {
      // A long history must not pile up in memory.
      request.events.length = 0;
      return;
    }
    if (before === 0) throw idTaken(key);
    throw new RsaError("storage", `Another process changed ${runId} while it was being copied. Fork again.`);
  }

  const copyOf = copierInto(runId, source);
  const eventsInCommit = (COMMIT_BYTES * source.seq) / source.bytes;
  try {
    for await (const turn of turnsIn(pagesOf(store, source, { until: seq }))) {
      // What a crash leaves behind is then a fork at an earlier point, with no action to run again.
      if (journal.events.length >= eventsInCommit && !owedAction(journal.head.checkpoint)) {
        await commitCopied(false);
        journal = new Journal(request.head);
      }
      for (const event of turn) journal.copy(copyOf(event));
    }
    recordParting(journal, source);
    await commitCopied(true);
  } catch (error) {
    if (request.head.seq > 0) await ledger.archive(request.head).catch(() => {});
    throw error;
  }
  const isInPieces = journal.events.length < journal.head.seq;
  if (isInPieces && activate) await ledger.activate(request.head);

  // Its children are started, so that its view has some to drive. Its own action or timer waits for a request.
  const skips: Skips = (run, { kind }) => run.runId === runId && kind !== "call";
  await request.afterCommit("Its children have not started", () => doOwedWork(request, "wait", skips));
  return request;
}
