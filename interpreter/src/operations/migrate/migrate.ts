import { chartOf, isSameModel, withCalled } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import { advice, canonicalJson, RsaError, type StatePath, stepOn } from "@rsa/schemas";
import { owedAction, patched } from "../../history/checkpoint.ts";
import type { Definition } from "../../history/definition.ts";
import { definitionBody } from "../../history/definition.ts";
import { dueWork } from "../../history/due.ts";
import type { Payloads, RunFiles } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { checkWritable, Journal } from "../../history/journal.ts";
import { startFileGates } from "../../performers/file-gates.ts";
import { requireSensors } from "../../performers/sensors.ts";
import { withContents } from "../../step/evidence.ts";
import type { Request } from "../../step/request.ts";
import { referencesIn } from "../../workspace/evidence/reference.ts";
import { storedPath } from "../../workspace/paths.ts";
import { type Project, pinProject, restsOnFiles } from "../../workspace/project.ts";
import { placeContext, placeHistory, placeState, placeTimers, renamed, unfit } from "./placing.ts";
import { keepsCall } from "./waiting-call.ts";

export interface MigrateOptions<StateName extends string = string> {
  /** The new name of a state that was renamed or removed. An entry for a parent moves its substates along. */
  states?: Record<string, StateName | (string & {})>;
  /** The new name of a variable, or null to drop its value. */
  variables?: Record<string, string | null>;
  /** Where a compiled skill's guard modules are. By default where they were. */
  skillDir?: string;
}

/** The edited skill, as the ledger will hold it. */
type Target = Pick<Head, "definition" | "model"> & { hash: string; body: string; skillDir?: string };

function checkResting(head: Head): void {
  checkWritable(head);
  const { awaiting, supervised } = head.checkpoint;
  const action = owedAction(head.checkpoint);
  if (dueWork(head, 0) || (action && action.due === undefined)) {
    const next = advice`${stepOn(head, "resume")} sees to that.`;
    throw new RsaError(
      "cannot-migrate",
      "The run is not at rest: an action has yet to end, or a child to start. Nothing was changed.",
      { next },
    );
  }
  if (awaiting?.kind === "hold")
    throw new RsaError("cannot-migrate", "The run is held. Nothing was changed.", {
      next: advice`A person releases it with ${stepOn(head, "decide")}.`,
    });
  if (supervised?.output === "contain") throw unfit("The run is contained. Start a new one.");
}

/** What the run has pinned stays, and only what the edited skill needs besides is read from the settings. */
function projectFor({ store, head }: Request, { model }: Target): Promise<Project | undefined> {
  const { project } = head.checkpoint;
  return pinProject(withCalled(model), async () => {
    const { commands, paths } = await store.settings();
    return { commands: { ...commands, ...project?.commands }, paths: { ...paths, ...project?.paths } };
  });
}

/** The run keeps its baselines. One that it lacks for a state that it is in is taken now. */
async function filesFor(
  { head, folders }: Request,
  { model }: Target,
  to: StatePath,
  project: Project | undefined,
  states: Record<string, string>,
): Promise<RunFiles | undefined> {
  if (!restsOnFiles(model)) return undefined;
  const { base } = head.checkpoint.files ?? {};
  const fresh = (await startFileGates(folders, model, project, chartOf(model).lineage(to), base)).files as RunFiles;
  const kept = Object.entries(head.checkpoint.files?.baselines ?? {}).map(([since, id]) => [
    renamed(since, states),
    id,
  ]);
  return { ...(base && { base }), ...fresh, baselines: { ...fresh.baselines, ...Object.fromEntries(kept) } };
}

async function migrationOf(
  request: Request,
  target: Target,
  options: MigrateOptions,
): Promise<Payloads["RUN_MIGRATED"]> {
  const { head, store } = request;
  const { states = {}, variables = {} } = options;
  const [before, after] = [chartOf(head.model), chartOf(target.model)];
  const { state: from, skillDir, actionStopped } = head.checkpoint;
  const to = placeState(before, after, from, states);
  const { context } = (await withContents(store, head)).checkpoint;
  const patch = placeContext(before, after, context, variables);
  const project = await projectFor(request, target);
  const [task, next] = [before.state(from), after.state(to)].map(({ action }) => action?.task);
  const isSameTask = canonicalJson(task) === canonicalJson(next);
  const waitsToRetry = owedAction(head.checkpoint) !== undefined;
  if (waitsToRetry && !isSameTask)
    throw unfit(
      `The action of ${from} waits to be tried again, and the edited skill has another. Let it end, or cancel it.`,
    );
  return {
    from,
    to,
    previous_hash: head.definitionHash,
    definition_hash: target.hash,
    skill_dir: target.skillDir === undefined ? skillDir : storedPath(store.workspace, target.skillDir),
    ...patch,
    project,
    files: await filesFor(request, target, to, project, states),
    same_action: ((actionStopped !== undefined || waitsToRetry) && isSameTask) || undefined,
    same_call: await keepsCall(request, after, to),
    history: placeHistory(after, head.checkpoint.history, states, to),
    timers: placeTimers(head, after, to, states, patched(context, patch)),
    unsupervised: !target.model.supervision || undefined,
  };
}

async function checkEvidence({ store }: Request, head: Head): Promise<void> {
  if (head.model.evidence) await withContents(store, head);
  else if (referencesIn(head.checkpoint.context).length > 0) {
    throw unfit("The run's context holds evidence references, and the edited skill declares no `evidence`.");
  }
}

/** Moves a resting run to an edited skill. No hook runs, and no action starts. */
export async function migrate(
  request: Request,
  edited: { definition: Definition; skillDir?: string },
  options: MigrateOptions,
): Promise<void> {
  const { store } = request;
  const ledger = await store.ledger();

  const body = definitionBody(edited.definition);
  const hash = sha256(body);
  const definition = store.intern(hash, body);
  const { model } = definition;
  const target = { definition, model, hash, body, skillDir: edited.skillDir };
  if (model.supervision) await requireSensors(store, request.head.skill);

  for (; ; await request.refresh()) {
    const { head } = request;
    // Renames apply only across an edit. So a retry is harmless, and they are no way round a gate of the run's own skill.
    const isEdited = !isSameModel(head.model, model);
    if (!isEdited && (!definition.source || definition.source.digest === head.definition.source?.digest)) {
      return void request.notices.push({
        code: "not-migrated",
        message: "The run has this definition already, and stays as it is.",
      });
    }
    checkResting(head);
    const journal = new Journal({ ...head, definitionHash: hash, definition, model });
    const migration = await migrationOf(request, target, isEdited ? options : {});
    journal.add("RUN_MIGRATED", migration, "caller");
    const goesOnWaiting = migration.same_call && head.checkpoint.actionStopped === undefined;
    if (chartOf(model).workOf(migration.to) && !goesOnWaiting && !owedAction(journal.head.checkpoint)) {
      journal.add("RUNTIME_ACTION_PAUSED", { state: migration.to, reason: "A migration starts no action." });
    }
    await checkEvidence(request, journal.head);
    if (await request.tryCommit(journal, (commit) => ledger.redefine(head, head.seq, commit, { hash, body }))) return;
  }
}
