import type { RunKey } from "@rsa/schemas";

/** Short enough to type, and in the order of their start when sorted. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/\D/g, "");
  return `${time.slice(0, 8)}-${time.slice(8, 14)}-${crypto.randomUUID().slice(0, 8)}`;
}

/** The first pattern is quicker to compile. */
export const shellWord = (text: string): string =>
  /^[\w./-]+$/.test(text) || /^[\p{L}\p{N}_./-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** A command for a message. It names the run, since the reader's active run may be another. */
export function commandOn({ skill, runId }: RunKey, verb: string): string {
  return `\`rsa ${verb} ${shellWord(skill)} --job ${shellWord(runId)}\``;
}
