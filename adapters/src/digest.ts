import { createHash } from "node:crypto";
import { canonicalJson } from "@rsa/schemas";

/** SHA-256 in hex of a value's JSON, whatever the order of its keys. */
export const digestOf = (value: unknown): string => createHash("sha256").update(canonicalJson(value)).digest("hex");

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
