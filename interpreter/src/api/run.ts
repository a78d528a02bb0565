import type { EventQuery } from "@rsa/schemas";
import type { RunEvent } from "../history/events.ts";
import type { FailedCommand } from "../history/failed-command.ts";
import type { MigrateOptions } from "../operations/migrate/migrate.ts";
import type { ReplayReport } from "../operations/replay/report.ts";
import type { SignalOutcome } from "../operations/send/outcome.ts";
import type { GateAnswer, Verdict } from "../operations/send/person.ts";
import type { EmitOptions } from "../operations/send/send.ts";
import type { WatchOptions } from "../operations/watch.ts";
import type { Question } from "../views/question.ts";
import type { ParentView, View } from "../views/view.ts";
import type { Rendered } from "../work/deliverables.ts";
import type { Attachments } from "../workspace/evidence/attach.ts";
import type { EvidenceReceipt, EvidenceReference } from "../workspace/evidence/reference.ts";
import type { EvidenceSource, ReadEvidence } from "../workspace/evidence/registry.ts";
import type { SkillRef, SkillTypes, Untyped } from "./skill-ref.ts";

type ViewOf<Types extends SkillTypes> = View<Types["context"], Types["state"], Types["event"]["type"]>;

/** A view for which `schemas` was asked. */
type ViewWithSignals<Types extends SkillTypes> = ViewOf<Types> & Required<Pick<ViewOf<Types>, "signals">>;
type ReplyWithSignals<Types extends SkillTypes> = Reply<Types> & { view: ViewWithSignals<Types> };

export interface Reply<Types extends SkillTypes = Untyped> {
  /** Set if a command that this request ran has failed. */
  failed_command?: FailedCommand;
  /** What became of the signal. After `fell_back` the run has moved, but not past the gate that the signal aimed at. */
  outcome: SignalOutcome;
  transitioned: boolean;
  previous_state: Types["state"];
  refusal_reason?: string;
  /** Set if a gate was not passed, and the run moved to its fallback, its escalation target, or past a file gate. */
  fallback_reason?: string;
  /** The context keys that this request changed, or brought into the view's scope. */
  changed: string[];
  /** The references for the `evidence` that was given, by pointer. */
  evidence?: Record<string, EvidenceReference>;
  /** Set if this is an earlier result, which the idempotency key brought back. */
  replayed?: true;
  /** The signals of the timers that were due, and fired in this request. */
  timers_fired?: string[];
  view: ViewOf<Types>;
  /** In a finished child of a call: its parent's view after that. */
  parent?: ParentView;
}

export interface Attributed {
  /** Who acts, such as a user's id. The events record it, and a transition's `sender` goes by it. */
  actor?: string;
}

export interface Cancellable {
  /**
   * Before the signal is stored, an abort rejects the call with the code `cancelled`, and the run stays as it was.
   * Afterwards it stops a running action, which the run then still owes, and the call resolves with its reply.
   */
  signal?: AbortSignal;
}

export interface SendOptions extends EmitOptions, Cancellable, Attributed {
  /** The reply's view has `signals`. */
  schemas?: boolean;
  /** With `false`, the call resolves once the signal is stored, and an action that it leads to runs in the background. */
  wait?: boolean;
}

type EmitWith = SendOptions & { evidence?: Attachments };
type RespondWith = SendOptions & { fromPerson?: boolean; questionId?: number };

/** A handle on one stored run. It holds no state of the run, so any number of handles and processes may drive it. */
export interface Run<Types extends SkillTypes = Untyped> {
  readonly skill: string;
  readonly id: string;
  /**
   * `counted` is for an agent's own fetches: a strict skill counts them, and an action whose process died runs again.
   * Without it, reading changes nothing. With `schemas`, the view has `signals`.
   */
  view(options: { counted?: boolean; schemas: true }): Promise<ViewWithSignals<Types>>;
  view(options?: { counted?: boolean; schemas?: boolean }): Promise<ViewOf<Types>>;
  /** Resolves when the run is at rest. A refusal is a reply, not an error. */
  emit(event: Types["event"], options: EmitWith & { schemas: true }): Promise<ReplyWithSignals<Types>>;
  emit(event: Types["event"], options?: EmitWith): Promise<Reply<Types>>;
  /** Stores a file's text as it is now. The reference can stand for it where the skill's `evidence` allows. */
  importEvidence(source: EvidenceSource): Promise<EvidenceReference>;
  readEvidence(reference: EvidenceReference | EvidenceReceipt): Promise<ReadEvidence>;
  /** Runs an action again whose process died or that was paused, and lets a paused fork go on. */
  resume(options?: Cancellable): Promise<ViewOf<Types>>;
  /** What the run is waiting to hear from a person, if anything. */
  question(): Promise<Question | undefined>;
  /** Answers a human gate. Set `fromPerson` only where your own code took the answer from a person: it opens `require_person` gates. */
  respond(answer: GateAnswer, options: RespondWith & { schemas: true }): Promise<ReplyWithSignals<Types>>;
  respond(answer: GateAnswer, options?: RespondWith): Promise<Reply<Types>>;
  /** Gives a person's verdict on an undecided judgment, a held run or an effect. */
  decide(verdict: Verdict, options?: Cancellable & Attributed & { questionId?: number }): Promise<Reply<Types>>;
  events(query?: EventQuery): Promise<RunEvent[]>;
  /** The history, and then each event as any process commits it, until the run is finished, archived or purged. */
  watch(options?: WatchOptions): AsyncIterableIterator<RunEvent>;
  /** Checks the history against the run's own definition, or against the skill folder `against`. */
  replay(options?: { against?: string }): Promise<ReplayReport>;
  fork(at: number, options?: { job?: string }): Promise<Run<Types>>;
  /** Moves the resting run to an edited skill, and gives it with that skill's types. */
  migrate<Edited extends SkillTypes = Untyped>(
    skill: SkillRef<Edited>,
    options?: MigrateOptions<NoInfer<Edited>["state"]>,
  ): Promise<Run<Edited>>;
  render(): Promise<Rendered>;
  /** Makes it the active run, and the top-level deliverables its own. */
  activate(): Promise<void>;
  /** A running action is aborted first, and waited for until its timeout, so that the history says how it ended. */
  archive(): Promise<void>;
}
