import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn, sha256 } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";

const LONGEST_NAME = 200;

/** Windows takes such a name for a device, and drops a final dot. */
const SPECIAL_ON_WINDOWS = /^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)|\.$/gi;

/** A run may be named after a branch or an order. What would read as a flag, a path or another name is refused. */
export function checkRunId(id: string): string {
  const isMisleading = /^$|^[-./\\\s]|\s$|\.\.[/\\]|[\p{Cc}\p{Cs}\p{Bidi_Control}]/u.test(id);
  if (typeof id === "string" && !isMisleading && Buffer.byteLength(id) <= LONGEST_NAME) return id;
  throw new RsaError(
    "bad-job",
    `${JSON.stringify(id)} cannot name a run. Use one line of up to ${LONGEST_NAME} bytes, without "../", that starts with none of "-", "." and "/" and has no space at either end.`,
  );
}

/** A run's id as a file name that is safe everywhere, and is no other run's: `feat/login` is `feat%2Flogin`. */
export function fileNameOf(runId: string): string {
  const escaped = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
  const plain = runId.replace(/[^\p{L}\p{M}\p{N}_.-]/gu, escaped);
  const name = process.platform === "win32" ? plain.replace(SPECIAL_ON_WINDOWS, escaped) : plain;
  return Buffer.byteLength(name) <= LONGEST_NAME ? name : `~${sha256(runId)}`;
}

/**
 * The usual disks of macOS and Windows take `Fix` and `fix` for one name, so two such runs would write over each other's
 * files. This refuses the second on such a disk. `folder` holds the files of the skill's runs.
 */
export function checkFilesAreFree(folder: string, runId: string): void {
  const taken = [".jsonl", ".rendered", ".logs"]
    .map((ending) => fileNameOf(runId) + ending)
    .filter((name) => existsSync(join(folder, name)));
  if (taken.every((name) => namesIn(folder).includes(name))) return;
  throw new RsaError(
    "bad-job",
    `${JSON.stringify(runId)} differs from another run's name only in letter case or in how an accent is encoded, so on this disk the two would share their files. Spell it as that run does, or choose another name.`,
  );
}

/** Returns an id that is short enough to type. Ids sort in the order in which their runs started. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/\D/g, "");
  return `${time.slice(0, 8)}-${time.slice(8, 14)}-${randomUUID().slice(0, 8)}`;
}
