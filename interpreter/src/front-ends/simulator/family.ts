import type { EventType, RunKey } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import { findRuns } from "../../operations/find.ts";
import type { Store } from "../../store/store.ts";
import type { Family, RunEntry } from "./protocol.ts";
import { entryOfHead, entryOfRun } from "./run-entry.ts";

const CHILDREN_SHOWN = 100;
export const STARTS_CHILDREN: EventType[] = ["CALL_CHILDREN_STARTED", "CHILD_RUN_STARTED"];

/** Returns the children that a run's history names, whether a call or an `invoke` started them. */
async function childKeys(store: Store, run: RunKey): Promise<RunKey[]> {
  const events = await store.events(run, { types: STARTS_CHILDREN });
  return events.flatMap(({ type, payload }) => {
    if (type === "CHILD_RUN_STARTED") return { skill: payload.skill, runId: payload.child_run_id };
    if (type !== "CALL_CHILDREN_STARTED") return [];
    return payload.children.map(({ run_id }) => ({ skill: payload.skill, runId: run_id }));
  });
}

/** A child that an `invoke` started knows its parent's id, but not its skill. */
async function parentOf(store: Store, child: Head): Promise<Head | undefined> {
  const { caller, parentRunId } = child.checkpoint;
  if (caller) return store.findHead(caller.skill, caller.runId);
  for (const run of parentRunId === undefined ? [] : await findRuns(store, undefined)) {
    const keys = run.runId === parentRunId ? await childKeys(store, run) : [];
    if (keys.some(({ skill, runId }) => skill === child.skill && runId === child.runId)) return store.head(run);
  }
  return undefined;
}

/** Those that wait for a person come first, then the other unfinished ones. */
const rankOf = ({ waitingFor, done, archived }: RunEntry): number =>
  waitingFor.includes("person") ? 0 : done || archived ? 2 : 1;

/** A run's parent and children as they are now. */
export async function familyOf(store: Store, head: Head): Promise<Family> {
  const keys = await childKeys(store, head);
  const children: Family["children"] = [];
  for (const skill of new Set(keys.map((key) => key.skill))) {
    const named = new Set(keys.flatMap((key) => (key.skill === skill ? key.runId : [])));
    // In a fork, the children that it took over name the original as their parent.
    const runs = await findRuns(store, skill);
    children.push(...runs.filter(({ runId }) => named.has(runId)).map(entryOfRun));
  }
  children.sort((a, b) => rankOf(a) - rankOf(b));
  const parent = await parentOf(store, head);
  return {
    parent: parent && entryOfHead(parent),
    children: children.slice(0, CHILDREN_SHOWN),
    total: children.length,
    finished: children.filter(({ done }) => done).length,
  };
}
