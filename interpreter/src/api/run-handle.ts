import type { Notice, RunRef } from "@rsa/schemas";
import { signalsTaken } from "../history/due.ts";
import { failureNotices } from "../history/failed-command.ts";
import type { Head } from "../history/head.ts";
import { checkWritable } from "../history/journal.ts";
import { activate, archive } from "../operations/archive.ts";
import { countFetch } from "../operations/count-fetch.ts";
import { fork } from "../operations/fork.ts";
import { type MigrateOptions, migrate } from "../operations/migrate/migrate.ts";
import { editedSkill, replay } from "../operations/replay/replay.ts";
import { resume } from "../operations/resume.ts";
import type { Outcome } from "../operations/send/outcome.ts";
import { composeAnswer, decide, type GateAnswer, type Verdict } from "../operations/send/person.ts";
import type { Compose } from "../operations/send/send.ts";
import { send } from "../operations/send/send.ts";
import { watch } from "../operations/watch.ts";
import { registryOf, withContents } from "../step/evidence.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { treeOf } from "../store/tree.ts";
import { questionOf } from "../views/question.ts";
import { signalSchemas } from "../views/schemas.ts";
import type { View } from "../views/view.ts";
import { deliver } from "../work/deliver.ts";
import { isRenderingBehind, renderFromHistory } from "../work/deliverables.ts";
import { actInBackground, recover } from "../work/worker.ts";
import { eitherSignal, throwIfCancelled } from "../workspace/cancellation.ts";
import { attach } from "../workspace/evidence/attach.ts";
import { badEvidence, claimsReference, type EvidenceReference } from "../workspace/evidence/reference.ts";
import type { EvidenceSource } from "../workspace/evidence/registry.ts";
import { checkPayload } from "../workspace/payload.ts";
import { checkRunId } from "../workspace/run-names.ts";
import type { Driver } from "./driver.ts";
import { actorNamed, checkOptions } from "./options.ts";
import { Presenter } from "./presenter.ts";
import type { Reply, Run, SendOptions } from "./run.ts";
import { loadSkill, type SkillRef, type SkillTypes, type Untyped } from "./skill-ref.ts";

type Options<Method extends "emit" | "respond" | "decide"> = NonNullable<Parameters<Run[Method]>[1]>;

const EMIT_OPTIONS = ["idempotencyKey", "expectSeq", "signal", "actor", "schemas", "wait"] as const;

const withSignals = (view: View, head: Head): View => ({
  ...view,
  signals: signalSchemas(head.model, view.state, view.contracts, signalsTaken(head)),
});

/** A `Run`. Its methods are properties, so that they work when they are destructured or passed on. */
export class RunHandle implements Run {
  readonly skill: string;
  readonly id: string;
  readonly #store: Store;
  readonly #key: RunRef;
  readonly #driver: Driver;
  readonly #presenter: Presenter;

  /** `notices` are shown with the next view. */
  constructor(store: Store, { skill, runId, token }: Head, driver: Driver, notices: Notice[] = []) {
    this.skill = skill;
    this.id = runId;
    this.#store = store;
    this.#key = { skill, runId, token };
    this.#driver = driver;
    this.#presenter = new Presenter(driver, notices);
  }

  /** For the commands that need more than the library's `Run` offers. */
  static stored(run: Run): Promise<{ store: Store; head: Head }> {
    return (run as RunHandle).#call(async ({ store, head }) => ({ store, head }));
  }

