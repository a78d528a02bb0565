import { checkSettings } from "@rsa/adapters/settings";
import { RsaError } from "@rsa/schemas";
import { failureNotices } from "../history/failed-command.ts";
import { findRuns, type RunFilter, type RunSummary, summaryOf } from "../operations/find.ts";
import { type PurgeOptions, purge } from "../operations/purge/purge.ts";
import { checkSkillFolder } from "../operations/skill-folder.ts";
import { type TickOptions, type TickResult, tick } from "../operations/tick.ts";
import { idTaken, startRun } from "../step/start.ts";
import type { Listener } from "../store/feed.ts";
import type { InterpreterOptions } from "../store/options.ts";
import { Store } from "../store/store.ts";
import { traced } from "../store/telemetry.ts";
import { isOver } from "../views/status.ts";
import { doOwedWork, UNFINISHED } from "../work/worker.ts";
import { eitherSignal } from "../workspace/cancellation.ts";
import { findSkill, isPath } from "../workspace/locate.ts";
import { checkPayload, flattenInput } from "../workspace/payload.ts";
import { checkRunId, newRunId } from "../workspace/run-names.ts";
import type { Driver } from "./driver.ts";
import { LIBRARY } from "./driver.ts";
import { actorNamed, checkOptions } from "./options.ts";
import type { Run } from "./run.ts";
import { RunHandle } from "./run-handle.ts";
import { type CompiledSkill, idOf, loadSkill, type SkillRef, type SkillTypes, type Untyped } from "./skill-ref.ts";

export type { CompiledSkill, SkillRef };

export interface StartOptions<Types extends SkillTypes = Untyped> {
  /** Overlays the skill's default context. */
  input?: Types["input"];
  /** Names the run. An unnamed run becomes the skill's active one. */
  job?: string;
  /** An undecided judgment waits for a person's verdict, and does not move to its fallback target. */
  askPerson?: boolean;
  /** Who starts it, such as a user's id. The first event records it. */
  actor?: string;
  /** The branch or commit that the change is held against. It needs a person's yes if it hides commits of this branch. */
  base?: string;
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
  /** Deletes one run, or those that finished before a time, for good and with their children. Gives their ids. */
  purge(skill: SkillRef<SkillTypes>, options: PurgeOptions): Promise<string[]>;
  /** Does what is due: timers, actions whose process died, and children's outcomes. Any number may run at once. */
  tick(options?: TickOptions<SkillRef<SkillTypes>>): Promise<TickResult[]>;
  /** Calls `listener` with each event that this interpreter commits, once it is stored. Gives the way to stop. */
  subscribe(listener: Listener): () => void;
  /**
   * Takes no more calls, and ends watches. Calls under way get `graceMs`, by default 5,000, to finish. After that their
   * gates and actions are stopped, and a stopped action stays owed. Once this resolves, nothing more is started or stored.
   */
  close(options?: { graceMs?: number }): Promise<void>;
}

const START_OPTIONS: (keyof StartOptions)[] = ["input", "job", "actor", "askPerson", "base", "skillDir"];

/** Nothing is opened until a run is asked for. */
export function createInterpreter(options: InterpreterOptions = {}): Interpreter {
  const known = ["workspace", "ledger", "mirror", "actions", "adapters", "settings", "sensor"] as const;
  checkOptions("createInterpreter", options, [...known]);
  if (options.settings) checkSettings(options.settings, "The settings option");
  return interpreterOn(new Store(options), LIBRARY);
}

