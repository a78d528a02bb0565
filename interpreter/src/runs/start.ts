import { engineOf, openingPosition } from "@rsa/compiler/engine/engine";
import { chartOf } from "@rsa/compiler/model/chart";
import { type Commit, type JsonObject, type NewRun, RsaError } from "@rsa/schemas";
import { sha256, storedPath } from "../workspace/files.ts";
import { NOT_STARTED } from "./checkpoint.ts";
import type { Definition } from "./definition.ts";
import { resolveEvidence } from "./evidence.ts";
import { requireFunctions } from "./functions.ts";
import type { Head, Host } from "./host.ts";
import { Journal } from "./journal.ts";
import type { Caller } from "./owed/call-progress.ts";
import { timersStarted } from "./owed/starts.ts";
import { type Project, pinProject, restsOnFiles, withCalled } from "./project.ts";
import { record, recordEntries } from "./record.ts";
import { Request } from "./request.ts";
import { commandOn } from "./run-id.ts";
import { RUNAWAY } from "./settle.ts";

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
  host: Host,
  beginning: Beginning,
): { head: Head; hash: string; create(commit: Commit, activate?: NewRun["activate"]): Promise<boolean> } {
  const { skill, runId, parentRunId, tree } = beginning;
  const body = JSON.stringify(beginning.definition);
  const hash = sha256(body);
  const definition = host.intern(hash, body);
  const { model } = definition;
  const checkpoint = { ...NOT_STARTED, state: chartOf(model).entryLeaf(model.initial), parentRunId, tree };
  return {
    head: { skill, runId, seq: 0, bytes: 0, archived: false, definition, model, checkpoint },
    hash,
    create: async (commit, activate = beginning.activate) =>
      (await host.ledger()).createRun({ skill, runId, definition: { hash, body }, activate, ...commit }),
  };
}

/** Stores a new run whose first events `write` adds. Undefined if its id is taken, or `if-none` met an active run. */
async function createRun(
  host: Host,
  beginning: Beginning,
  write: (journal: Journal, request: Request, hash: string) => void | Promise<void>,
): Promise<Request | undefined> {
  const { head, hash, create } = newRun(host, beginning);
  const request = new Request(host, head);
  const journal = new Journal(head);
  await write(journal, request, hash);
  if (!(await journal.commit(host, request.warnings, create))) return undefined;
  await request.stored(journal);
  return request;
}

/** What a called child takes from its parent, whose start has made sure of all that the child needs. */
type Called = { caller: Caller; project: Project };

/** Starts a run and handles its first hooks. A runtime action is left for `doOwedWork`. */
export async function startRun(
  host: Host,
  beginning: Beginning,
  start: { input: JsonObject; skillDir?: string; askPerson?: boolean } & Partial<Called>,
): Promise<Request | undefined> {
  const { input, skillDir, askPerson, caller } = start;
  const models = withCalled(beginning.definition.model);
  if (!caller) requireFunctions(beginning.definition.model, host.options.actions);
  if (!caller && models.some(({ supervision }) => supervision))
    await (await import("./sensors.ts")).requireSensors(host, beginning.skill);
  return createRun(host, beginning, async (journal, request, hash) => {
    const { model } = journal.head;
    const { state, context } = openingPosition(model, input);
    const skill_dir = skillDir && storedPath(host.workspace, skillDir);
    const entered = chartOf(model).lineage(state).toReversed();
    const project = await pinProject(models, async () => start.project ?? host.settings());
    const files =
      restsOnFiles(model) &&
      (await (await import("./file-gates.ts")).startFileGates(request.place, model, project, entered));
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
    const { stored } = await resolveEvidence(host, journal.head, undefined);
    const settled = stored(await request.settle(journal.head, engineOf(model).start(input)));
    if (settled.runaway) throw new RsaError("bad-skill", `The run cannot start. ${RUNAWAY}`);
    if (settled.noBaseline) throw new RsaError("scan-failed", `The run cannot start. ${settled.noBaseline}`);
    record(journal, settled);
    if (model.declaresEvidence && !(model.evidence && (await host.ledger()).storeEvidence))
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
