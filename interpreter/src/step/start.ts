import { join } from "node:path";
import { chartOf, openingPosition, withCalled } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import type { Actor, RunKey } from "@rsa/schemas";
import { advice, type Commit, type JsonObject, type NewRun, RsaError, stepOn } from "@rsa/schemas";
import type { ParentCall } from "../history/call-progress.ts";
import type { Definition } from "../history/definition.ts";
import { definitionBody } from "../history/definition.ts";
import type { Head } from "../history/head.ts";
import { emptyHead } from "../history/head.ts";
import { Journal } from "../history/journal.ts";
import { requireFunctions } from "../performers/app-functions.ts";
import { projectOnBase } from "../performers/base-settings.ts";
import { startFileGates } from "../performers/file-gates.ts";
import { requireSensors } from "../performers/sensors.ts";
import type { Store } from "../store/store.ts";
import { badEvidence } from "../workspace/evidence/reference.ts";
import { contextSlots, missingFile } from "../workspace/evidence/slots.ts";
import type { BaseChoice } from "../workspace/files/base.ts";
import { chooseBase } from "../workspace/files/base.ts";
import { checkWorkTree } from "../workspace/files/repository.ts";
import { storedPath } from "../workspace/paths.ts";
import { type Project, pinProject } from "../workspace/project.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { rsaFolderOf } from "../workspace/rsa-folder.ts";
import { checkFilesAreFree } from "../workspace/run-names.ts";
import { recordOpening } from "./causes.ts";
import { Request } from "./request.ts";

export interface Beginning {
  skill: string;
  runId: string;
  definition: Definition;
  activate: NewRun["activate"];
  parentRunId?: string;
  /** As a checkpoint holds it. */
  tree?: string;
}

/** A run that is yet to be stored, and how its first commit stores it. */
export function newRun(
  store: Store,
  beginning: Beginning,
): { head: Head; create(commit: Commit, activate?: NewRun["activate"]): Promise<boolean> } {
  const { skill, runId, parentRunId, tree } = beginning;
  checkFilesAreFree(join(rsaFolderOf(store.workspace), skill), runId);
  const body = definitionBody(beginning.definition);
  const hash = sha256(body);
  const definition = store.intern(hash, body);
  const empty = emptyHead(beginning, definition, hash);
  return {
    head: { ...empty, checkpoint: { ...empty.checkpoint, parentRunId, tree } },
    create: async (commit, activate = beginning.activate) =>
      (await store.ledger()).createRun({ skill, runId, definition: { hash, body }, activate, ...commit }),
  };
}

interface Start {
  input: JsonObject;
  skillDir?: string;
  askPerson?: boolean;
  /** The base that the caller names, or a parent's choice. */
  base?: string | BaseChoice;
  cancelled?: AbortSignal;
  actor?: Actor;
}

async function baseOf({ tree }: RunFolders, wanted: Start["base"]): Promise<BaseChoice> {
  await checkWorkTree(tree);
  return typeof wanted === "object" ? wanted : chooseBase(tree, wanted);
}

/** What a called child takes from its parent, whose start has made sure of all that the child needs. */
type Called = { caller: ParentCall; project: Project };

/**
 * Stores a new run, up to its first rest. What it then owes is left for `doOwedWork`. Returns undefined if the run's
 * name is taken, or if `if-none` met an active run.
 */
export async function startRun(
  store: Store,
  beginning: Beginning,
  start: Start & Partial<Called>,
): Promise<Request | undefined> {
  const { input, skillDir, askPerson, caller } = start;
  const models = withCalled(beginning.definition.model);
  if (!caller) requireFunctions(beginning.definition.model, store.options.actions);
  if (!caller && models.some(({ supervision }) => supervision)) await requireSensors(store, beginning.skill);

  const inline = caller ? undefined : missingFile(contextSlots(beginning.definition.model), input);
  if (inline !== undefined) throw badEvidence(`${inline} That takes a run, so start without the value.`);

  const { head, create } = newRun(store, beginning);
  const { model } = head;
  const request = new Request(store, head, start.cancelled);
  const entered = chartOf(model).lineage(openingPosition(model, input).state).toReversed();
  const base = model.settingsFromBase ? await baseOf(request.folders, start.base) : undefined;
  const project = base
    ? await projectOnBase(store, request.folders, head, base)
    : await pinProject(models, async () => start.project ?? store.settings());
  const journal = new Journal(head);
  journal.actor = start.actor;
  const opening = recordOpening(journal, input, {
    definition_hash: head.definitionHash,
    skill_dir: skillDir && storedPath(store.workspace, skillDir),
    tree: beginning.tree,
    ask_person: askPerson || undefined,
    project,
    ...(await startFileGates(request.folders, model, project, entered, base ?? start.base)),
    caller,
  });
  await request.advance(journal, opening);
  return (await request.tryCommit(journal, create)) ? request : undefined;
}

export const idTaken = (run: RunKey): RsaError =>
  new RsaError("job-exists", `${run.skill} has a run named ${run.runId} already.`, {
    next: advice`Go on with ${stepOn(run, "view")}, or choose another name.`,
  });
