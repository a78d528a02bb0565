import type { Model, Pointer } from "@rsa/schemas";
import { childOf, isCollection } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import { declaredKeys } from "./declared-keys.ts";
import type { Scope } from "./scope.ts";

const STATE = "^/states/[^/]*(/substates/[^/]*)*";
const TRANSITION = `${STATE}/transitions/[^/]*(/\\d+)?`;
const PATH = new RegExp(
  `^/paths/|${TRANSITION}/files(/\\d+)?/(changed|unchanged|only)(/\\d+)*(/default(/\\d+)?)?$|${STATE}/runtime_action/(path|cwd)$`,
);
const ARGUMENT = new RegExp(`${STATE}/runtime_action/(command|(args|default)(/\\d+)?)$`);
const PROSE = new RegExp(
  `${STATE}/(description|human_gate/(options|signals)/[^/]*)$|${TRANSITION}/(description|guard_message|payload_contract/(.*/description|refusal_hint)|judgment/(.*/)?(criterion|options/\\d+))$`,
);

const NAME = "\\s*((?:context\\.)?([\\p{L}_$][\\p{L}\\p{N}_$-]*)(?:\\.[\\p{L}\\p{N}_$]+)*)\\s*";
const HANDLEBARS = new RegExp(`\\$?\\{\\{+~?${NAME}~?\\}\\}+`, "gu");
/** In an argument this form may be meant for a shell, so it counts only in a path. */
const EITHER = new RegExp(`(?:\\$?\\{\\{+~?|\\$\\{)${NAME}~?\\}+`, "gu");

const ROOTED = /^(context|payload)\./;

/** Returns the expression that gives what the author meant the text to be. */
function asExpression(text: string, found: RegExpExecArray[]): string {
  const ends = [0, ...found.map(({ 0: braces, index }) => index + braces.length)];
  const plain = (start = 0, end?: number): string[] =>
    text.slice(start, end) ? [JSON.stringify(text.slice(start, end))] : [];
  const parts = found.flatMap(({ 1: name = "", index }, at) => [
    ...plain(ends[at], index),
    ROOTED.test(name) ? name : `context.${name}`,
  ]);
  return [...parts, ...plain(ends.at(-1))].join(" + ");
}

/** Reports `{{key}}` of a context key wherever it would stay as it is written. */
export function checkBraces({ document, manifest }: Scope, model: Model): void {
  let keys: Set<string> | undefined;

  function check(text: string, at: Pointer, on?: "key"): void {
    const isPath = PATH.test(at);
    const isData = isPath || ARGUMENT.test(at);
    if (!isData && !PROSE.test(at)) return;
    keys ??= declaredKeys(model);
    const all = [...text.matchAll(isPath ? EITHER : HANDLEBARS)];
    const known = all.filter(({ 1: name = "", 2: key = "" }) => ROOTED.test(name) || keys?.has(key));
    // Any key may be a caller's, and few files have braces in their names.
    const found = known.length === 0 && isPath ? all : known;
    if (!found[0]) return;
    const form = `\`{ from: '${asExpression(text, found).replaceAll("'", "''")}' }\``;
    const help = !isData
      ? "Only a prompt file, a gate's `prompt` and a deliverable are templates. Move the text there."
      : at.endsWith("/command")
        ? "Name the program as it is, and compute its `args` with `{ from: EXPRESSION }`."
        : `Write ${form}.${isPath && /[*?]/.test(text) ? " That is a literal path and no glob, and a folder stands for all that is in it." : ""}`;
    const message = `${quote(found[0][0])} is not expanded here, and stays as it is written.`;
    const severity = isData && known.length > 0 ? "error" : "note";
    document.complain({ code: "unexpanded-braces", severity, message, help, at, on });
  }

  const hasBraces = (text: unknown): text is string => typeof text === "string" && /[{$]\{/.test(text);
  function visit(collection: Record<string, unknown>, at: Pointer): void {
    for (const [key, value] of Object.entries(collection)) {
      if (isCollection(value)) visit(value, childOf(at, key));
      else if (hasBraces(value)) check(value, childOf(at, key));
      else if (hasBraces(key)) check(key, childOf(at, key), "key");
    }
  }
  visit({ states: manifest.states, paths: manifest.paths }, "");
}
