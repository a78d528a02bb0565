import { promptNamesOf } from "../2-resolve/templates.ts";
import { chartOf } from "../machine/model/chart.ts";
import { listOf, quote } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";
import { looseKey } from "./unread-file.ts";

/** Names the files in `states/` that nothing reads, together with the states that may have lost them by a rename. */
export function orphanedPrompt({ model, document, files, templates }: ReadSkill): void {
  const chart = chartOf(model);
  const near = new Set(model.states.flatMap(promptNamesOf).map(looseKey));
  const orphans = files
    .list("states")
    .filter((name) => name.endsWith(".md") && !/^(_|readme)/i.test(name) && !near.has(looseKey(name)))
    .map((name) => `states/${name}`)
    .filter((path) => !templates.isPrompt(path) && !model.projections.some(({ file }) => file === path));
  if (orphans.length === 0) return;

  const bare = model.states.filter(({ prompt, action, call }) => prompt === undefined && !action && !call);
  const silent = bare.filter(
    ({ path, initial, description, humanGate }) =>
      initial === undefined &&
      !description &&
      !humanGate?.prompt &&
      !chart.isFinished(path) &&
      chart.lineage(path).every(({ prompt }) => prompt === undefined),
  );
  const unread = `${listOf(orphans, "and")} ${orphans.length > 1 ? "are" : "is"} read by no state`;
  for (const state of silent) {
    const message = `${quote(state.path)} has no prompt, and ${unread}.`;
    const help = `Rename the file to ${quote(`states/${promptNamesOf(state)[0]}`)}, or name it in \`prompt_template\`.`;
    document.complain({ code: "orphaned-prompt", message, help, at: state.at });
  }
  if (silent.length > 0) return;
  const likely = bare.filter(({ path, initial }) => initial !== undefined || !chart.isFinished(path));
  const names = (likely.length > 0 ? likely : bare).map(({ path }) => path);
  const message = `${unread}${names.length > 0 ? `, and there is no prompt file for ${listOf(names, "or")}` : ""}.`;
  const help = "Rename the file after its state, name it in `prompt_template`, or remove it.";
  document.complain({ code: "unread-file", message, help, at: likely[0]?.at ?? "/states" });
}
