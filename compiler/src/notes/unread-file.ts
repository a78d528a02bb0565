import { posix } from "node:path";
import { promptNamesOf } from "../2-resolve/templates.ts";
import { quote } from "../machine/model/wording.ts";
import { looseName, MANIFEST_FILE } from "../node/disk.ts";
import { ENTRY_FILE } from "../node/entry-file.ts";
import type { ReadSkill } from "./rule.ts";

const PROMPTS = "states";

/** In `run-tests.md` and `RUN_TESTS`, the separators differ by habit too. */
export const looseKey = (name: string): string => looseName(name).replace(/[-_ ]/g, "");

/** Notes a file whose name is almost one that is read, because it would be ignored silently. */
export function unreadFile({ model, document, files, templates }: ReadSkill): void {
  const top = files.list(".");
  for (const wanted of [MANIFEST_FILE, ENTRY_FILE]) {
    for (const name of top.filter((one) => one !== wanted && looseName(one) === looseName(wanted))) {
      const help = top.includes(wanted) ? `Only ${wanted} is read. Keep one of the two.` : `Rename it to ${wanted}.`;
      document.complain({ code: "unread-file", message: `${quote(name)} is not read.`, help, at: "" });
    }
  }

  const folders = new Set([PROMPTS, ...top.filter((name) => looseName(name) === PROMPTS)]);
  const paths = [...folders].flatMap((folder) => files.list(folder).map((name) => posix.join(folder, name)));
  const unread = new Map(paths.filter((path) => !templates.isPrompt(path)).map((path) => [looseKey(path), path]));
  for (const state of unread.size > 0 ? model.states : []) {
    if (state.prompt !== undefined) continue;
    const meant = promptNamesOf(state).find((name) => unread.has(looseKey(`${PROMPTS}/${name}`)));
    if (meant === undefined) continue;
    const path = unread.get(looseKey(`${PROMPTS}/${meant}`)) as string;
    const message = `${quote(path)} is not read, so ${quote(state.path)} has no prompt of its own.`;
    const help = `Rename it to ${quote(`${PROMPTS}/${meant}`)}, or name it in \`prompt_template\`.`;
    document.complain({ code: "unread-file", message, help, at: state.at });
  }
}
