import { resolve } from "node:path";
import type { EventQuery, LedgerEvent, RunKey } from "@rsa/schemas";
import { owedCall } from "../history/checkpoint.ts";
import { isSourceOf, readDefinition } from "../history/definition.ts";
import { isAtEnd } from "../history/due.ts";
import { type FailedCommand, failedCommandIn, failureNotices } from "../history/failed-command.ts";
import type { Head } from "../history/head.ts";
import { checkWritable } from "../history/journal.ts";
import { archive, releaseIfUnwanted } from "../operations/archive.ts";
import { countFetch } from "../operations/count-fetch.ts";
import { fork } from "../operations/fork.ts";
import type { MigrateOptions } from "../operations/migrate/migrate.ts";
import { migrate } from "../operations/migrate/migrate.ts";
import type { ReplayReport } from "../operations/replay/replay.ts";
import { replay } from "../operations/replay/replay.ts";
import type { GateAnswer, Verdict } from "../operations/send/person.ts";
import { composeAnswer, decide } from "../operations/send/person.ts";
import { type Compose, type EmitOptions, type Outcome, send } from "../operations/send/send.ts";
import type { WatchOptions } from "../operations/watch.ts";
import { watch } from "../operations/watch.ts";
import { registryOf, withContents } from "../step/evidence.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { treeOf, treeShown } from "../store/tree.ts";
import type { Question } from "../views/question.ts";
import { questionOf } from "../views/question.ts";
import { signalSchemas } from "../views/schemas.ts";
import { keysRevealed, type ParentView, type View, viewOf } from "../views/view.ts";
import { childrenOf, timersFiredIn } from "../views/waits.ts";
import { unpause } from "../work/action.ts";
import type { Rendered } from "../work/deliverables.ts";
import { renderActive, renderFromHistory } from "../work/deliverables.ts";
import { recover } from "../work/worker.ts";
import type { Attachments } from "../workspace/evidence/attach.ts";
import { attach } from "../workspace/evidence/attach.ts";
import {
  badEvidence,
  claimsReference,
  type EvidenceReceipt,
  type EvidenceReference,
} from "../workspace/evidence/reference.ts";
import type { EvidenceSource, ReadEvidence } from "../workspace/evidence/registry.ts";
import { findSkill } from "../workspace/locate.ts";
import { checkPayload } from "../workspace/payload.ts";
import { checkRunId } from "../workspace/run-names.ts";
import type { Driver } from "./driver.ts";
import { loadSkill, type SkillRef, type SkillTypes, type Untyped } from "./skill-ref.ts";

type ViewOf<Types extends SkillTypes> = View<Types["context"], Types["state"]>;

export interface Reply<Types extends SkillTypes = Untyped> {
  /** Set if a command that this request ran has failed. */
  failed_command?: FailedCommand;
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

/** A handle on one stored run. It holds no state of the run, so any number of handles and processes may drive it. */
export interface Run<Types extends SkillTypes = Untyped> {
  readonly skill: string;
  readonly id: string;
  /**
   * `counted` is for an agent's own fetches: a strict skill counts them, and an action whose process died runs again.
   * Without it, reading changes nothing. With `schemas`, the view has `signals`.
   */
  view(options?: { counted?: boolean; schemas?: boolean }): Promise<ViewOf<Types>>;
  /** Resolves when the run is at rest. A refusal is a reply, not an error. */
  emit(event: Types["event"], options?: EmitOptions & { evidence?: Attachments }): Promise<Reply<Types>>;
  /** Stores a file's text as it is now. The reference can stand for it where the skill's `evidence` allows. */
  importEvidence(source: EvidenceSource): Promise<EvidenceReference>;
  readEvidence(reference: EvidenceReference | EvidenceReceipt): Promise<ReadEvidence>;
  /** Runs a runtime action whose process died, or that was paused, again. */
  resume(): Promise<ViewOf<Types>>;
  /** What the run is waiting to hear from a person, if anything. */
  question(): Promise<Question | undefined>;
  /** Answers a human gate. Set `fromPerson` only where your own code took the answer from a person: it opens `require_person` gates. */
  respond(
    answer: GateAnswer,
    options?: EmitOptions & { fromPerson?: boolean; questionId?: number },
  ): Promise<Reply<Types>>;
  /** Gives a person's verdict on an undecided judgment, a held run or an effect. */
  decide(verdict: Verdict, options?: { questionId?: number }): Promise<Reply<Types>>;
  events(query?: EventQuery): Promise<LedgerEvent[]>;
  /** The history, and then each event as any process commits it, until the run is finished, archived or purged. */
  watch(options?: WatchOptions): AsyncIterableIterator<LedgerEvent>;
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
  archive(): Promise<void>;
}

const EDITED =
  "The skill has changed since this run began. The run keeps the definition that it began with; a new run takes the changes.";

export class RunHandle implements Run {
  readonly skill: string;
  readonly id: string;
  readonly #store: Store;
  readonly #key: RunKey;
  readonly #driver: Driver | undefined;
  /** What the request that made this handle has to say. It is said once. */
  #unsaid: string[];
  /** Finding out reads every file of the skill, so signals reuse the last finding. */
  #isEdited: boolean | undefined;

