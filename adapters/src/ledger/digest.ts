import { createHash } from "node:crypto";

/** A short stand-in for names of any length and content, where a file system or an index sets limits. */
export function digest(...names: string[]): string {
  return createHash("sha256").update(JSON.stringify(names)).digest("hex").slice(0, 32);
}
