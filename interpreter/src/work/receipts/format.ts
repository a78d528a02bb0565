// A receipt: the file that a successful run of a required skill leaves in the change. This is a stored format.

import { type Actor, isJsonObject, type JsonObject, messageOf } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";

export const RECEIPT_FORMAT = "rsa-receipt";

/** The id of a file's contents in git, or null for a file that is not there. */
export type BlobId = string | null;

/** As much of an event as a replay reads. */
export type ReceiptEvent = Pick<RunEvent, "type" | "actor"> & { source?: RunEvent["source"]; payload: JsonObject };

export interface Receipt {
  format: typeof RECEIPT_FORMAT;
  version: 1;
  /** The version of the package that wrote it. */
  written_by: string;
  skill: string;
  skill_digest: string;
  run_id: string;
  /** The commit that the run's change was held against. */
  base?: string;
  /** The digests of all that a person agreed to and the run relies on, also in earlier runs. */
  agreed: string[];
  /** The texts that its events refer to, by id. */
  evidence?: Record<string, string>;
  /** Each governed file of the change, as the base had it and as the run left it. */
  files: Record<string, [base: BlobId, left: BlobId]>;
  /** The turns that moved the run. */
  turns: ReceiptEvent[][];
}

/** A receipt of no run. It holds only a person's yes, for a project whose required skills do not ask about tests. */
export interface Agreement extends Pick<Receipt, "format" | "version" | "written_by" | "agreed"> {
  /** What they agreed to, for a reader. Only the digests count. */
  agreed_to: string[];
  by: Actor;
}

/** It has a line for each file and each turn, which keeps it small and lets a reviewer read it. */
export function receiptText({ files, turns, ...head }: Receipt): string {
  const member = ([key, value]: [string, unknown]): string => `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  const indented = (lines: string[]): string => lines.map((line) => `\n    ${line}`).join(",");
  const members = [
    ...Object.entries(head)
      .filter(([, value]) => value !== undefined)
      .map(member),
    `"files": {${indented(Object.entries(files).map(member))}\n  }`,
    `"turns": [${indented(turns.map((turn) => JSON.stringify(turn)))}\n  ]`,
  ];
  return `{\n  ${members.join(",\n  ")}\n}\n`;
}

const isListOf = (value: unknown, fits: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(fits);
const isEvent = (event: unknown): boolean => isJsonObject(event) && isJsonObject(event.payload);
const isId = (id: unknown): boolean => typeof id === "string" && /^[\da-f]{40,64}$/.test(id);

/** Returns the receipt in a text, or else a sentence on why there is none. */
export function parseReceipt(text: string): Receipt | Agreement | string {
  let found: unknown;
  try {
    found = JSON.parse(text.trim());
  } catch (error) {
    return `It is not JSON: ${messageOf(error)}.`;
  }
  if (!isJsonObject(found) || found.format !== RECEIPT_FORMAT) return `It has no "format": "${RECEIPT_FORMAT}".`;
  if (found.version !== 1) return "A newer rsa-statecharts wrote it, so upgrade the package here.";
  const isText = (one: unknown): boolean => typeof one === "string";
  if (found.agreed_to && isListOf(found.agreed, isText) && isJsonObject(found.by)) return found as unknown as Agreement;
  const isWhole =
    [found.skill, found.skill_digest, found.run_id].every(isText) &&
    (found.base === undefined || isId(found.base)) &&
    isListOf(found.agreed, isText) &&
    isJsonObject(found.files) &&
    Object.values(found.files).every((ids) => isListOf(ids, (id) => id === null || isId(id))) &&
    isListOf(found.turns, (turn) => isListOf(turn, isEvent) && (turn as unknown[]).length > 0);
  return isWhole ? (found as unknown as Receipt) : "A part of it is missing or damaged.";
}
