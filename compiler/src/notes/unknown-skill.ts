import { dirname, join, relative, resolve } from "node:path";
import { quote } from "../machine/model/wording.ts";
import { folderOf, isSkill } from "../node/disk.ts";
import { findWorkspace } from "../node/workspace.ts";
import type { ReadSkill } from "./rule.ts";

/** A child skill is looked for in the workspace of the command, and in that of the skill's own folder. */
export function unknownSkill({ model, document, dir }: ReadSkill): void {
  if (dir === undefined) return;
  for (const { at, invoke } of model.states.flatMap((state) => state.transitions)) {
    if (invoke === undefined) continue;
    const [own, current] = [findWorkspace(resolve(dir)), findWorkspace(resolve())];
    if ([own, current].some((workspace) => isSkill(folderOf(join(workspace, invoke))))) continue;
    const sibling = join(dirname(resolve(dir)), invoke);
    const meant = relative(own === resolve(dir) ? current : own, sibling).replaceAll("\\", "/");
    const help = isSkill(sibling) ? `The path starts at the workspace. Did you mean ${quote(meant)}?` : undefined;
    const message = `There is no skill in ${quote(invoke)} of the workspace.`;
    document.complain({ code: "unknown-skill", message, help, at: `${at}/invoke` });
  }
}
