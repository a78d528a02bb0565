import type { FilePattern, Globs, JoinedPattern, Pointer } from "@rsa/schemas";
import type { ManifestPattern, ManifestPatternPart } from "@rsa/schemas/manifest";
import { STANDARD_PATHS } from "../machine/actors/file-gate.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveExpression } from "./expressions.ts";
import { checkWorkspacePath } from "./paths.ts";
import { defined, invalid, type Scope, unique } from "./scope.ts";

const isNegative = (part: unknown): boolean => typeof part === "string" && part.startsWith("!");

function checkTakesSome(scope: Scope, parts: unknown[], at: Pointer): void {
  if (parts.length === 0 || !parts.every(isNegative)) return;
  const help = 'Put "**" before it, to mean every other file.';
  invalid(scope, at, "A `!` only takes matches away, so this matches no file.", help);
}

function globsOf(scope: Scope, written: string | string[], at: Pointer): Globs {
  const globs = unique([written].flat());
  for (const glob of globs) checkWorkspacePath(scope.document, glob.replace(/^!|\\/g, ""), at);
  return globs;
}

function resolveGlobs(scope: Scope, written: string | string[], at: Pointer): Globs {
  const globs = globsOf(scope, written, at);
  checkTakesSome(scope, globs, at);
  return globs;
}

/** Returns the list of this name under the manifest's `paths`, or else the standard one. */
function namedPaths(scope: Scope, name: string): Globs | undefined {
  const { paths = {} } = scope.manifest;
  const [written, at] = [Object.hasOwn(paths, name) ? paths[name] : undefined, childOf("/paths", name)];
  const standard = STANDARD_PATHS.get(name);
  if (written === undefined) return standard;
  if (typeof written === "string" || Array.isArray(written)) return resolveGlobs(scope, written, at);
  // What adds to the list of an extended skill has been merged into that list.
  if (!standard) invalid(scope, at, `There is no list ${quote(name)} to add to.`, "Write the globs without `add`.");
  return [...(standard ?? []), ...globsOf(scope, written.add, at)];
}

function resolvePart(scope: Scope, part: ManifestPatternPart | string[], at: Pointer): JoinedPattern["parts"] {
  if (typeof part === "string" || Array.isArray(part)) return globsOf(scope, part, at);
  const { use, default: globs } = part;
  const isComputed = scope.document.declares(part, "from");
  if (isComputed ? use !== undefined || globs !== undefined : !scope.document.declares(part, "use")) {
    const help = "Write `{ use: NAME }` for a list of paths, `{ from: EXPRESSION }` for a computed one, or list both.";
    invalid(scope, at, "A pattern needs either `use` or `from`.", help);
  }
  if (use !== undefined)
    return [
      defined({
        use,
        default: globs === undefined ? namedPaths(scope, use) : resolveGlobs(scope, globs, `${at}/default`),
      }),
    ];
  const from = resolveExpression(scope, part.from, `${at}/from`, ["context", "payload"]);
  return from ? [{ from }] : [];
}

export function resolvePattern(
  scope: Scope,
  written: ManifestPattern | undefined,
  at: Pointer,
): FilePattern | undefined {
  if (written === undefined) return undefined;
  const parts = Array.isArray(written)
    ? written.flatMap((part, index) => resolvePart(scope, part, childOf(at, index)))
    : resolvePart(scope, written, at);
  checkTakesSome(scope, parts, at);
  if (parts.every((part) => typeof part === "string")) return unique(parts);
  const [first] = parts;
  return parts.length === 1 && typeof first === "object" && "use" in first ? first : { parts };
}
