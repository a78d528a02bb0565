import { RsaError } from "@rsa/schemas";
import { type Checkpoint, NOT_STARTED } from "../checkpoint.ts";
import type { OwedChild, OwedWork } from "../owed-work.ts";

/** `bytes` is the length of the history as JSONL. */
type Stored = Checkpoint & { bytes: number };

interface Version1 {
  version?: undefined;
  standing: Omit<Checkpoint, "version" | "owed"> & { actionDue?: number; childrenDue?: Omit<OwedChild, "kind">[] };
  bytes: number;
}

/** Version 3 only adds optional fields. */
type Version2 = Omit<Stored, "version"> & { version: 2 };

function toVersion2({ standing: { actionDue, childrenDue = [], ...rest }, bytes }: Version1): Version2 {
  const owed: OwedWork[] = childrenDue.map((child) => ({ kind: "child", ...child }));
  if (actionDue !== undefined) owed.push({ kind: "action", seq: actionDue });
  return { version: 2, ...rest, owed, bytes };
}

/** Upgrades on reading, since a checkpoint is opaque to a `Ledger`. The run's next commit stores the new form. */
export function readCheckpoint(json: object): Stored {
  let stored = json as Version1 | Version2 | Stored;
  if (stored.version === undefined) stored = toVersion2(stored);
  if (stored.version === 2) stored = { ...stored, version: 3 };
  const version: number = stored.version;
  if (version === NOT_STARTED.version) return stored;
  throw new RsaError(
    "storage",
    `This run has a checkpoint of version ${version}, from a newer rsa-statecharts. Upgrade the package.`,
  );
}