  readonly view = (async (options?: { counted?: boolean; schemas?: boolean }) => {
    checkOptions("view", options, ["counted", "schemas"]);
    return this.#call(async (request) => {
      if (options?.counted && !request.head.archived) await recover(request, "leave");
      else if (isRenderingBehind(request.store, request.head)) await deliver(request);
      if (options?.counted) await countFetch(request);
      await this.#healMirror(request);
      this.#presenter.isEdited = undefined;
      const view = await this.#presenter.view(request, request.head);
      return options?.schemas ? withSignals(view, request.head) : view;
    });
  }) as Run["view"];

  readonly emit = (async (event: Untyped["event"], options: Options<"emit"> = {}): Promise<Reply> => {
    checkOptions("emit", options, [...EMIT_OPTIONS, "evidence"]);
    checkOptions("An event", event, ["type", "payload"]);
    const { evidence: attachments, idempotencyKey: key } = options;
    const signal = { type: event.type, payload: checkPayload(event.payload) };
    return this.#call(async (request) => {
      await this.#attribute(request, options.actor, false);
      if (attachments === undefined) return this.#send(request, () => ({ signal }), options);
      const { head } = request;
      const first = key ? await (await this.#store.ledger()).eventByKey(head, key) : undefined;
      const into = { model: head.model, import: (source: EvidenceSource) => this.#import(head, source) };
      const { payload, evidence } = await attach(into, signal, attachments, first?.payload);
      const whole = { signal: { ...signal, payload: checkPayload(payload) } };
      return { ...(await this.#send(request, () => whole, options)), evidence };
    }, options.signal);
  }) as Run["emit"];

  readonly respond = (async (answer: GateAnswer, options: Options<"respond"> = {}): Promise<Reply> => {
    checkOptions("respond", options, [...EMIT_OPTIONS, "fromPerson", "questionId"]);
    checkOptions("An answer", answer, ["choice", "approved", "feedback", "signal", "payload"]);
    const compose = composeAnswer(answer, options.fromPerson === true, options.questionId);
    return this.#call(async (request) => {
      await this.#attribute(request, options.actor, options.fromPerson === true);
      return this.#send(request, compose, options);
    }, options.signal);
  }) as Run["respond"];

  readonly decide = async (verdict: Verdict, options: Options<"decide"> = {}): Promise<Reply> => {
    checkOptions("decide", options, ["questionId", "signal", "actor"]);
    checkOptions("A verdict", verdict, ["approved", "label", "feedback"]);
    const { questionId, signal } = options;
    return this.#call(async (request) => {
      await this.#attribute(request, options.actor, true);
      return this.#reply("decide", request, () => decide(request, verdict, questionId));
    }, signal);
  };

  readonly resume: Run["resume"] = async (options) => {
    checkOptions("resume", options, ["signal"]);
    return this.#call(async (request) => {
      await traced("resume", this.#key, () => resume(request));
      request.notices.unshift(...failureNotices(request.head.model, request.events));
      return this.#presenter.view(request, request.head);
    }, options?.signal);
  };

  readonly importEvidence: Run["importEvidence"] = (source) => this.#call(({ head }) => this.#import(head, source));

  readonly readEvidence: Run["readEvidence"] = (given) =>
    this.#call(async ({ store, head }) =>
      (await registryOf(store, head)).read(claimsReference(given) ? given : { $evidence: given }),
    );

  readonly question: Run["question"] = () =>
    this.#call(async ({ store, head }) => structuredClone(await questionOf(await withContents(store, head))));

  readonly events: Run["events"] = async (query) => {
    checkOptions("events", query, ["after", "types", "limit"]);
    return this.#call(async (request) => {
      await this.#healMirror(request);
      return this.#store.events(this.#key, query);
    });
  };

  readonly watch: Run["watch"] = (options) => {
    checkOptions("watch", options, ["after", "signal", "intervalMs"]);
    return watch(this.#store, this.#key, options);
  };

  readonly replay: Run["replay"] = async (options) => {
    checkOptions("replay", options, ["against"]);
    return this.#call(async ({ store, head }) => replay(store, head, await editedSkill(store, options?.against)));
  };

  readonly fork: Run["fork"] = async (at, options) => {
    checkOptions("fork", options, ["job"]);
    const name = options?.job === undefined ? undefined : checkRunId(options.job);
    return this.#call(async ({ store, head: source }) => {
      const { head, notices } = await fork(store, source, at, name);
      this.#driver.adopt?.(head);
      return new RunHandle(store, head, this.#driver, notices);
    });
  };

  readonly migrate = async <Edited extends SkillTypes>(
    skill: SkillRef<Edited>,
    options: MigrateOptions = {},
  ): Promise<Run<Edited>> => {
    checkOptions("migrate", options, ["states", "variables", "skillDir"]);
    return this.#call(async (request) => {
      const edited = await loadSkill(this.#store.workspace, skill, options.skillDir);
      await traced("migrate", this.#key, () => migrate(request, edited, options));
      this.#presenter.isEdited = undefined;
      return new RunHandle(this.#store, request.head, this.#driver, request.notices).typed<Edited>();
    });
  };

  readonly render: Run["render"] = () => this.#call(({ store, head }) => renderFromHistory(store, head));

  readonly activate: Run["activate"] = () =>
    this.#call(async (request) => {
      await activate(request);
      this.#driver.adopt?.(request.head);
      this.#presenter.pendingNotices.push(...request.notices);
    });

  readonly archive: Run["archive"] = () => this.#call(archive);

  /** Returns this handle with a generated module's types, which exist only at compile time. */
  typed<Types extends SkillTypes>(): Run<Types> {
    return this as Run as unknown as Run<Types>;
  }

  /** Runs one call on the run as it now stands. */
  #call<Result>(work: (request: Request) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#store.calls.run(async (stopped) => {
      throwIfCancelled(signal);
      const cancelled = eitherSignal(stopped, signal ?? this.#driver.cancelled);
      const request = new Request(this.#store, await this.#store.head(this.#key), cancelled);
      request.actor = this.#driver.actor;
      return work(request);
    });
  }

  async #attribute(request: Request, name: string | undefined, isPerson: boolean): Promise<void> {
    request.actor = actorNamed(name) ?? (isPerson ? await this.#driver.person?.() : this.#driver.actor);
  }

  async #send(request: Request, compose: Compose, options: SendOptions): Promise<Reply> {
    if (options.wait === false) request.actionsLeft = [];
    try {
      return await this.#reply("emit", request, () => send(request, compose, options), options.schemas);
    } finally {
      actInBackground(request);
    }
  }

  #reply(
    operation: "emit" | "decide",
    request: Request,
    work: () => Promise<Outcome>,
    schemas?: boolean,
  ): Promise<Reply> {
    const reply = async (): Promise<Reply> => {
      const outcome = await work();
      const plain = await this.#presenter.reply(request, outcome);
      return schemas ? { ...plain, view: withSignals(plain.view, outcome.head) } : plain;
    };
    return traced(operation, this.#key, reply, ({ transitioned, previous_state }) => ({
      "rsa.state": previous_state,
      "rsa.outcome": transitioned ? "moved" : "stayed",
    }));
  }

  async #import(head: Head, source: EvidenceSource): Promise<EvidenceReference> {
    checkWritable(head);
    if (!head.model.evidence) throw badEvidence("This run takes no evidence references. Send the value itself.");
    return (await registryOf(this.#store, head)).import(treeOf(this.#store, head), source);
  }

  async #healMirror({ head, notices }: Request): Promise<void> {
    const behind = await this.#store.mirror?.extend(head, head.bytes, "");
    if (behind) notices.push(behind);
  }
}
