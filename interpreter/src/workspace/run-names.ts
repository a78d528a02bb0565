import { RsaError } from "@rsa/schemas";
import { sha256 } from "./files.ts";

const LONGEST_NAME = 200;
/** Most names. It is tried first, since a pattern with Unicode classes is slow to compile. */
const PLAIN = /^\w[\w.-]*$/;

/** A run may be named after a branch or an order. What would read as a flag, a path or another name is refused. */
export function checkRunId(id: string): string {
  const isMisleading = !PLAIN.test(id) && /^$|^[-./\\\s]|\s$|\.\.[/\\]|[\p{Cc}\p{Cs}\p{Bidi_Control}]/u.test(id);
  if (typeof id === "string" && !isMisleading && Buffer.byteLength(id) <= LONGEST_NAME) return id;
  throw new RsaError(
    "bad-job",
    `${JSON.stringify(id)} cannot name a run. Use one line of up to ${LONGEST_NAME} bytes, without "../", that starts with none of "-", "." and "/" and has no space at either end.`,
  );
}

/** A run's id as a file name that is safe everywhere, and is no other run's: `feat/login` is `feat%2Flogin`. */
export function fileNameOf(runId: string): string {
  const escaped = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
  const name = PLAIN.test(runId) ? runId : runId.replace(/[^\p{L}\p{M}\p{N}_.-]/gu, escaped);
  return Buffer.byteLength(name) <= LONGEST_NAME ? name : `~${sha256(runId)}`;
}
