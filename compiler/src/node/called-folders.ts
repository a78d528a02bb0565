import type { Model } from "@rsa/schemas";
import { joinReferences } from "./skill-references.ts";

/**
 * Returns the skills that a skill calls or extends, as references from its own folder. Each comes once, after those
 * that it needs.
 */
export function calledFolders(model: Model): string[] {
  const found = new Set<string>();
  function visit({ children = {}, bases = [] }: Model, from: string): void {
    for (const [folder, child] of Object.entries(children)) {
      const path = joinReferences(from, folder);
      if (!found.has(path)) visit(child, path);
      found.add(path);
    }
    for (const base of bases.toReversed()) found.add(joinReferences(from, base));
  }
  visit(model, ".");
  return [...found];
}
