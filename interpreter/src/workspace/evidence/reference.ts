import { sha256 } from "@rsa/compiler/node";
import { isJsonObject, type Json, type MediaType, RsaError } from "@rsa/schemas";

export type EvidenceReceipt = {
  version: "rsa-evidence/v1";
  run_id: string;
  id: string;
  sha256: string;
  byte_length: number;
  media_type: MediaType;
  canonicalization?: "rsa-json/v1";
};

/** Stands for an imported file, where the skill's `evidence` allows. */
export type EvidenceReference = { $evidence: EvidenceReceipt };

export const badEvidence = (message: string): RsaError => new RsaError("bad-evidence", message);

export const isBadEvidence = (error: unknown): error is RsaError =>
  error instanceof RsaError && error.code === "bad-evidence";

/** Whether a value is meant as a reference, well made or not. */
export const claimsReference = (value: unknown): value is { $evidence: Json } =>
  isJsonObject(value) && Object.hasOwn(value, "$evidence");

/** Each value that is meant as a reference, at any depth. */
export function referencesIn(value: unknown): { $evidence: Json }[] {
  if (claimsReference(value)) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(referencesIn) : [];
}

export function referenceTo(text: string, mediaType: MediaType, runId: string): EvidenceReference {
  const digest = sha256(text);
  return {
    $evidence: {
      version: "rsa-evidence/v1",
      run_id: runId,
      id: sha256(JSON.stringify([runId, digest, mediaType])),
      sha256: digest,
      byte_length: Buffer.byteLength(text),
      media_type: mediaType,
      ...(mediaType === "application/json" && { canonicalization: "rsa-json/v1" }),
    },
  };
}

/** The form `rsa-json/v1`. An object would put keys such as "2" before "10", so none is built. */
export function sortedJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${sortedJson(value[key] as Json)}`).join()}}`;
}
