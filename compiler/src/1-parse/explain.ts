import type { ErrorObject } from "ajv";
import type { Finding } from "../diagnostics/catalogue.ts";
import { follow, keysOf } from "../machine/model/pointer.ts";
import { closest, countOf, listOf, quote, suggest } from "../machine/model/wording.ts";
import { absentForm, absentKind } from "./absent-features.ts";
import { EXPRESSION_KEYS } from "./tree.ts";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  object: "a map",
  array: "a list",
};

/** Maps for which authors write their one main value instead. */
const EXAMPLES: [RegExp, string][] = [
  [/^\/variables\/[^/]*$/, "{ type: integer, initial: 0 }"],
  [/\/transitions\/[^/]*(\/\d+)?\/files(\/\d+)?$/, '{ changed: "src/**" }'],
  [/\/(sub)?states\/[^/]*\/after(\/\d+)?$/, "{ delay: 30m, signal: TIMED_OUT }"],
  [/\/(sub)?states\/[^/]*\/call$/, "{ skill: ../child, on_success: BUILT, on_failure: FAILED }"],
];

/** One of the validator's errors, in the words of a manifest's author. */
export function explain({ keyword, params, instancePath: at }: ErrorObject, root: unknown): Finding {
  const keys = keysOf(at);
  const value = follow(root, keys);
  const subject = subjectOf(keys, root);
  const invalid = (predicate: string, help?: string): Finding => ({
    code: "invalid-value",
    message: `${subject} ${predicate}.`,
    help,
    at,
  });

  if (value === null || value === "") {
    if (at === "") return invalid("is empty", "A manifest needs `name`, `initial_state` and `states`.");
    const empty = invalid("is empty", "Give it a value, or remove it. Quote text that is `null` or starts with `#`.");
    return EXPRESSION_KEYS.has(keys.at(-1) ?? "") ? { ...empty, code: "guard-syntax" } : empty;
  }
  switch (keyword) {
    case "required":
      return invalid(`needs ${quote(params.missingProperty)}`, `Add ${quote(`${params.missingProperty}:`)} to it.`);
    case "enum": {
      const allowed = (params.allowedValues as unknown[]).filter((one) => one !== null).map(String);
      const word = describe(value).replaceAll("`", "");
      const isKind = at.endsWith("/runtime_action/kind") && closest(word, allowed) === undefined;
      const help = (isKind ? absentKind(word) : undefined) ?? suggest(word, allowed);
      return invalid(`must be ${listOf(allowed, "or")}, not ${describe(value)}`, help);
    }
    case "type": {
      const types = [params.type as string | string[]].flat();
      const wanted = types.filter(
        (type) => type !== "null" && !(types.includes("string") && /number|boolean/.test(type)),
      );
      const found = `${typeof value === "string" ? "the text " : ""}${describe(value)}`;
      const example = EXAMPLES.find(([place]) => place.test(at))?.[1];
      const help = example ? `Write it as in ${quote(example)}.` : (absentForm(value, at) ?? mend(wanted, value));
      return invalid(`must be ${wanted.map((type) => KINDS[type]).join(" or ")}, not ${found}`, help);
    }
    case "minimum":
    case "maximum":
      return invalid(`must be at ${keyword === "minimum" ? "least" : "most"} ${params.limit}, not ${value}`);
    case "exclusiveMinimum":
      return invalid(`must be more than ${params.limit}, not ${value}`);
    case "uniqueItems":
      return invalid("holds the same item twice", "Remove one of the two.");
    case "maxItems":
    case "maxProperties":
      return invalid(`may hold at most ${countOf(params.limit, "item")}`);
    default:
      return invalid("is empty", "Give it at least one entry.");
  }
}

function subjectOf(keys: string[], root: unknown): string {
  const key = keys.at(-1);
  if (key === undefined) return "The file";
  const isItem = Array.isArray(follow(root, keys.slice(0, -1)));
  const list = keys.at(-2);
  return isItem ? `Item ${Number(key) + 1} of ${list === undefined ? "the file" : quote(list)}` : quote(key);
}

function describe(value: unknown): string {
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return quote(String(value));
}

function mend(wanted: string[], value: unknown): string | undefined {
  if (wanted.includes("string") && Array.isArray(value) && value.length > 1) return "Only one value can stand here.";
  if (wanted.includes("string")) return "Put quotes around text that holds `: ` or starts with `{` or `[`.";
  if (wanted.includes("array")) return "Write each item on a line of its own after `- `, or as `[a, b]`.";
  if (wanted.includes("object")) return "Write it as `key: value` lines, with a space after each colon and no `- `.";
  if (wanted.includes("boolean")) return "Write `true` or `false`, without quotes.";
  return typeof value === "string"
    ? "Write it in digits, without quotes or a unit, and with `.` for decimals."
    : undefined;
}