  constructor(store: Store, { skill, runId }: RunKey, warnings: string[] = [], driver?: Driver) {
    this.#driver = driver;
    this.skill = skill;
    this.id = runId;
    this.#store = store;
    this.#key = { skill, runId };
    this.#unsaid = warnings;
  }

  /** For the commands that go past the library's `Run`. */
  static async stored(run: Run): Promise<{ store: Store; head: Head }> {
    return { store: (run as RunHandle).#store, head: await (run as RunHandle).#head() };
  }

  async view({ counted = false, schemas = false } = {}): Promise<View> {
    const request = await this.#request();
    if (counted && !request.head.archived) await recover(request, "leave");
    if (counted) await countFetch(request);
    await this.#healMirror(request);
    this.#isEdited = undefined;
    const view = await this.#viewOf(request.head, request);
    if (!schemas) return view;
    return { ...view, signals: signalSchemas(request.head.model, view.state, view.contracts) };
  }

  async emit({ type, payload }: Untyped["event"], options: Parameters<Run["emit"]>[1] = {}): Promise<Reply> {
    const signal = { type, payload: checkPayload(payload) };
    if (options.evidence === undefined) return await this.#send(() => ({ signal }), options);
    const head = await this.#head();
    const key = options.idempotencyKey;
    const first = key ? await (await this.#store.ledger()).eventByKey(head, key) : undefined;
    const into = { model: head.model, import: (source: EvidenceSource) => this.importEvidence(source) };
    const { payload: whole, evidence } = await attach(into, signal, options.evidence, first?.payload);
    return { ...(await this.#send(() => ({ signal: { type, payload: checkPayload(whole) } }), options)), evidence };
  }

  async importEvidence(source: EvidenceSource): Promise<EvidenceReference> {
    const head = await this.#head();
    checkWritable(head);
    if (!head.model.evidence) throw badEvidence("This run takes no evidence references. Send the value itself.");
    return (await registryOf(this.#store, head)).import(treeOf(this.#store, head), source);
  }

  async readEvidence(given: EvidenceReference | EvidenceReceipt): Promise<ReadEvidence> {
    return (await registryOf(this.#store, this.#key)).read(claimsReference(given) ? given : { $evidence: given });
  }

  async resume(): Promise<View> {
    const request = await this.#request();
    checkWritable(request.head);
    await unpause(request);
    await traced("resume", this.#key, () => recover(request, "wait"));
    request.warnings.unshift(...failureNotices(request.head.model, request.events));
    return this.#viewOf(request.head, request);
  }

  async question(): Promise<Question | undefined> {
    return questionOf(await withContents(this.#store, await this.#head()));
  }

  async respond(answer: GateAnswer, options: Parameters<Run["respond"]>[1] = {}): Promise<Reply> {
    return this.#send(composeAnswer(answer, options.fromPerson === true, options.questionId), options);
  }

  async decide(verdict: Verdict, options: { questionId?: number } = {}): Promise<Reply> {
    return this.#answer("decide", (request) => decide(request, verdict, options.questionId));
  }

  async events(query?: EventQuery): Promise<LedgerEvent[]> {
    await this.#healMirror(await this.#request());
    return this.#store.events(this.#key, query);
  }

  async *watch(options?: WatchOptions): AsyncIterableIterator<LedgerEvent> {
    yield* watch(this.#store, this.#key, options);
  }

  async replay({ against }: { against?: string } = {}): Promise<ReplayReport> {
    const head = await this.#head();
    const dir = against === undefined ? undefined : findSkill(this.#store.workspace, against);
    const edited = dir === undefined ? undefined : { dir, model: (await readDefinition(dir)).model };
    return replay(this.#store, head, edited);
  }

  async fork(at: number, { job }: { job?: string } = {}): Promise<Run> {
    const { head, warnings } = await fork(
      this.#store,
      await this.#head(),
      at,
      job === undefined ? job : checkRunId(job),
    );
    this.#driver?.adopt(head);
    return new RunHandle(this.#store, head, warnings, this.#driver);
  }

  async migrate<Edited extends SkillTypes>(
    skill: SkillRef<Edited>,
    options: MigrateOptions = {},
  ): Promise<Run<Edited>> {
    const edited = await loadSkill(this.#store.workspace, skill, options.skillDir);
    const request = await this.#request();
    await traced("migrate", this.#key, () => migrate(request, edited, options));
    this.#isEdited = undefined;
    return new RunHandle(this.#store, this.#key, request.warnings, this.#driver) as Run as unknown as Run<Edited>;
  }

  async render(): Promise<Rendered> {
    return renderFromHistory(this.#store, await this.#head());
  }

  async activate(): Promise<void> {
    await (await this.#store.ledger()).activate(await this.#head());
    const request = await this.#request();
    const { head } = request;
    if (head.checkpoint.caller) await releaseIfUnwanted(request);
    this.#driver?.adopt(head);
    if (head.model.projections.length === 0) return;
    const { failures, notices } = await renderActive(this.#store, head);
    this.#unsaid.push(...notices.map(({ message }) => message));
    for (const { output, error } of failures) this.#unsaid.push(`${output} may still be another run's: ${error}`);
  }

  async archive(): Promise<void> {
    await archive(await this.#request());
  }

  #head(): Promise<Head> {
    return this.#store.head(this.#key);
  }

  async #request(): Promise<Request> {
    return new Request(this.#store, await this.#head(), this.#driver?.cancelled);
  }

  #send(compose: Compose, options: EmitOptions): Promise<Reply> {
    return this.#answer("emit", (request) => send(request, compose, options));
  }

  #answer(operation: "emit" | "decide", work: (request: Request) => Promise<Outcome>): Promise<Reply> {
    const reply = async (): Promise<Reply> => {
      const request = await this.#request();
      return await this.#replyOf(await work(request), request);
    };
    return traced(operation, this.#key, reply, ({ transitioned, previous_state }) => ({
      "rsa.state": previous_state,
      "rsa.outcome": transitioned ? "moved" : "stayed",
    }));
  }

  async #healMirror({ head, warnings }: Request): Promise<void> {
    const warning = await this.#store.mirror?.extend(head, head.bytes, "");
    if (warning !== undefined) warnings.push(warning);
  }

  async #viewOf(head: Head, { warnings, events }: Request): Promise<View> {
    const { skillDir } = head.checkpoint;
    this.#isEdited ??= skillDir !== undefined && !isSourceOf(head.definition, resolve(this.#store.workspace, skillDir));
    const fired = timersFiredIn(events).map(({ signal, due }) => `A timer was due at ${due}, and has sent ${signal}.`);
    const notices = [...this.#unsaid.splice(0), ...fired, ...warnings, ...(this.#isEdited ? [EDITED] : [])];
    const view = await viewOf(head, notices, head.model.evidence ? await withContents(this.#store, head) : head);
    Object.assign(view, treeShown(this.#store, head));
    const call = owedCall(head.checkpoint);
    if (call) view.children = await childrenOf(this.#store, head, call);
    return this.#driver?.present(view, head) ?? view;
  }

  /** The view of the parent of a finished child, with those above it that have finished their own callers' wait. */
  async #parentView(child: Head, known: Request | undefined): Promise<{ parent?: ParentView }> {
    const { caller } = child.checkpoint;
    if (!caller || !isAtEnd(child)) return {};
    const head = known?.head ?? (await this.#store.findHead(caller.skill, caller.runId));
    if (!head) return {};
    const request = known ?? new Request(this.#store, head);
    request.warnings.unshift(...failureNotices(head.model, request.events));
    const view = await new RunHandle(this.#store, head, [], this.#driver).#viewOf(head, request);
    return { parent: { ...view, ...(await this.#parentView(head, request.parent)) } };
  }

  async #replyOf(
    { head, events, transitioned, previousState, refusalReason, fallbackReason, changed, replayed }: Outcome,
    request: Request,
  ): Promise<Reply> {
    const view = await this.#viewOf(head, request);
    const failed = failedCommandIn(head.model, events);
    const fired = timersFiredIn(request.events).map(({ signal }) => signal);
    // A skill's prompt may show the output itself.
    const output = failed?.output && view.prompt.includes(failed.output) ? undefined : failed?.output;
    return {
      ...(failed && { failed_command: { ...failed, output } }),
      transitioned,
      previous_state: previousState,
      ...(refusalReason === undefined ? {} : { refusal_reason: refusalReason }),
      ...(fallbackReason === undefined ? {} : { fallback_reason: fallbackReason }),
      changed: [...new Set([...changed, ...keysRevealed(head.model, previousState, view)])],
      ...(replayed && { replayed }),
      ...(fired.length > 0 && { timers_fired: fired }),
      view,
      ...(head.checkpoint.caller && (await this.#parentView(head, request.parent))),
    };
  }
}
