import { relative } from "node:path";
import { isInside } from "@rsa/compiler/disk";
import { engineOf, openingPosition } from "@rsa/compiler/engine/engine";
import { chartOf } from "@rsa/compiler/model/chart";
import { type JsonObject, type NewRun, RsaError } from "@rsa/schemas";
import { Call } from "./call.ts";
import { type Definition, sha256 } from "./definition.ts";
import type { Head, Host } from "./host.ts";
import { Journal } from "./journal.ts";
import { unresolvedEvidence } from "./payload.ts";
import { record, recordEntries } from "./record.ts";
import { commandOn } from "./run-id.ts";
import { RUNAWAY, settle } from "./settle.ts";
import { NOT_STARTED } from "./standing.ts";

export interface Beginning {
  skill: string;
  runId: string;
  definition: Definition;
  activate: NewRun["activate"];
  parentRunId?: string;
}

/** Stores a new run whose first events `write` adds. Undefined if its id is taken, or `if-none` met an active run. */
export async function createRun(
  host: Host,
  beginning: Beginning,
  write: (journal: Journal, call: Call, hash: string) => void | Promise<void>,
): Promise<Call | undefined> {
  const { skill, runId, activate, parentRunId } = beginning;
  const body = JSON.stringify(beginning.definition);
  const hash = sha256(body);
  const definition = host.intern(hash, body);
  const { model } = definition;
  const standing = { ...NOT_STARTED, state: chartOf(model).entryLeaf(model.initial), parentRunId };
  const head: Head = { skill, runId, seq: 0, bytes: 0, archived: false, definition, model, standing };
  const call = new Call(host, head);
  const journal = new Journal(head);
  await write(journal, call, hash);
  const ledger = await host.ledger();
  const stored = await journal.commit(host, call.warnings, (commit) =>
    ledger.createRun({ skill, runId, definition: { hash, body }, activate, ...commit }),
  );
  if (!stored) return undefined;
  await call.stored(journal);
  return call;
}

/** Starts a run and handles its first hooks. A runtime action is left for `drain`. */
export async function startRun(
  host: Host,
  beginning: Beginning,
  start: { input: JsonObject; skillDir?: string; askPerson?: boolean },
): Promise<Call | undefined> {
  const { input, skillDir, askPerson } = start;
  const unresolved = unresolvedEvidence(input);
  if (unresolved !== undefined) throw new RsaError("bad-payload", unresolved);
  if (beginning.definition.model.supervision)
    await (await import("./supervise.ts")).requireSensors(host, beginning.skill);
  return createRun(host, beginning, async (journal, call, hash) => {
    const { model } = journal.head;
    const { state, context } = openingPosition(model, input);
    const isLocal = skillDir !== undefined && isInside(host.workspace, skillDir);
    const skill_dir = isLocal ? relative(host.workspace, skillDir).replaceAll("\\", "/") : skillDir;
    journal.add(
      "SKILL_INITIALIZED",
      {
        skill: model.name,
        initial_state: state,
        context,
        input,
        definition_hash: hash,
        skill_dir,
        ask_person: askPerson || undefined,
      },
      "caller",
    );
    recordEntries(journal, chartOf(model).lineage(state).reverse());
    const engine = engineOf(model);
    const settled = await settle(engine, engine.start(input), call.decider.from(journal.head));
    if (settled.runaway) throw new RsaError("bad-skill", `The run cannot start. ${RUNAWAY}`);
    record(journal, settled);
    if (model.declaresEvidence)
      call.warnings.push(
        "This skill declares evidence references, which this runtime does not store. Send the values themselves in payloads.",
      );
  });
}

export const idTaken = (skill: string, runId: string): RsaError =>
  new RsaError(
    "job-exists",
    `${skill} has a run named ${runId} already. Go on with ${commandOn({ skill, runId }, "state")}, or choose another name.`,
  );
