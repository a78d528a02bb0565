import {
  type ActorAnswer,
  BYPASS,
  chartOf,
  describeTask,
  type GateRequest,
  gateOf,
  gatesOf,
  PREEMPT,
  type Signal,
} from "@rsa/compiler/machine";
import type { Ruling } from "@rsa/schemas";
import { type Call, canonicalJson, type JsonObject, type Model, messageOf, type Transition } from "@rsa/schemas";
import { applyEvent, type Checkpoint, NOT_STARTED } from "../../history/checkpoint.ts";
import { readDefinition } from "../../history/definition.ts";
import type { RunEvent, Turn } from "../../history/events.ts";
import { startsAction } from "../../history/events.ts";
import { emptyHead, type Head } from "../../history/head.ts";
import { Journal } from "../../history/journal.ts";
import { advance } from "../../step/advance.ts";
import { type Cause, recordOpening } from "../../step/causes.ts";
import { RUNAWAY } from "../../step/settle.ts";
import type { StartedCall } from "../../step/waits.ts";
import { definitionAt } from "../../store/definition-at.ts";
import { pagesOf, turnsIn } from "../../store/pages.ts";
import type { Store } from "../../store/store.ts";
import { findSkill } from "../../workspace/locate.ts";
import { digestOfSkillFile } from "../../workspace/skill-files.ts";
import type { ReplayReport } from "./report.ts";
import { callRecordedIn, checkOutcome, describeCall, EditedTimers } from "./waits.ts";

/** What a turn did, in the terms in which two are compared. */
interface TurnResult {
  states: string[];
  context: JsonObject;
  /** The skills of the child runs that it starts. */
  children: string[];
  actionDue: boolean;
  /** The turn is a failed attempt that another follows. */
  retries: boolean;
  call?: StartedCall;
  refusal?: string;
}

/** What a caller or the runtime gave to the machine in this turn. A signal that supervision stopped never reached it. */
function signalOf(turn: Turn, { awaiting }: Checkpoint): Signal | undefined {
  const first = turn.find((event) => event.type === "STATE_TRANSITION")?.payload.signal;
  if (first === BYPASS || first === PREEMPT) return { type: first };
  const sent = turn.find((event) => event.type === "SIGNAL_EMITTED");
  if (!sent || turn.some(({ type, payload }) => type === "SIGNAL_REFUSED" && payload.by === "supervision"))
    return undefined;
  const { signal, ...payload } = sent.payload;
  const isSentAgain = turn[0].type === "APPROVAL_DECIDED" && awaiting?.kind !== "hold";
  const isTimers = turn[0].type === "TIMER_FIRED" || (isSentAgain && awaiting?.origin === "timer");
  const origin = isTimers ? "timer" : sent.source === "person" || sent.source === "action" ? sent.source : undefined;
  const answer = turn.find((event) => event.type === "DECISION_RECORDED")?.payload.context;
  return { type: signal, id: sent.copy_of ?? sent.id, payload, origin, answer };
}

/** The skill that a history is held against. With `dir`, it is the one in that folder, which may have been edited. */
export interface Against {
  store: Store;
  run: Head;
  model: Model;
  dir?: string;
  original: Model;
  /** What the answers of the original's gates rest on. */
  bases: Set<string>;
  /** As the replayed moves have left it, since an edit may add `history` or take it away. */
  history: Checkpoint["history"];
  timers?: EditedTimers;
}

/** `from` is the state that declared the transition in the original, since an edit may move it to a parent. */
export function basesOf(transition: Transition, from = transition.from): Map<string, string> {
  return new Map(
    gatesOf(transition).map(({ src, kind, subject }) => [
      src,
      canonicalJson([from, transition.signal, src, kind.basis?.(subject) ?? subject]),
    ]),
  );
}

/** Gives each actor the answer that it gave before, unless what it is asked has been edited. */
export function recordedAnswers(
  turn: Turn,
  { bases, dir, model }: Against,
): (request: GateRequest) => Promise<ActorAnswer> {
  const unused = turn.filter((event) => event.type === "GUARD_EVALUATED" || event.type === "EFFECT_DECIDED");
  return async ({ actor, transition, input }) => {
    const kind = gateOf(actor);
    const question = kind.question(input);
    const index = unused.findIndex(({ payload }) => payload.actor === actor && payload.guard === question);
    const found = index < 0 ? undefined : unused.splice(index, 1)[0]?.payload;
    const [file, digest] = [kind.file?.(input), found && "digest" in found ? found.digest : undefined];
    const isEdited =
      !bases.has(basesOf(transition, found?.handledAt).get(actor) ?? "") ||
      (dir && file && digest && digestOfSkillFile(file, dir, model) !== digest);
    const recorded = isEdited ? undefined : found;
    const ruling = recorded && "judgment" in recorded ? recorded.judgment : undefined;
    if (recorded?.error !== undefined) return { error: recorded.error, ruling };
    const output = kind.replay(recorded, input);
    if (output) return { output, ruling: actor === "judge" ? (output as Ruling) : undefined };
    throw new Error(
      `asks ${JSON.stringify(question)}${found ? " after an edit" : ""}, to which the history has no answer`,
    );
  };
}

