import { sha256 } from "@rsa/compiler/node";
import { canonicalJson } from "@rsa/schemas";

/** SHA-256 in hex of a value's JSON, whatever the order of its keys. */
export const digestOf = (value: unknown): string => sha256(canonicalJson(value));

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
