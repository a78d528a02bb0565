import { RsaError } from "@rsa/schemas";
import { failureNotices } from "../history/failed-command.ts";
import type { RunFilter, RunSummary } from "../operations/find.ts";
import { findRuns, summaryOf } from "../operations/find.ts";
import type { PurgeOptions } from "../operations/purge/purge.ts";
import { purge } from "../operations/purge/purge.ts";
import { UNFINISHED } from "../operations/send/send.ts";
import { checkSkillFolder } from "../operations/skill-folder.ts";
import type { TickOptions, TickResult } from "../operations/tick.ts";
import { tick } from "../operations/tick.ts";
import { idTaken, startRun } from "../step/start.ts";
import type { Listener } from "../store/feed.ts";
import { type InterpreterOptions, Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { isOver } from "../views/status.ts";
import { doOwedWork } from "../work/worker.ts";
import { findSkill, isPath } from "../workspace/locate.ts";
import { checkPayload, flattenInput } from "../workspace/payload.ts";
import { checkRunId, newRunId } from "../workspace/run-names.ts";
import type { Driver } from "./driver.ts";
import { type Run, RunHandle } from "./run.ts";
import { type CompiledSkill, idOf, loadSkill, type SkillRef, type SkillTypes, type Untyped } from "./skill-ref.ts";

export type { CompiledSkill, SkillRef };

export interface StartOptions<Types extends SkillTypes = Untyped> {
  /** Overlays the skill's default context. */
  input?: Types["input"];
  /** Names the run. An unnamed run becomes the skill's active one. */
  job?: string;
  /** An undecided judgment waits for a person's verdict, and does not move to its fallback target. */
  askPerson?: boolean;
  /** Where a compiled skill's guard modules are. */
  skillDir?: string;
}

export type { RunSummary };

export interface Interpreter {
  readonly workspace: string;
  /** Starts a run, and resolves when it is at rest. */
  start<Types extends SkillTypes = Untyped>(
    skill: SkillRef<Types>,
    options?: StartOptions<NoInfer<Types>>,
  ): Promise<Run<Types>>;
  /** The run named `job`, or the active one. With `orStart`, it is started if there is none, once however many ask. */
  open<Types extends SkillTypes = Untyped>(
    skill: SkillRef<Types>,
    options?: { job?: string; orStart?: StartOptions<NoInfer<Types>> },
  ): Promise<Run<Types>>;
  /** Archives the run named `job`, or the active one, and gives its id. With no active run there is nothing to do. */
  reset(skill: SkillRef<SkillTypes>, options?: { job?: string }): Promise<string | undefined>;
  /** Oldest first. Without `skill`, the runs of every skill. */
  runs<Types extends SkillTypes = Untyped>(
    skill?: SkillRef<Types>,
    filter?: RunFilter<NoInfer<Types>["state"]>,
  ): Promise<RunSummary[]>;
  /** Deletes one run, or those that finished before a time, for good. Gives their ids. */
  purge(skill: SkillRef<SkillTypes>, options: PurgeOptions): Promise<string[]>;
  /** Does what is due: timers, actions whose process died, and children's outcomes. Any number may run at once. */
  tick(options?: TickOptions<SkillRef<SkillTypes>>): Promise<TickResult[]>;
  /** Calls `listener` with each event that this interpreter commits, once it is stored. Gives the way to stop. */
  subscribe(listener: Listener): () => void;
  close(): Promise<void>;
}

/** Nothing is opened until a run is asked for. */
export function createInterpreter(options: InterpreterOptions = {}): Interpreter {
  return interpreterOn(new Store(options));
}

/** The front ends give a `driver`, for the runs that this starts. */
export function interpreterOn(store: Store, driver?: Driver): Interpreter {
  const ticks = new Set<Promise<unknown>>();
  let closing = new AbortController();

  async function begin(
    skill: SkillRef<SkillTypes>,
    start: StartOptions<SkillTypes>,
    unnamed: true | "if-none",
  ): Promise<RunHandle | undefined> {
    const { job, askPerson } = start;
    const key = { skill: idOf(skill), runId: job === undefined ? newRunId() : checkRunId(job) };
    const given = checkPayload(start.input);
    const { definition, skillDir } = await loadSkill(store.workspace, skill, start.skillDir);
    const input = definition.model.closedContext ? given : flattenInput(given);
    const replaced = typeof skill === "string" && job === undefined ? await store.findHead(key.skill) : undefined;
    const clashes = replaced && !isOver(replaced) ? checkSkillFolder(store, replaced, skill as string) : [];
    const request = await traced("start", key, async () => {
      const started = await startRun(
        store,
        { ...key, definition, tree: driver?.treeOfNewRun(), activate: job === undefined && unnamed },
        { input, skillDir, askPerson },
      );
      if (!started) return undefined;
      driver?.adopt(started.head);
      started.cancelled = driver?.cancelled;
      started.warnings.push(...clashes.map((clash) => `${clash} It is no longer the active run.`));
      await started.afterCommit(UNFINISHED, () => doOwedWork(started, "wait"));
      return started;
    });
    if (!request) return undefined;
    return new RunHandle(
      store,
      key,
      [...failureNotices(definition.model, request.events), ...request.warnings],
      driver,
    );
  }

  const typed = <Types extends SkillTypes>(run: RunHandle): Run<Types> => run as Run as unknown as Run<Types>;

  return {
    workspace: store.workspace,
    async start(skill, start = {}) {
      const run = await begin(skill, start, true);
      if (!run) throw idTaken(idOf(skill), start.job as string);
      return typed(run);
    },
    async open(skill, { job, orStart } = {}) {
      const key = { skill: idOf(skill), runId: job };
      const found = await store.findHead(key.skill, job);
      if (found)
        return typed(
          new RunHandle(store, found, typeof skill === "string" ? checkSkillFolder(store, found, skill) : []),
        );
      if (orStart)
        return typed(
          (await begin(skill, { ...orStart, job }, "if-none")) ?? new RunHandle(store, await store.head(key)),
        );
      // A mistyped skill deserves a better answer than that it has no run.
      if (typeof skill === "string" && (await this.runs(skill, { limit: 1 })).length === 0)
        findSkill(store.workspace, skill);
      return typed(new RunHandle(store, await store.head(key)));
    },
    async reset(skill, { job } = {}) {
      const run = await this.open(skill, { job }).catch((error: unknown) => {
        if (job !== undefined || !(error instanceof RsaError) || error.code !== "no-run") throw error;
      });
      await run?.archive();
      return run?.id;
    },
    async runs(skill, filter) {
      return (await findRuns(store, skill === undefined ? skill : idOf(skill), filter)).map(summaryOf);
    },
    async purge(skill, options) {
      if (typeof skill === "string" && isPath(skill)) {
        for (const runId of await purge(store, idOf(skill), { ...options, dryRun: true })) {
          const head = await store.findHead(idOf(skill), runId);
          if (head) checkSkillFolder(store, head, skill);
        }
      }
      return purge(store, idOf(skill), options);
    },
    subscribe: (listener) => store.feed.subscribe(listener),
    async tick({ skills, signal, ...options } = {}) {
      const ended = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;
      const work = (async () => {
        for (const skill of skills ?? [])
          if (typeof skill === "string" && (await this.runs(skill, { limit: 1 })).length === 0)
            findSkill(store.workspace, skill);
        const compiled = skills?.filter((skill) => typeof skill !== "string").map(idOf) ?? [];
        return tick(store, { ...options, skills: skills?.map(idOf), signal: ended }, compiled);
      })();
      ticks.add(work);
      return work.finally(() => ticks.delete(work));
    },
    async close() {
      closing.abort();
      closing = new AbortController();
      await Promise.allSettled(ticks);
      await store.close();
    },
  };
}
