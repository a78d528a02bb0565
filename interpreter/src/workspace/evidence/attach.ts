import { isJsonObject, type Json, type JsonObject, type Model } from "@rsa/schemas";
import { badEvidence, claimsReference, type EvidenceReference } from "./reference.ts";
import type { EvidenceSource } from "./registry.ts";
import { payloadSlots, valueIn, withValue } from "./slots.ts";

/** By JSON Pointer into a signal's payload, a file to import or a reference to one. */
export type Attachments = Record<string, EvidenceSource | { reference: EvidenceReference }>;

const MOST_ATTACHMENTS = 32;

const hasShape = (value: unknown, keys: string): value is JsonObject =>
  isJsonObject(value) && Object.keys(value).sort().join() === keys;

function check(model: Model, type: string, payload: JsonObject, attachments: Attachments): void {
  if (!isJsonObject(attachments) || Object.keys(attachments).length > MOST_ATTACHMENTS)
    throw badEvidence(`The evidence must be a JSON object with at most ${MOST_ATTACHMENTS} pointers.`);
  const slots = payloadSlots(model, type);
  for (const [pointer, given] of Object.entries<unknown>(attachments)) {
    const slot = slots.find((one) => one.pointer === pointer);
    if (!slot) {
      const declared = [...new Set(slots.map((one) => one.pointer))].join(", ");
      throw badEvidence(
        `${type} takes no evidence at ${pointer}. ${declared ? `It does at ${declared}.` : "Send the value in the payload."}`,
      );
    }
    if (valueIn(payload, pointer) !== undefined)
      throw badEvidence(`${pointer} is in the payload and in the evidence. Send it once.`);
    const isSource = hasShape(given, "media_type,path") && typeof given.path === "string";
    if (!isSource && !(hasShape(given, "reference") && claimsReference(given.reference)))
      throw badEvidence(
        `Give ${pointer} as {"path": …, "media_type": "${slot.mediaType}"}, or as {"reference": {"$evidence": …}}.`,
      );
  }
}

/** The payload with a reference at each pointer. A retry takes those of the `recorded` payload, and reads no file. */
export async function attach(
  run: { model: Model; import(source: EvidenceSource): Promise<EvidenceReference> },
  { type, payload: sent }: { type: string; payload: JsonObject },
  attachments: Attachments,
  recorded?: JsonObject,
): Promise<{ payload: JsonObject; evidence: Record<string, EvidenceReference> }> {
  check(run.model, type, sent, attachments);
  let payload = sent;
  const evidence: Record<string, EvidenceReference> = {};
  for (const [pointer, given] of Object.entries(attachments)) {
    let reference: unknown;
    if ("reference" in given) reference = given.reference;
    else if (!recorded) reference = await run.import(given);
    // Where the first signal had no reference, the two payloads must differ.
    else reference = [valueIn(recorded, pointer)].find(claimsReference) ?? { $evidence: null };
    payload = withValue(payload, pointer, reference as Json);
    evidence[pointer] = reference as EvidenceReference;
  }
  return { payload, evidence };
}
