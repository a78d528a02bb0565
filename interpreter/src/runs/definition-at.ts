import type { Head, Host } from "./host.ts";

/** The definition that a run had after its event `seq`. A migration names the one that it replaces. */
export async function definitionAt(host: Host, head: Head, seq: number): Promise<Pick<Head, "definition" | "model">> {
  const [next] = await host.events(head, { after: seq, types: ["RUN_MIGRATED"], limit: 1 });
  const definition =
    next?.type === "RUN_MIGRATED" ? await host.definition(next.payload.previous_hash) : head.definition;
  return { definition, model: definition.model };
}
