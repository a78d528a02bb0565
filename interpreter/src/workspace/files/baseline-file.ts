import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256, writeAtomically } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import type { Digest, RawPath } from "./git.ts";
import type { TreeId } from "./objects.ts";

/** The ignore rules that stand in no `.gitignore`, by the prefix of each repository's paths: `""`, `"vendor/lib/"`. */
export type Excludes = Record<RawPath, string>;

/** The files as they stood. It is kept in `.rsa/files` under its hash, which a ledger holds. This is a stored format. */
export interface Baseline {
  /** Without it, `tree` has the digests of the bytes on disk, and the store has no contents. */
  version?: 2;
  tree: TreeId;
  /** For the baseline of the base: `HEAD` at the run's start, which `tree` is of. */
  commit?: string;
  excludes: Excludes;
  /** The files that count beside those of `tree`, with the digests of their bytes. */
  named: [path: string, digest: Digest | null][];
  /** The files that were deliverables of a templated `output`. Earlier releases did not record them. */
  deliverables?: string[];
}

export const baselinesIn = (store: string): string => join(store, "baselines");

/** Returns the baseline's id. */
export function writeBaseline(store: string, baseline: Baseline): string {
  const text = JSON.stringify(baseline);
  const id = sha256(text);
  writeAtomically(join(baselinesIn(store), id), text);
  return id;
}

function findBaseline(store: string, id: string): Baseline | undefined {
  const file = join(baselinesIn(store), id);
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  return sha256(text) === id ? (JSON.parse(text) as Baseline) : undefined;
}

export function readBaseline(store: string, id: string): Baseline {
  const baseline = findBaseline(store, id);
  if (baseline) return baseline;
  const mend = "Put that folder back, go on in the workspace where the run began, or start a new run.";
  throw new RsaError("baseline-lost", `The baseline of a file gate is not in ${store}. ${mend}`);
}

/** Throws if the folder cannot be read, since a caller may delete what no baseline needs. */
export function allBaselines(store: string): Baseline[] {
  const ids = existsSync(baselinesIn(store)) ? readdirSync(baselinesIn(store)) : [];
  return ids.flatMap((id) => findBaseline(store, id) ?? []);
}
