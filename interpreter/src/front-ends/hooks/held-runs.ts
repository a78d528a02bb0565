import { realPath } from "@rsa/compiler/node";
import type { Head } from "../../history/head.ts";
import { withContents } from "../../step/evidence.ts";
import { Store } from "../../store/store.ts";
import { lastTreeOf } from "../../store/tree.ts";
import { isOver } from "../../views/status.ts";

/** An unfinished run that a session is held to. */
export interface HeldRun {
  head: Head;
  workspace: string;
  /** The folder that it acts in, with links resolved. */
  tree: string;
}

/**
 * Returns those of these runs that are unfinished, in the same order. Without `runId`, a skill's active run is meant.
 * `onMissing` hears of each that the ledger does not have.
 */
export async function unfinished(
  runs: { workspace: string; skill: string; runId?: string }[],
  onMissing?: (skill: string) => void,
): Promise<HeldRun[]> {
  const stores = new Map<string, Store>();
  const found: HeldRun[] = [];
  try {
    for (const { workspace, skill, runId } of runs) {
      const store = stores.get(workspace) ?? new Store({ workspace });
      stores.set(workspace, store);
      const head = await store.findHead(skill, runId);
      if (!head) onMissing?.(skill);
      if (!head || isOver(head)) continue;
      const tree = realPath(lastTreeOf(store, head));
      found.push({ head: head.model.evidence ? await withContents(store, head) : head, workspace, tree });
    }
    return found;
  } finally {
    for (const store of stores.values()) await store.close();
  }
}
