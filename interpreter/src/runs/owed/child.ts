import { basename } from "node:path";
import { chartOf } from "@rsa/compiler/model/chart";
import { messageOf, RsaError } from "@rsa/schemas";
import { resolveInside } from "../../workspace/files.ts";
import { findSkill } from "../../workspace/locate.ts";
import { type Definition, readDefinition } from "../definition.ts";
import { resolveEvidence } from "../evidence.ts";
import type { Host } from "../host.ts";
import type { Request } from "../request.ts";
import { commandOn } from "../run-id.ts";
import { startRun } from "../start.ts";
import type { OwedChild } from "./fold.ts";

/** Throws if the skill that a transition invokes cannot be built. */
export async function readChild(
  { workspace }: Host,
  folder: string,
): Promise<{ skill: string; skillDir: string; definition: Definition }> {
  const skillDir = findSkill(workspace, resolveInside(workspace, folder));
  return { skill: basename(folder), skillDir, definition: await readDefinition(skillDir) };
}

/** A child's id is in its parent's history before the child exists, so a crash neither loses nor doubles it. */
export async function startChild(request: Request, { skill: folder, runId, context }: OwedChild): Promise<void> {
  const { host, head } = request;
  let error: string | undefined;
  try {
    const { skill, skillDir, definition } = await readChild(host, folder);
    const chart = chartOf(definition.model);
    const { position } = await resolveEvidence(
      host,
      { ...head, checkpoint: { ...head.checkpoint, context } },
      undefined,
    );
    const input = Object.fromEntries(Object.entries(position.context).filter(([key]) => chart.takesInput(key)));
    const active = await host.findHead(skill);
    const activate = skill !== head.skill && (!active || chartOf(active.model).isFinished(active.checkpoint.state));
    const beginning = { skill, runId, definition, parentRunId: head.runId, tree: head.checkpoint.tree, activate };
    await startRun(host, beginning, { input, skillDir, askPerson: head.checkpoint.askPerson });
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
