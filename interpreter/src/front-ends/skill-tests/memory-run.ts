import { createPortableCascade } from "@rsa/adapters/portable-cascade";
import type { ActorAnswer, ActorRequest, CallResult, TraceEntry } from "@rsa/compiler/machine";
import { BYPASS, chartOf, engineOf, gateOf, openingPosition, PREEMPT } from "@rsa/compiler/machine";
import type { Call, JsonObject, JudgmentRequest, Model, Ruling, RunKey } from "@rsa/schemas";
import { messageOf, RsaError } from "@rsa/schemas";
import { owedCall, positionOf } from "../../history/checkpoint.ts";
import type { Supervised } from "../../history/events.ts";
import { callOf, emptyHead, type Head } from "../../history/head.ts";
import { Journal } from "../../history/journal.ts";
import { computeAction } from "../../performers/runtime-action.ts";
import { advance } from "../../step/advance.ts";
import type { Cause } from "../../step/causes.ts";
import { recordActionStart, recordLoopPause, recordResumption } from "../../step/causes.ts";
import type { AnswerGate } from "../../step/settle.ts";

// A run that no ledger holds, as the simulator and `rsa test` play it. It moves by the same `advance` as a stored run,
// on a clock of its own, and starts no children.

/** Far more turns than a test means. It ends a loop of timers or actions in well under a second. */
const MOST_TURNS_IN_A_STEP = 2000;

const down = async (): Promise<{ declined: string }> => ({ declined: "it is down (simulated)" });
const allDown = createPortableCascade({ adapters: { jev: down, model: down, claude: down, codex: down } }, {});

/** The real cascade with every model away. Script still answers, since it only evaluates an expression. */
export const outage = (request: JudgmentRequest): Promise<Ruling> => allDown({ ...request, diff: { files: [] } });

/** Records what begins a turn, and returns it. `"action"` stands for the outcome of the action that is owed. */
export type Opening = (journal: Journal) => Cause | "action";

/** Answers in an actor's place, or returns undefined to stop there. */
export type StandIn = (request: ActorRequest) => Promise<ActorAnswer | undefined>;

/** A turn that has been worked out, and not yet kept. */
export interface PlayedTurn {
  journal: Journal;
  trace: TraceEntry[];
  unanswered?: ActorRequest;
}

/** A call that the run waits at. */
export interface WaitingCall {
  call: Call;
  /** The inputs of the children that get to run. */
  inputs: JsonObject[];
  /** Why the call then fails, if the skill itself settles that. */
  error?: string;
}

export class MemoryRun {
  head: Head;
  now: number;
  /** How many turns the run has taken by itself. Whoever plays it sets this back at each step. */
  turns = 0;
  /** The inputs of the call that was last started. */
  #inputs: JsonObject[] = [];
  #lastEvent: string | undefined;

  constructor(key: RunKey, model: Model, now: number) {
    this.head = emptyHead(key, { model });
    this.now = now;
  }

  /** Works out a turn. `standIn` is asked for each answer that the skill does not settle by itself. */
  async play(opening: Opening, standIn: StandIn): Promise<PlayedTurn> {
    const journal = new Journal(this.head, null, () => this.now);
    let cause = opening(journal);
    if (cause === "action") {
      const { model, checkpoint } = this.head;
      const request = engineOf(model).restore(positionOf(checkpoint)).waitingFor;
      if (request?.actor !== "runtimeAction") throw new Error(`${checkpoint.state} has no action.`);
      const answer = (await computeAction(request.input.task, request.input.context)) ?? (await standIn(request));
      if (!answer) return { journal, trace: [], unanswered: request };
      cause = { kind: "action", answer };
    }
    const answer: AnswerGate = async (request) => gateOf(request.actor).compute?.(request.input) ?? standIn(request);
    return { journal, ...(await advance(journal, cause, { answer })) };
  }

  keep({ head, events }: Journal): void {
    if (++this.turns > MOST_TURNS_IN_A_STEP) {
      const where = `it is still going round ${head.checkpoint.state} after ${MOST_TURNS_IN_A_STEP} turns`;
      throw new RsaError(
        "bad-skill",
        `The run does not come to rest: ${where}. If timers drive it, let less time pass.`,
      );
    }
    if (events.some(({ type }) => type === "CALL_STARTED"))
      this.#inputs = events.flatMap(({ type, payload }) => (type === "CALL_INPUT" ? [payload.input] : []));
    this.#lastEvent = events.at(-1)?.id;
    const owed = head.checkpoint.owed.filter(({ kind }) => kind !== "child" && kind !== "stop");
    this.head = { ...head, checkpoint: { ...head.checkpoint, owed } };
  }

  /** Starts the attempt that the run has waited for. As in a stored run, that opens no turn of its own. */
  startAttempt(): Journal {
    const journal = new Journal(this.head, this.#lastEvent, () => this.now);
    recordActionStart(journal);
    return journal;
  }

  /** Pauses an endless row of actions, as part of the request that began it. */
  loopPause(): Journal {
    const journal = new Journal(this.head, this.#lastEvent, () => this.now);
    recordLoopPause(journal);
    return journal;
  }

  /** Starts a paused action or call again. */
  resumption(): Journal {
    const journal = new Journal(this.head, null, () => this.now);
    recordResumption(journal, this.head.checkpoint.context);
    return journal;
  }

  /** Whether a signal can move the run before its action has ended. */
  get isCancellable(): boolean {
    const { model, checkpoint } = this.head;
    return chartOf(model).state(checkpoint.state).action?.cancelOn !== undefined;
  }

  waitingCall(): WaitingCall {
    const call = callOf(this.head);
    const child = chartOf(this.head.model).childOf(call);
    for (const [index, input] of this.#inputs.entries()) {
      try {
        openingPosition(child, input);
      } catch (error) {
        const inputs = index < call.concurrency ? [] : this.#inputs.slice(0, index);
        return { call, inputs, error: `${child.name} did not start for item ${index + 1}. ${messageOf(error)}` };
      }
    }
    return { call, inputs: this.#inputs, error: owedCall(this.head.checkpoint)?.failure };
  }
}

/** `ended` is what became of the children, if any ran. */
export function callEnd({ error }: WaitingCall, ended: CallResult = { outcome: "success", children: [] }): Opening {
  return () => ({ kind: "call", result: error === undefined ? ended : { error, ...ended, outcome: "failure" } });
}

/** Takes one of the runtime's own two edges. */
export const interruption =
  (kind: "bypass" | "preempt"): Opening =>
  (journal) => {
    const { checkpoint } = journal.head;
    if (kind === "bypass") journal.add("BYPASS_DETECTED", { state: checkpoint.state, reason: "Simulated." });
    // A preemption is recorded with the sensors' reason, and here there are none.
    else journal.head.checkpoint = { ...checkpoint, supervised: { reason: "This is simulated." } as Supervised };
    return { kind: "signal", signal: { type: kind === "bypass" ? BYPASS : PREEMPT } };
  };
