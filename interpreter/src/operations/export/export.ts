import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { holdsToken, redactText } from "@rsa/adapters/redact";
import { type JsonObject, RsaError } from "@rsa/schemas";
import { definitionBody } from "../../history/definition.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { readCheckpoint } from "../../history/migrations/checkpoint.ts";
import { placeOfSecret, redactEvent, redactStored } from "../../history/secrets.ts";
import { pagesOf } from "../../store/pages.ts";
import type { Store } from "../../store/store.ts";
import { treeOf } from "../../store/tree.ts";
import { evidenceIdsIn } from "../../workspace/evidence/registry.ts";
import { isDelivered } from "../../workspace/files/baseline.ts";
import { readBaseline } from "../../workspace/files/baseline-file.ts";
import { digestsOf } from "../../workspace/files/digests.ts";
import { toText } from "../../workspace/files/git.ts";
import { withFiles } from "../../workspace/files/working-files.ts";
import { replay } from "../replay/replay.ts";
import { type ExportedRun, FORMAT, writeExport } from "./file.ts";
import { endFault, filesFault, finalBaseline, MIGRATED, scopeOfRun, whyNoFiles } from "./findings.ts";

/** A slip in the file's name must not cost a file of the project. */
function checkReplaceable(file: string): void {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || (found.isFile() && found.size === 0)) return;
  const start = Buffer.alloc(100);
  if (found.isFile()) {
    const handle = openSync(file, "r");
    readSync(handle, start);
    closeSync(handle);
  }
  if (!start.includes(`"${FORMAT}"`))
    throw new RsaError("file-exists", `${file} exists, and is no export of a run. Name another file, or remove it.`);
}

async function earlierDefinitions(store: Store, head: Head): Promise<ExportedRun["earlier_definitions"]> {
  const found: NonNullable<ExportedRun["earlier_definitions"]> = {};
  for await (const page of pagesOf(store, head, { types: ["RUN_MIGRATED"] })) {
    for (const { type, payload } of page)
      if (type === "RUN_MIGRATED")
        found[payload.previous_hash] = JSON.parse(definitionBody(await store.definition(payload.previous_hash)));
  }
  return Object.keys(found).length > 0 ? found : undefined;
}

async function evidenceOf(store: Store, head: Head): Promise<Record<string, string>> {
  const ledger = await store.ledger();
  const texts: Record<string, string> = {};
  for await (const page of pagesOf(store, head)) {
    for (const id of evidenceIdsIn(page)) {
      const text = texts[id] ?? (await ledger.evidence?.(head, id));
      if (text !== undefined) texts[id] = text;
    }
  }
  return texts;
}

async function filesOf(
  store: Store,
  head: Head,
  file: string,
): Promise<Pick<ExportedRun, "files" | "deliverables"> & { fault?: string }> {
  const id = finalBaseline(head);
  if (id === undefined) return { fault: whyNoFiles(head) };
  // The run's worktree may have been merged and removed.
  const tree = [treeOf(store, head)].find(existsSync) ?? store.workspace;
  try {
    return await withFiles({ workspace: store.workspace, tree }, async (working) => {
      const baseline = readBaseline(working.site.store, id);
      const then = await digestsOf(working, baseline);
      const now = new Set(working.paths().map(toText));
      // Earlier releases recorded a `.gitignore` that ignores itself, which no commit carries.
      for (const path of baseline.version ? [] : then.keys()) {
        if (basename(path) === ".gitignore" && !now.has(path) && existsSync(join(tree, path))) then.delete(path);
      }
      const { isLeftOut, mayBeDelivered } = scopeOfRun(head);
      const deliverables = [...new Set([...then.keys(), ...now])].filter(
        (path) => mayBeDelivered(path) && isDelivered(working, baseline, path, !then.has(path)),
      );
      const files = Object.fromEntries([...then].filter(([path]) => !isLeftOut(path) && !deliverables.includes(path)));
      return { files, deliverables, fault: await filesFault(working, head, { files, deliverables }, file) };
    });
  } catch (error) {
    if (!(error instanceof RsaError)) throw error;
    return { fault: error.code === "baseline-lost" ? whyNoFiles(head) : error.message };
  }
}

const holdsSecret = (place: string, why: string): RsaError =>
  new RsaError(
    "holds-secret",
    `Nothing was exported, since ${place} looks like a secret, and ${why}. Keep it out of the next run, for example in an environment variable.`,
  );

async function* redactedPages(store: Store, head: Head): AsyncGenerator<RunEvent[]> {
  for await (const page of pagesOf(store, head)) yield page.map(redactEvent);
}

/** Throws if the run holds a secret that cannot be hidden, since it would then no longer verify. */
async function checkSecrets(store: Store, head: Head, run: ExportedRun): Promise<void> {
  if (holdsToken(JSON.stringify([run.definition, run.earlier_definitions])))
    throw holdsSecret("a token or key in the skill's own files", "the skill is exported as it is");
  for (const [id, text] of Object.entries(run.evidence ?? {}))
    if (redactText(text) !== text) throw holdsSecret(`a part of the evidence ${id}`, "evidence is known by its digest");

  const places: string[] = [];
  for await (const page of pagesOf(store, head)) {
    for (const event of page) {
      const place = placeOfSecret(event.payload, redactEvent(event).payload, "payload");
      if (place !== undefined) places.push(`${place} of event ${event.seq}`);
    }
  }
  if (places.length === 0 || run.earlier_definitions) return;
  const { bytes: _, ...checkpoint } = readCheckpoint(run.checkpoint);
  const { matches, difference } = await replay(store, { ...head, checkpoint }, undefined, redactedPages(store, head));
  if (!matches)
    throw holdsSecret(
      places.slice(0, 5).join(", or "),
      `without it the run does not replay at event ${difference?.seq}`,
    );
}

/** Writes a run with all that a replay of it needs, and its secrets hidden. Returns what is known to keep it from verifying. */
export async function exportRun(store: Store, head: Head, file: string): Promise<string[]> {
  checkReplaceable(file);
  const { skill, runId, seq, bytes, definition, checkpoint, model } = head;
  const earlier = await earlierDefinitions(store, head);
  const { fault, ...files } = await filesOf(store, head, file);
  const run: ExportedRun = {
    format: FORMAT,
    version: 1,
    skill,
    run_id: runId,
    seq,
    checkpoint: redactStored({ ...checkpoint, bytes } as object as JsonObject) as JsonObject,
    definition: JSON.parse(definitionBody(definition)),
    earlier_definitions: earlier,
    evidence: model.evidence || earlier ? await evidenceOf(store, head) : undefined,
    ...files,
  };
  await checkSecrets(store, head, run);
  await writeExport(file, run, redactedPages(store, head));
  return [endFault(head), earlier && MIGRATED, fault].filter((one) => one !== undefined);
}