export function interpreterOn(store: Store, driver: Driver): Interpreter {
  const { calls, workspace } = store;

  /** Returns undefined if the name is taken, or if `if-none` met an active run. */
  async function begin(
    skill: SkillRef<SkillTypes>,
    { job, askPerson, base, ...start }: StartOptions<SkillTypes>,
    unnamed: true | "if-none",
    stopped: AbortSignal,
  ): Promise<RunHandle | undefined> {
    const key = { skill: idOf(skill), runId: job === undefined ? newRunId() : checkRunId(job) };
    if (base !== undefined && typeof base !== "string")
      throw new RsaError("bad-option", "`base` must be the name of a branch or a commit.");
    const given = checkPayload(start.input);
    const actor = actorNamed(start.actor) ?? driver.actor;
    const { definition, skillDir } = await loadSkill(workspace, skill, start.skillDir);
    const input = definition.model.closedContext ? given : flattenInput(given);
    const replaced = typeof skill === "string" && job === undefined ? await store.findHead(key.skill) : undefined;
    const clashes = replaced && !isOver(replaced) ? checkSkillFolder(store, replaced, skill as string) : [];

    return traced("start", key, async () => {
      const beginning = { ...key, definition, tree: driver.treeOfNewRun?.(), activate: job === undefined && unnamed };
      const cancelled = eitherSignal(stopped, driver.cancelled);
      const request = await startRun(store, beginning, { input, skillDir, askPerson, base, cancelled, actor });
      if (!request) return undefined;
      driver.adopt?.(request.head);
      for (const clash of clashes)
        request.notices.push({ ...clash, message: `${clash.message} It is no longer the active run.` });
      await request.afterCommit(UNFINISHED, () => doOwedWork(request, "wait"));
      const notices = [...failureNotices(definition.model, request.events), ...request.notices];
      return new RunHandle(store, request.head, driver, notices);
    });
  }

  /** Throws for a name that no run and no folder has, so that a slip is not taken for a skill without runs. */
  async function checkKnown(skill: SkillRef<SkillTypes>): Promise<void> {
    if (typeof skill === "string" && (await findRuns(store, idOf(skill), { limit: 1 })).length === 0)
      findSkill(workspace, skill);
  }

  const interpreter: Interpreter = {
    workspace,

    start: (skill, options = {}) =>
      calls.run(async (stopped) => {
        checkOptions("start", options, START_OPTIONS);
        const run = await begin(skill, options, true, stopped);
        if (!run) throw idTaken({ skill: idOf(skill), runId: options.job as string });
        return run.typed();
      }),

    open: (skill, options = {}) =>
      calls.run(async (stopped) => {
        checkOptions("open", options, ["job", "orStart"]);
        const { job, orStart } = options;
        checkOptions("orStart", orStart, START_OPTIONS);
        if (orStart?.job !== undefined && orStart.job !== job)
          throw new RsaError("bad-option", "Give `job` beside `orStart`, and not inside it.");
        const found = await store.findHead(idOf(skill), job);
        const clashes = found && typeof skill === "string" ? checkSkillFolder(store, found, skill) : [];
        if (found) return new RunHandle(store, found, driver, clashes).typed();
        const started = orStart && (await begin(skill, { ...orStart, job }, "if-none", stopped));
        if (!orStart) await checkKnown(skill);
        return (started ?? new RunHandle(store, await store.head({ skill: idOf(skill), runId: job }), driver)).typed();
      }),

    async reset(skill, options) {
      checkOptions("reset", options, ["job"]);
      const run = await interpreter.open(skill, options).catch((error: unknown) => {
        if (options?.job !== undefined || !(error instanceof RsaError) || error.code !== "no-run") throw error;
      });
      await run?.archive();
      return run?.id;
    },

    runs: (skill, filter) =>
      calls.run(async () => {
        checkOptions("runs", filter, ["state", "done", "waiting", "limit", "after"]);
        return (await findRuns(store, skill === undefined ? skill : idOf(skill), filter)).map(summaryOf);
      }),

    purge: (skill, options) =>
      calls.run(async () => {
        checkOptions("purge", options, ["job", "finishedBefore", "dryRun", "onRelative"]);
        if (typeof skill === "string" && isPath(skill)) {
          for (const runId of await purge(store, idOf(skill), { ...options, dryRun: true, onRelative: undefined })) {
            const head = await store.findHead(idOf(skill), runId);
            if (head) checkSkillFolder(store, head, skill);
          }
        }
        return purge(store, idOf(skill), options);
      }),

    subscribe: (listener) => store.feed.subscribe(listener),

    tick: (options = {}) =>
      calls.run(async (stopped) => {
        checkOptions("tick", options, ["skills", "watch", "intervalMs", "signal", "onResult"]);
        const { skills, signal } = options;
        for (const skill of skills ?? []) await checkKnown(skill);
        const compiled = skills?.filter((skill) => typeof skill !== "string").map(idOf) ?? [];
        const caller = { compiled, names: driver.names, cancelled: eitherSignal(stopped, signal) };
        return tick(store, { ...options, skills: skills?.map(idOf) }, caller);
      }),

    async close(options) {
      checkOptions("close", options, ["graceMs"]);
      await store.close(options?.graceMs);
    },
  };
  return interpreter;
}
