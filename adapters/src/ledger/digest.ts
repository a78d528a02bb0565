import { sha256 } from "@rsa/compiler/node";

/** A short stand-in for names of any length and content, where a file system or an index sets limits. */
export function digest(...names: string[]): string {
  return sha256(JSON.stringify(names)).slice(0, 32);
}
