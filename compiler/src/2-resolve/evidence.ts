import type { JsonObject } from "@rsa/schemas";
import { type EvidenceSlot, isJsonObject, type Json, type Pointer, type State } from "@rsa/schemas";
import { isMediaType, PROJECTIONS } from "../machine/model/media-types.ts";
import { childOf, follow, keysOf } from "../machine/model/pointer.ts";
import { closest, listOf, quote, suggest } from "../machine/model/wording.ts";
import { defined, invalid, type Scope } from "./scope.ts";

const asksForFile = (value: unknown): boolean =>
  isJsonObject(value) && (!!value.required || Object.values(value).some(asksForFile));

/**
 * The first release took anything under `evidence`, so a faulty entry is a note, and is left out. One with `required`
 * is an error, since leaving it out would open a gate.
 */
export function resolveEvidence(scope: Scope, states: State[]): EvidenceSlot[] | undefined {
  const { document, manifest } = scope;
  if (manifest.evidence === undefined) return undefined;
  const signals = [...new Set(states.flatMap(({ transitions }) => transitions.map(({ signal }) => signal)))];

  function fault(at: Pointer, message: string, help?: string): [] {
    const severity = asksForFile(follow(manifest, keysOf(at))) ? "error" : undefined;
    document.complain({ code: "invalid-evidence", severity, message, help, at, on: "key" });
    return [];
  }

  function entriesOf(map: Json, at: Pointer): [key: string, value: Json, at: Pointer][] {
    if (!isJsonObject(map)) return map === null ? [] : fault(at, "This must be a map.");
    const entries = Object.entries(map).filter(([key]) => !key.startsWith("x-"));
    return entries.map(([key, value]) => [key, value, childOf(at, key)]);
  }

  function slotsOf(map: Json, parent: Pointer, signal?: string): EvidenceSlot[] {
    return entriesOf(map, parent).flatMap(([pointer, rule, at]) => {
      if (!pointer.startsWith("/")) return fault(at, `${quote(pointer)} is no JSON Pointer. It starts with a slash.`);
      const { media_type: mediaType, projection, required = false } = isJsonObject(rule) ? rule : ({} as JsonObject);
      if (!isMediaType(mediaType))
        return fault(at, `\`media_type\` must be ${listOf(Object.keys(PROJECTIONS), "or")}.`);
      if (projection !== undefined && projection !== PROJECTIONS[mediaType])
        return fault(at, `The projection of ${quote(mediaType)} is ${quote(PROJECTIONS[mediaType])}.`);
      if (typeof required !== "boolean") return fault(at, "`required` must be true or false.");
      const slip = Object.keys(rule as JsonObject).find((key) => key !== "required" && closest(key, ["required"]));
      if (slip) invalid(scope, childOf(at, slip), `Unknown key ${quote(slip)}.`, "Did you mean `required`?");
      return defined<EvidenceSlot>({ signal, pointer, mediaType, required: required || undefined });
    });
  }

  return entriesOf(manifest.evidence, "/evidence").flatMap(([key, value, at]) => {
    if (key === "context") return slotsOf(value, at);
    if (key !== "signals") return fault(at, `Unknown key ${quote(key)}.`, suggest(key, ["signals", "context"]));
    return entriesOf(value, at).flatMap(([signal, map, signalAt]) =>
      signals.includes(signal)
        ? slotsOf(map, signalAt, signal)
        : fault(signalAt, `No transition takes ${quote(signal)}.`, suggest(signal, signals)),
    );
  });
}