/** Records what set this turn going, and returns it. A turn such as a fetched view sets nothing going. */
export function causeOf(journal: Journal, { model, original, dir }: Against, turn: Turn): Cause | undefined {
  const [{ type, payload }] = turn;
  if (type === "SKILL_INITIALIZED") return recordOpening(journal, payload.input);
  if (type === "CALL_ENDED") {
    const [call, made] = [model, original].map((one) => chartOf(one).state(payload.state).call as Call);
    checkOutcome(call as Call, made as Call, payload.result);
    return { kind: "call", result: payload.result };
  }
  if (type === "RUNTIME_ACTION_COMPLETED" || type === "RUNTIME_ACTION_RETRYING") {
    const [task, performed] = [model, original].map((one) => chartOf(one).state(payload.state).action?.task);
    if (task && canonicalJson(task) !== canonicalJson(performed))
      throw new Error(`${describeTask(task).join(" ")} as an edited action, of which the history has no result`);
    const edited = Object.entries(payload.result.skill_files ?? {}).find(
      ([path, digest]) => dir && digestOfSkillFile(path, dir, model) !== digest,
    );
    if (edited) throw new Error(`runs ${edited[0]} after an edit, of which the history has no result`);
    return { kind: "action", answer: { output: payload.result } };
  }
  const signal = signalOf(turn, journal.head.checkpoint);
  return signal && { kind: "signal", signal };
}

/** Whether a turn was undone for a reason that its events do not let a replay meet again. */
const cannotBeReplayed = (turn: Turn): boolean =>
  turn.some(
    ({ type, payload }) =>
      // Either git failed, or an earlier release refused a runaway chain of hooks and kept none of its gates' answers.
      type === "SIGNAL_REFUSED" && (payload.by === "baseline" || (!payload.by && payload.reason.startsWith(RUNAWAY))),
  );

function resultOf(turn: RunEvent[], after: Checkpoint, model: Model): TurnResult {
  const moves = turn.filter((event) => event.type === "STATE_TRANSITION").map(({ payload }) => payload);
  const children = moves.flatMap(({ child }) => child?.skill ?? []);
  const refusal = turn.find((event) => event.type === "SIGNAL_REFUSED")?.payload.reason;
  const actionDue = turn.some(startsAction);
  return {
    states: [turn[0]?.state ?? after.state, ...moves.map(({ to }) => to)],
    context: after.context,
    children,
    actionDue,
    retries: turn[0]?.type === "RUNTIME_ACTION_RETRYING",
    call: callRecordedIn(turn, model),
    refusal,
  };
}

function describe({ states, refusal, retries }: TurnResult): string {
  if (retries) return "tries the action again";
  if (states.length > 1) return `moves ${states.join(" → ")}`;
  return refusal === undefined ? `is in ${states[0]}` : `refuses it: ${refusal}`;
}

function compare(recorded: TurnResult, replayed: TurnResult): [string, string] | undefined {
  if (recorded.retries !== replayed.retries || recorded.states.join("\n") !== replayed.states.join("\n"))
    return [describe(recorded), describe(replayed)];
  const keys = new Set([...Object.keys(recorded.context), ...Object.keys(replayed.context)]);
  const shown = ({ context }: TurnResult, key: string): string =>
    Object.hasOwn(context, key) ? canonicalJson(context[key]) : "unset";
  const differing = [...keys].find(
    (key) => recorded.context[key] !== replayed.context[key] && shown(recorded, key) !== shown(replayed, key),
  );
  const both = (say: (result: TurnResult) => string): [string, string] => [say(recorded), say(replayed)];
  if (differing !== undefined)
    return both((result) => `has context.${differing} ${shown(result, differing).slice(0, 200)}`);
  if (recorded.children.join("\n") !== replayed.children.join("\n"))
    return both(
      ({ children }) => `starts ${children.length > 0 ? `the child run of ${children.join(", ")}` : "no child run"}`,
    );
  if (describeCall(recorded.call) !== describeCall(replayed.call))
    return both(({ call }) => describeCall(call).slice(0, 400));
  if (recorded.actionDue === replayed.actionDue) return undefined;
  return both(({ actionDue }) => (actionDue ? "starts a runtime action" : "starts no runtime action"));
}

