import { basename } from "node:path";
import { chartOf } from "@rsa/compiler/machine";
import { advice, stepOn } from "@rsa/schemas";
import { type Definition, readDefinition } from "../history/definition.ts";
import type { OwedChild } from "../history/owed-work.ts";
import { resolveEvidence } from "../step/evidence.ts";
import type { Request } from "../step/request.ts";
import { startRun } from "../step/start.ts";
import type { Store } from "../store/store.ts";
import { findSkill } from "../workspace/locate.ts";
import { resolveInside } from "../workspace/paths.ts";
import { deliver } from "./deliver.ts";
import { isFaultOfChild } from "./family.ts";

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
    const { askPerson, files } = head.checkpoint;
    const child = await startRun(store, beginning, { input, skillDir, askPerson, base: files?.base });
    if (child) await deliver(child);
  } catch (cause) {
    if (!isFaultOfChild(cause)) throw cause;
    error = cause.notice.message;
  }
  request.notices.push(
    error === undefined
      ? {
          code: "child-started",
          message: `Started the child run ${runId}.`,
          next: advice`Go on with it through ${stepOn({ skill: basename(folder), runId }, "view")}.`,
        }
      : { code: "child-failed", message: `The child run of ${folder} did not start. ${error}` },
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
