import { follow, keysOf } from "@rsa/compiler/machine";
import type { EvidenceSlot, Json, JsonObject, Model } from "@rsa/schemas";
import { claimsReference } from "./reference.ts";

export const contextSlots = ({ evidence = [] }: Model): EvidenceSlot[] =>
  evidence.filter(({ signal }) => signal === undefined);

/** A signal's own slots, and each route by which its payload reaches a slot of the context. */
export function payloadSlots(model: Model, type: string): EvidenceSlot[] {
  const ofContext = contextSlots(model);
  return [
    ...(model.evidence ?? []).filter(({ signal }) => signal === type),
    ...ofContext.filter(({ pointer }) => model.contextKeys.includes(keysOf(pointer)[0] ?? "")),
    ...ofContext.map((slot) => ({ ...slot, pointer: `/contextUpdates${slot.pointer}` })),
  ];
}

export const valueIn = (values: JsonObject, pointer: string): unknown => follow(values, keysOf(pointer));

/** A copy with the value at the pointer. Objects on the way are made where they are missing. */
export function withValue(values: JsonObject, pointer: string, value: Json): JsonObject {
  function put(parent: unknown, [key, ...rest]: string[]): Json {
    if (key === undefined) return value;
    const child = put(follow(parent, [key]), rest);
    return Array.isArray(parent)
      ? Object.assign([...parent], { [key]: child })
      : { ...(parent as JsonObject | undefined), [key]: child };
  }
  return put(values, keysOf(pointer)) as JsonObject;
}

export const needsFile = (pointer: string, name: string): string =>
  `${pointer} of the ${name} must come from a file. Import the file as evidence, and send its reference there.`;

/** Returns why a payload lacks a file that the skill requires, if it does. A value for the context may be left out. */
export function missingFile(slots: EvidenceSlot[], payload: JsonObject = {}): string | undefined {
  const lacking = slots.find(({ pointer, required, signal }) => {
    const value = valueIn(payload, pointer);
    return required && !claimsReference(value) && (signal !== undefined || value !== undefined);
  });
  return lacking && needsFile(lacking.pointer, "payload");
}
