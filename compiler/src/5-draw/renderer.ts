import { state } from "@mermaid-js/diagram-state";
import { createMermaid, type Mermaid } from "@mermaid-js/mermaid-base";

/** Mermaid with state diagrams alone, which is an eighth of the whole. An app's `mermaid.initialize` cannot change it. */
export async function createRenderer(): Promise<Mermaid> {
  const mermaid = createMermaid();
  await mermaid.registerPlugins([state]);
  return mermaid;
}