async function differenceIn(
  against: Against,
  turn: Turn,
  before: Checkpoint,
  after: Checkpoint,
): Promise<[string, string] | undefined> {
  if (cannotBeReplayed(turn)) return undefined;
  const recorded = resultOf(turn, after, against.original);
  try {
    const { store, model, run } = against;
    const objection = against.timers?.objectionTo(turn);
    if (objection !== undefined) return [describe(recorded), objection];
    const { seq } = turn[0];
    const checkpoint = seq === 1 ? emptyHead(run, { model }).checkpoint : { ...before, history: against.history };
    const journal = new Journal({ ...run, model, checkpoint, seq: seq - 1 }, null, () => Date.parse(turn[0].timestamp));
    const cause = causeOf(journal, against, turn);
    if (!cause) return undefined;
    const { rest } = await advance(journal, cause, { store, answer: recordedAnswers(turn, against) });
    against.history = rest?.history ?? against.history;
    const difference = compare(recorded, resultOf(journal.events, journal.head.checkpoint, model));
    if (!difference) against.timers?.follow(journal.events);
    return difference;
  } catch (error) {
    return [describe(recorded), messageOf(error)];
  }
}

/** Reads the skill that `against` names, for a replay. */
export async function editedSkill(store: Store, against?: string): Promise<{ model: Model; dir: string } | undefined> {
  if (against === undefined) return undefined;
  const dir = findSkill(store.workspace, against);
  return { dir, model: (await readDefinition(dir)).model };
}

/** Runs the machine over a history again, with no judge, module or command asked. */
export async function replay(
  store: Store,
  head: Head,
  edited?: { model: Model; dir: string },
  pages: AsyncIterable<RunEvent[]> = pagesOf(store, head),
): Promise<ReplayReport> {
  async function againstAfter(seq: number, history?: Checkpoint["history"]): Promise<Against> {
    const { model } = await definitionAt(store, head, seq);
    // An edited folder is held only against what the run has done since its last migration.
    const later = await store.events(head, { after: seq, types: ["RUN_MIGRATED"], limit: 1 });
    const transitions = model.states.flatMap((state) => state.transitions);
    const bases = new Set(transitions.flatMap((transition) => [...basesOf(transition).values()]));
    const edit = later.length === 0 && edited && { ...edited, timers: new EditedTimers(edited.model, model) };
    return { store, run: head, model, original: model, bases, history, ...edit };
  }
  const differs = (
    { seq, state }: Pick<RunEvent, "seq" | "state">,
    [recorded, replayed]: [string, string],
    signal?: string,
  ): ReplayReport => ({ matches: false, events: head.seq, difference: { seq, state, signal, recorded, replayed } });

  let seq = 0;
  let misplaced: RunEvent | undefined;
  async function* untilGap(): AsyncGenerator<RunEvent[]> {
    for await (const page of pages) {
      misplaced = page.find((event) => event.seq !== ++seq);
      if (misplaced) return;
      yield page;
    }
  }

  let checkpoint = NOT_STARTED;
  let against = await againstAfter(0);
  for await (const turn of turnsIn(untilGap())) {
    if (misplaced) break;
    const after = turn.reduce(applyEvent, checkpoint);
    const isMigration = turn[0].type === "RUN_MIGRATED";
    if (isMigration) against = await againstAfter(turn[0].seq, after.history);
    if (isMigration) against.timers?.follow(turn);
    const difference = isMigration ? undefined : await differenceIn(against, turn, checkpoint, after);
    if (difference) return differs(turn[0], difference, signalOf(turn, checkpoint)?.type);
    checkpoint = after;
  }
  if (misplaced) return differs(misplaced, [`has no event ${seq}`, "needs every event"]);
  if (seq === head.seq && canonicalJson(checkpoint) === canonicalJson(head.checkpoint))
    return { matches: true, events: seq };
  const { state } = checkpoint;
  const stored = `has a checkpoint in ${head.checkpoint.state} at seq ${head.seq}`;
  return differs({ seq, state }, [stored, `folds to another, in ${state} at seq ${seq}`]);
}
