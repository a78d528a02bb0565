// The setting `require`: which files are governed, which means that they may be changed only in a run of some skill.

import { checkSettings, type Requirement } from "@rsa/adapters/settings-rules";
import { messageOf, RsaError } from "@rsa/schemas";
import { matcherOf } from "./files/patterns.ts";

export type { Requirement };

/** Returns the rules in the text of a settings file. A fault in another setting does not switch them off. */
export function requirementsIn(text: string | undefined, origin: string): Requirement[] {
  if (!text?.includes('"require"')) return [];
  let rules: unknown;
  try {
    rules = JSON.parse(text.trim()).require;
  } catch (error) {
    throw new RsaError(
      "bad-settings",
      `${origin} cannot be read: ${messageOf(error)}. Save it as JSON without comments.`,
    );
  }
  return checkSettings({ require: rules }, origin).require ?? [];
}

/** Returns a function that gives the rules which name a file, by its path from the settings' folder. */
export function governing(rules: Requirement[]): (path: string) => Requirement[] {
  const matchers = rules.map(({ paths }) => matcherOf(paths));
  return (path) => rules.filter((_, index) => matchers[index]?.(path));
}

export const requiredSkills = (rules: Requirement[]): string[] => [...new Set(rules.flatMap(({ skills }) => skills))];
