import type { FileRule } from "@rsa/schemas";
import { PATTERN_KEYS, partsOf } from "../../machine/actors/file-gate.ts";
import { textOf } from "./renaming.ts";

type Pattern = NonNullable<FileRule["only"]>;

const KINDS = ["added", "modified", "removed"];
const isSame = (a: unknown, b: unknown): boolean => textOf(a) === textOf(b);
const isGlobs = (pattern: unknown): pattern is string[] =>
  Array.isArray(pattern) && pattern.every((glob) => typeof glob === "string");
const spared = (globs: string[]): string[] => globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
const taken = (globs: string[]): string[] => globs.filter((glob) => !glob.startsWith("!"));

const isText = (part: unknown): part is string => typeof part === "string";

/** Whether `wide` surely matches all that `narrow` does. */
function globCovers(wide: string, narrow: string): boolean {
  if (wide === narrow || wide === "**") return true;
  if (wide.endsWith("/**") && narrow.startsWith(wide.slice(0, -2))) return true;
  // `test/*.js` matches no more than `test/**/*.js`, and `src/*.js` no more than `**/*.js`.
  const [folder = "", rest, ...more] = wide.split("**/");
  return (
    rest !== undefined &&
    more.length === 0 &&
    !/[{(]/.test(narrow) &&
    narrow.startsWith(folder) &&
    `/${narrow.slice(folder.length)}`.endsWith(`/${rest}`)
  );
}

/** The same for patterns. Two lists of the project are compared by their defaults. */
export function covers(wide: Pattern, narrow: Pattern): boolean {
  if (isSame(wide, narrow)) return true;
  if (isGlobs(wide) && isGlobs(narrow)) {
    const within = (some: string[], others: string[]): boolean =>
      some.every((glob) => others.some((other) => globCovers(other, glob)));
    return within(taken(narrow), taken(wide)) && within(spared(wide), spared(narrow));
  }
  if ("parts" in wide || "parts" in narrow) {
    const [all, some] = [partsOf(wide), partsOf(narrow)];
    const [globs, others] = [all.filter(isText), some.filter(isText)];
    return covers(globs, others) && some.every((part) => isText(part) || all.some((other) => isSame(part, other)));
  }
  if (!("use" in wide && "use" in narrow) || !wide.default || !narrow.default) return false;
  return isSame({ ...wide, default: 0 }, { ...narrow, default: 0 }) && covers(wide.default, narrow.default);
}

/** Whether the rules, taken together, surely ask all that the old rule did. */
export function keepsRule(old: FileRule, rules: FileRule[]): boolean {
  const restOf = ({ changed: _a, unchanged: _b, only: _c, kinds: _d, ...rest }: FileRule): object => rest;
  const alike = rules.filter((rule) => isSame(restOf(rule), restOf(old)));
  const counts = ({ kinds }: FileRule): string[] => kinds ?? KINDS;
  return PATTERN_KEYS.every((key) => {
    const asked = old[key];
    if (!asked) return true;
    if (key === "changed")
      return alike.some(
        (rule) =>
          rule.changed && covers(asked, rule.changed) && counts(rule).every((kind) => counts(old).includes(kind)),
      );
    // A ban may have been split among several rules, by glob or by kind.
    const parts =
      key === "unchanged" && isGlobs(asked)
        ? taken(asked).map((glob) => [glob, ...spared(asked).map((one) => `!${one}`)])
        : [asked];
    const bans = (rule: FileRule, part: Pattern): boolean => {
      const now = rule[key];
      return !!now && (key === "unchanged" ? covers(now, part) : covers(part, now));
    };
    return parts.every((part) =>
      counts(old).every((kind) => alike.some((rule) => counts(rule).includes(kind) && bans(rule, part))),
    );
  });
}
