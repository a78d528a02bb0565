import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { skillFilesOf, storeModel } from "@rsa/compiler/machine";
import { folderHolding, referencedFolder, sha256 } from "@rsa/compiler/node";
import { canonicalJson, type Model } from "@rsa/schemas";

/** Returns a text without what a formatter of Markdown or Handlebars changes: spaces, marks and the numbers of a list. */
const wordsOf = (text: string): string => text.replace(/^\s*\d+[.)]\s/gm, "").replace(/[^\p{L}\p{N}]+/gu, "");

const withoutLayout = (model: Model): Model => ({
  ...model,
  states: model.states.map((state) => ({ ...state, prompt: state.prompt && wordsOf(state.prompt) })),
  projections: model.projections.map((one) => ({ ...one, template: wordsOf(one.template) })),
});

/** Returns the files of a skill's guard modules and those that its commands use, as far as they are there. */
export const moduleFiles = (model: Model, dir: string): string[] =>
  model.states
    .flatMap(({ transitions, action }) => [
      ...transitions.flatMap(({ guardModule }) => guardModule ?? []),
      ...(action ? skillFilesOf(action.task) : []),
    ])
    .map((path) => join(folderHolding(path, dir, model), path))
    .filter(existsSync);

/** Returns the texts of the guard modules of a skill, and of those that it calls. */
function moduleTexts(model: Model, dir: string, seen = new Set<string>()): string[] {
  if (seen.has(dir)) return [];
  seen.add(dir);
  return [
    ...moduleFiles(model, dir).map((file) => readFileSync(file, "utf8").replaceAll("\r\n", "\n")),
    ...Object.entries(model.children ?? {}).flatMap(([name, child]) =>
      moduleTexts(child, referencedFolder(dir, name), seen),
    ),
  ];
}

/** Names a skill by what it does and says. Its files' line endings and layout, and the comments in its YAML, do not count. */
export const skillDigest = (model: Model, dir: string): string =>
  sha256(canonicalJson([storeModel(model, withoutLayout), moduleTexts(model, dir)]));
