import type { Head } from "../history/head.ts";
import type { Store } from "./store.ts";

/** The definition that a run had after its event `seq`. A migration names the one that it replaces. */
export async function definitionAt(store: Store, head: Head, seq: number): Promise<Pick<Head, "definition" | "model">> {
  const [next] = await store.events(head, { after: seq, types: ["RUN_MIGRATED"], limit: 1 });
  const definition =
    next?.type === "RUN_MIGRATED" ? await store.definition(next.payload.previous_hash) : head.definition;
  return { definition, model: definition.model };
}
