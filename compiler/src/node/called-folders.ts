import { posix } from "node:path";
import type { Model } from "@rsa/schemas";

/** Returns the folders of the skills that a skill calls, relative to its own. Each comes once, after those that it calls. */
export function calledFolders(model: Model): string[] {
  const found = new Set<string>();
  function visit({ children = {} }: Model, from: string): void {
    for (const [folder, child] of Object.entries(children)) {
      const path = posix.join(from, folder);
      if (!found.has(path)) visit(child, path);
      found.add(path);
    }
  }
  visit(model, ".");
  return [...found];
}
