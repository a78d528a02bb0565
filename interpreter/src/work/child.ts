import { basename } from "node:path";
import { chartOf } from "@rsa/compiler/machine";
import { messageOf, RsaError } from "@rsa/schemas";
import { commandOn } from "../front-ends/wording/run-id.ts";
import { type Definition, readDefinition } from "../history/definition.ts";
import type { OwedChild } from "../history/owed-work.ts";
import { resolveEvidence } from "../step/evidence.ts";
import type { Request } from "../step/request.ts";
import { startRun } from "../step/start.ts";
import type { Store } from "../store/store.ts";
import { findSkill } from "../workspace/locate.ts";
import { resolveInside } from "../workspace/paths.ts";

/** Throws if the skill that a transition invokes cannot be built. */
export async function readChild(
  { workspace }: Store,
  folder: string,
): Promise<{ skill: string; skillDir: string; definition: Definition }> {
  const skillDir = findSkill(workspace, resolveInside(workspace, folder));
  return { skill: basename(folder), skillDir, definition: await readDefinition(skillDir) };
}

/** A child's id is in its parent's history before the child exists, so a crash neither loses nor doubles it. */
export async function startChild(request: Request, { skill: folder, runId, context }: OwedChild): Promise<void> {
  const { store, head } = request;
  let error: string | undefined;
  try {
    const { skill, skillDir, definition } = await readChild(store, folder);
    const chart = chartOf(definition.model);
    const { position } = await resolveEvidence(
      store,
      { ...head, checkpoint: { ...head.checkpoint, context } },
      undefined,
    );
    const input = Object.fromEntries(Object.entries(position.context).filter(([key]) => chart.takesInput(key)));
    const active = await store.findHead(skill);
    const activate = skill !== head.skill && (!active || chartOf(active.model).isFinished(active.checkpoint.state));
    const beginning = { skill, runId, definition, parentRunId: head.runId, tree: head.checkpoint.tree, activate };
    await startRun(store, beginning, { input, skillDir, askPerson: head.checkpoint.askPerson });
  } catch (cause) {
    if (!(cause instanceof RsaError) || cause.code === "storage") throw cause;
    error = messageOf(cause);
  }
  request.warnings.push(
    error === undefined
      ? `Started the child run ${runId}: ${commandOn({ skill: basename(folder), runId }, "state")}.`
      : `The child run of ${folder} did not start. ${error}`,
  );
  await request.commit((journal) => {
    if (!journal.head.checkpoint.owed.some((work) => work.kind === "child" && work.runId === runId)) return;
    journal.add(error === undefined ? "CHILD_RUN_STARTED" : "CHILD_RUN_FAILED", {
      skill: basename(folder),
      child_run_id: runId,
      error,
    });
  }, request.cause);
}
