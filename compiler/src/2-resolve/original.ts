// A manifest may enforce a plain skill, its original. Prompts can quote it, and its rules are listed with their gates.

import { join, posix, win32 } from "node:path";
import type { Model, Pointer, Transition } from "@rsa/schemas";
import type { ManifestOriginal } from "@rsa/schemas/manifest";
import type { Document } from "../1-parse/document.ts";
import type { Layer } from "../1-parse/extends.ts";
import { folderOnDisk } from "../1-parse/folders.ts";
import { PlainSkill } from "../1-parse/plain-skill.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { chartOf } from "../machine/model/chart.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { ENTRY_FILE } from "../node/entry-file.ts";
import type { Declared } from "./outline.ts";
import type { Original } from "./scope.ts";
import { invalid, type Scope } from "./scope.ts";

/** How far a manifest enforces its original. */
export interface RuleList {
  /** The original's SKILL.md, as diagnostics name it. */
  file: string;
  rules: { says: string; gate?: string; unenforced?: string; is_found: boolean }[];
  /** The original's sentences that read as rules, and that no entry quotes. */
  unlisted: string[];
}

export function readOriginal(written: ManifestOriginal, document: Document, layers: Layer[]): Original | undefined {
  const at = "/original/skill";
  const { folder } =
    layers.find(({ source }) => source === document.slot(written, "skill")?.source) ?? (layers[0] as Layer);
  const help = `Name the folder that holds the plain skill's ${ENTRY_FILE}, from this skill's own: \`.\` or \`../review\`.`;
  if (win32.isAbsolute(written.skill))
    return void document.complain({ code: "invalid-value", message: "This is an absolute path.", help, at });
  // A host's folder may link to the skill, and the original is beside the real one.
  const { files } =
    folder.dir === undefined ? folder.beside(written.skill) : folderOnDisk(join(folder.id, written.skill));
  const source = files.read(ENTRY_FILE);
  if (source instanceof SourceText) return { written, source, files, text: new PlainSkill(source.text) };
  const message = source.message.replace(ENTRY_FILE, posix.join(written.skill, ENTRY_FILE));
  return void document.complain({ code: source.code, message, help, at });
}

/** Returns text as a template that gives that very text. */
const asTemplate = (text: string): string =>
  text.replace(/\\*\{\{/g, (braces) => `{{#with "${braces}"}}{{this}}{{/with}}`);

/** Returns a state's prompt: what it quotes of the original, and then its own words. */
export function promptWithQuotes(scope: Scope, state: Declared): string | undefined {
  const own = scope.templates.prompt(state);
  const { quotes, description } = state.body;
  const at = `${state.at}/quotes`;
  if (!quotes) return own;
  if (!scope.document.declares(scope.manifest, "original"))
    invalid(scope, at, "There is no original to quote.", "Add `original: { skill: . }` at the top level.");
  if (!scope.original) return own;
  const { text } = scope.original;
  const sectionsOf = (title: string, index: number): string[] => {
    const sections = text.sections(title);
    const help = suggest(title, text.titles) ?? "Write `quotes: true` for all of it.";
    if (sections.length === 0) invalid(scope, `${at}/${index}`, `The original has no heading ${quote(title)}.`, help);
    return sections;
  };
  const quoted = quotes === true ? [text.body] : quotes.flatMap(sectionsOf);
  return [...quoted.map(asTemplate), own ?? asTemplate(description ?? "")].join("\n\n").trimEnd();
}

/** Whether anything can refuse the transition, or keeps callers from sending its signal. */
function isGated(model: Model, transition: Transition): boolean {
  const { contract, guard, files, guardModule, judgment, effect, from } = transition;
  return !!(
    contract ??
    guard ??
    files ??
    guardModule ??
    judgment ??
    effect ??
    chartOf(model).requiredOrigin(transition, from)
  );
}

function checkGate(scope: Scope, model: Model, gate: string, at: Pointer): void {
  const transitions = model.states.flatMap((state) => state.transitions);
  const nameOf = ({ from, signal }: Transition): string => `${from}.${signal}`;
  const named = transitions.filter((transition) => nameOf(transition) === gate);
  if (named.some((transition) => isGated(model, transition))) return;
  const gates = new Set(transitions.filter((transition) => isGated(model, transition)).map(nameOf));
  if (named.length === 0)
    invalid(
      scope,
      at,
      `There is no transition ${quote(gate)}.`,
      suggest(gate, [...gates]) ?? "Write it as `STATE.SIGNAL`.",
    );
  else
    invalid(
      scope,
      at,
      `${quote(gate)} has no gate, so it enforces nothing.`,
      "Add one, or say why under `unenforced`.",
    );
}

/** Holds the list of rules against the original and the model. The original's changes are warnings, so runs go on. */
export function checkRules(scope: Scope, model: Model, { written, source, text }: Original): RuleList {
  const { document } = scope;
  const entries = written.rules ?? [];
  const places = entries.map(({ says }) => text.find(says));
  const rules = entries.map(({ says, gate, unenforced }, index) => {
    const at = `/original/rules/${index}`;
    const isFound = places[index]?.length !== 0;
    const message = `${source.file} does not say this, word for word.`;
    if (!isFound) document.complain({ code: "changed-rule", message, at: `${at}/says` });
    if (gate !== undefined) checkGate(scope, model, gate, `${at}/gate`);
    else if (unenforced === undefined) {
      const help = "Add `gate: STATE.SIGNAL`, or `unenforced:` with the reason why no gate can.";
      invalid(scope, at, "This rule does not say what enforces it.", help);
    }
    return { says, gate, unenforced, is_found: isFound };
  });
  const unlisted = text.rulesOutside(places.flat());
  for (const { span } of rules.length > 0 ? unlisted : []) {
    const message = "This reads as a rule, and the manifest's `original.rules` does not list it.";
    document.report.add(source.diagnose({ code: "unlisted-rule", message }, span));
  }
  return { file: source.file, rules, unlisted: unlisted.map(({ sentence }) => sentence) };
}
