import { chartOf, engineOf, openingPosition, withCalled } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import { type Commit, type JsonObject, type NewRun, RsaError } from "@rsa/schemas";
import { commandOn } from "../front-ends/wording/run-id.ts";
import type { ParentCall } from "../history/call-progress.ts";
import type { Definition } from "../history/definition.ts";
import { definitionBody } from "../history/definition.ts";
import type { Head } from "../history/head.ts";
import { emptyHead } from "../history/head.ts";
import { Journal } from "../history/journal.ts";
import { requireFunctions } from "../performers/app-functions.ts";
import { startFileGates } from "../performers/file-gates.ts";
import { requireSensors } from "../performers/sensors.ts";
import type { Store } from "../store/store.ts";
import { storedPath } from "../workspace/paths.ts";
import { type Project, pinProject, restsOnFiles } from "../workspace/project.ts";
import { resolveEvidence } from "./evidence.ts";
import { record, recordEntries } from "./record.ts";
import { Request } from "./request.ts";
import { RUNAWAY } from "./settle.ts";
import { timersStarted } from "./waits.ts";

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
): { head: Head; hash: string; create(commit: Commit, activate?: NewRun["activate"]): Promise<boolean> } {
  const { skill, runId, parentRunId, tree } = beginning;
  const body = definitionBody(beginning.definition);
  const hash = sha256(body);
  const definition = store.intern(hash, body);
  const empty = emptyHead(beginning, definition, hash);
  return {
    head: { ...empty, checkpoint: { ...empty.checkpoint, parentRunId, tree } },
    hash,
    create: async (commit, activate = beginning.activate) =>
      (await store.ledger()).createRun({ skill, runId, definition: { hash, body }, activate, ...commit }),
  };
}

/** Stores a new run whose first events `write` adds. Undefined if its id is taken, or `if-none` met an active run. */
async function createRun(
  store: Store,
  beginning: Beginning,
  write: (journal: Journal, request: Request, hash: string) => void | Promise<void>,
): Promise<Request | undefined> {
  const { head, hash, create } = newRun(store, beginning);
  const request = new Request(store, head);
  const journal = new Journal(head);
  await write(journal, request, hash);
  if (!(await journal.commit(store, request.warnings, create))) return undefined;
  await request.stored(journal);
  return request;
}

/** What a called child takes from its parent, whose start has made sure of all that the child needs. */
type Called = { caller: ParentCall; project: Project };

/** Starts a run and handles its first hooks. A runtime action is left for `doOwedWork`. */
export async function startRun(
  store: Store,
  beginning: Beginning,
  start: { input: JsonObject; skillDir?: string; askPerson?: boolean } & Partial<Called>,
): Promise<Request | undefined> {
  const { input, skillDir, askPerson, caller } = start;
  const models = withCalled(beginning.definition.model);
  if (!caller) requireFunctions(beginning.definition.model, store.options.actions);
  if (!caller && models.some(({ supervision }) => supervision)) await requireSensors(store, beginning.skill);
  return createRun(store, beginning, async (journal, request, hash) => {
    const { model } = journal.head;
    const { state, context } = openingPosition(model, input);
    const skill_dir = skillDir && storedPath(store.workspace, skillDir);
    const entered = chartOf(model).lineage(state).toReversed();
    const project = await pinProject(models, async () => start.project ?? store.settings());
    const files = restsOnFiles(model) && (await startFileGates(request.place, model, project, entered));
    journal.add(
      "SKILL_INITIALIZED",
      {
        skill: model.name,
        initial_state: state,
        context,
        input,
        definition_hash: hash,
        skill_dir,
        tree: beginning.tree,
        ask_person: askPerson || undefined,
        project,
        ...files,
        timers: timersStarted(journal, entered),
        caller,
      },
      "caller",
    );
    recordEntries(journal, entered);
    // A run has no evidence before it starts, so this refuses any reference in the input.
    const { stored } = await resolveEvidence(store, journal.head, undefined);
    const settled = stored(await request.settle(journal.head, engineOf(model).start(input)));
    if (settled.runaway) throw new RsaError("bad-skill", `The run cannot start. ${RUNAWAY}`);
    if (settled.noBaseline) throw new RsaError("scan-failed", `The run cannot start. ${settled.noBaseline}`);
    record(journal, settled);
    if (model.declaresEvidence && !(model.evidence && (await store.ledger()).storeEvidence))
      request.warnings.push(
        "This skill declares evidence references, which this run cannot store. Send the values themselves in payloads.",
      );
  });
}

export const idTaken = (skill: string, runId: string): RsaError =>
  new RsaError(
    "job-exists",
    `${skill} has a run named ${runId} already. Go on with ${commandOn({ skill, runId }, "state")}, or choose another name.`,
  );
