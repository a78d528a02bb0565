import type { RunKey } from "@rsa/schemas";

/** Returns a text as one word of a shell command. */
export const shellWord = (text: string): string =>
  /^[\p{L}\p{N}_./-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** A command for a message. It names the run, since the reader's active run may be another. */
export function commandOn({ skill, runId }: RunKey, verb: string): string {
  return `\`rsa ${verb} ${shellWord(skill)} --job ${shellWord(runId)}\``;
}
