import { messageOf, type Pointer } from "@rsa/schemas";
import { parseExpression } from "../machine/guards/parse.ts";
import { regexOf } from "../machine/model/patterns.ts";
import { quote } from "../machine/model/wording.ts";
import { invalid, type Scope } from "./scope.ts";

const HELP = "Write a JavaScript regular expression without slashes, in single quotes, as in '^[a-z]+$'.";

/** Returns a regular expression if a guard could use it too, which rules out those that take exponential time. */
export function resolveRegex(scope: Scope, written: string | undefined, at: Pointer): string | undefined {
  if (written === undefined) return undefined;
  if (/^\/\^.*\/[a-z]*$|^\/.*\$\/[a-z]*$/.test(written))
    return void invalid(scope, at, `The slashes of ${quote(written)} would have to be in the text.`, HELP);
  try {
    const { pattern, flags } = regexOf(written);
    const parsed = parseExpression(`/${pattern}/${flags}`);
    if ("expression" in parsed) return written;
    invalid(scope, at, parsed.problem.message, parsed.problem.help ?? HELP);
  } catch (error) {
    invalid(scope, at, `${messageOf(error)}.`, HELP);
  }
  return undefined;
}
