import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import type { Store } from "../../store/store.ts";
import type { BaseChoice } from "../../workspace/files/base.ts";
import { textAt } from "../../workspace/files/committed.ts";
import { type Requirement, requirementsIn } from "../../workspace/requirements.ts";

/** Returns the rules of the working settings. Each only adds a check, so they need no person's yes. */
export function workingRules({ workspace, options }: Store, tree: string): Requirement[] {
  if (options.settings) return options.settings.require ?? [];
  const file = [tree, workspace].map((dir) => join(dir, SETTINGS_FILE)).find(existsSync);
  return file === undefined ? [] : requirementsIn(readFileSync(file, "utf8"), file);
}

/** Returns the rules of the base branch as it is now, which are those that a pull request will be held to. */
export async function baseRules(tree: string, { branch, startedAt }: BaseChoice): Promise<Requirement[]> {
  const ref = branch?.name ?? startedAt;
  const text = ref && (await textAt(tree, ref, SETTINGS_FILE));
  try {
    return requirementsIn(text, SETTINGS_FILE);
  } catch {
    // The change may be the one that mends the file.
    return [];
  }
}
