// The files that a run writes from templates. Each is written under `jobs/<run>/`, and for the active run also at the
// top level, which is the `output` itself. A marker beside the run's mirror says how far this machine has got.

import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { realPath, sha256, writeAtomically } from "@rsa/compiler/node";
import { readsVariable } from "@rsa/compiler/template-paths";
import { messageOf, type Notice, type Projection } from "@rsa/schemas";
import type { RunEvent, Turn } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { withContents } from "../step/evidence.ts";
import { checkpointAt } from "../store/checkpoint-at.ts";
import { pagesOf, turnsIn } from "../store/pages.ts";
import type { Store } from "../store/store.ts";
import { treeOf } from "../store/tree.ts";
import { DeliveredFiles, isTemplated } from "../workspace/delivered.ts";
import { resolveInside } from "../workspace/paths.ts";
import { prepareRsaFolder, rsaFolderOf } from "../workspace/rsa-folder.ts";
import { fileNameOf } from "../workspace/run-names.ts";
import type { Escaping } from "../workspace/templates/escaping.ts";

export interface Rendered {
  /** Relative to the run's tree. */
  written: string[];
  failures: { template: string; output: string; error: string }[];
  /** Each names a file that a deliverable replaced, and where its copy is. */
  notices: Notice[];
}

/** The run's history up to `seq` has been rendered into `tree`. */
type Marker = Pick<Head, "token" | "seq"> & { tree?: string };

const ESCAPING: Record<string, Escaping> = { ".json": "json", ".html": "html", ".htm": "html" };
/** A deliverable's path may come from a payload, and must not replace the ledger or a git hook. */
const PROTECTED = /(^|\/)\.(rsa|git)(\/|$)/i;

const loadTemplates = () => import("../workspace/templates/render.ts");
const nothingRendered = (): Rendered => ({ written: [], failures: [], notices: [] });

const markerFileOf = ({ workspace }: Store, { skill, runId }: Head): string =>
  join(rsaFolderOf(workspace), skill, `${fileNameOf(runId)}.rendered`);

/** Returns undefined if the marker is missing, cut short, or of an earlier run with this name. */
function readMarker(store: Store, head: Head): Marker | undefined {
  try {
    const marker: Marker = JSON.parse(readFileSync(markerFileOf(store, head), "utf8"));
    return marker.token === head.token ? marker : undefined;
  } catch {
    return undefined;
  }
}

function writeMarker(store: Store, head: Head): void {
  prepareRsaFolder(store.workspace);
  const marker: Marker = { token: head.token, tree: head.checkpoint.tree, seq: head.seq };
  writeAtomically(markerFileOf(store, head), JSON.stringify(marker));
}

const isBehind = ({ seq, tree }: Marker, { checkpoint }: Head): boolean =>
  seq < checkpoint.movedAt || tree !== checkpoint.tree;

function isTriggered({ triggerOn }: Projection, events: RunEvent[]): boolean {
  const isTrigger = (name: string): boolean => triggerOn.includes(name);
  const isAlways = triggerOn.length === 0 || isTrigger("*") || isTrigger("STATE_TRANSITION");
  return events.some(({ type, payload }) => type === "STATE_TRANSITION" && (isAlways || isTrigger(payload.signal)));
}

/** Reading a long history is costly, so only as much is read as some template may show. */
async function historyFor(store: Store, head: Head, projections: Projection[]): Promise<RunEvent[]> {
  const { pathsIn } = await loadTemplates();
  const paths = projections.flatMap(({ template, output }) => [template, output]).flatMap(pathsIn);
  if (readsVariable(paths, "events")) return store.events(head, { limit: head.seq });
  if (readsVariable(paths, "transitions"))
    return (await store.events(head, { types: ["STATE_TRANSITION"] })).filter(({ seq }) => seq <= head.seq);
  return store.events(head, { after: head.checkpoint.movedAt - 1, limit: 1 });
}

function variablesOf({ model, runId, checkpoint }: Head, history: RunEvent[]): object {
  const events = history.filter(({ type }) => type !== "PROJECTION_FAILED");
  const transitions = events.flatMap(({ type, timestamp, payload }) =>
    type === "STATE_TRANSITION" ? [{ from: payload.from, to: payload.to, signal: payload.signal, timestamp }] : [],
  );
  const { state, context, movedAt } = checkpoint;
  // The time of the last move, and not the clock's, so that rendering again gives the same bytes.
  const timestamp = events.find(({ seq }) => seq === movedAt)?.timestamp;
  const times = { lastUpdated: timestamp, timestamp };
  return {
    ...context,
    ...times,
    skillName: model.name,
    currentState: state,
    current_state: state,
    jobId: runId,
    context,
    events,
    transitions,
  };
}

/** Returns where a deliverable goes, from the tree and with links resolved. Values cannot lead it out of the folder that `output` spells out. */
async function pathsOf(tree: string, output: string, { runId }: Head, variables: object) {
  const job = fileNameOf(runId);
  const path = (await loadTemplates()).renderTemplate(output, { ...variables, jobId: job }, "none");
  if (/(^|[/\\])\.{0,2}$/.test(path)) throw new Error(`Its output, "${path}", names no file.`);
  const folder = isTemplated(output) ? output.replace(/[^/]*?\{\{.*/s, "") : "";
  const folderName = folder === "" ? "the workspace" : folder;
  const resolved = (one: string): string => {
    const inTree = relative(realPath(tree), resolveInside(tree, one)).replaceAll("\\", "/");
    if (PROTECTED.test(inTree)) throw new Error(`${path} is inside .rsa or .git.`);
    resolveInside(join(tree, folder), join(tree, inTree), folderName);
    return inTree;
  };
  const paths = { top: resolved(path), copy: resolved(join(dirname(path), "jobs", job, basename(path))) };
  const filledIn = isTemplated(output) ? path.slice(folder.length).split(/[/\\]/) : [];
  // With no folder at all, as in `{{title}}.md`, a value with a slash could reach any folder of the project.
  const isBareName = !output.includes("/") && !/^\{\{[^}]*\}\}\}?$/.test(output);
  if (filledIn.includes("..") || (isBareName && filledIn.length > 1))
    throw new Error(`Its output, "${path}", leads out of the folder of "${output}".`);
  return paths;
}

/**
 * Writes deliverables as the run stood at `head`. `triggeredAt` is given when there is no marker. An earlier release,
 * which kept no records, may then have written them already, and a person may have edited them since.
 */
async function write(store: Store, head: Head, projections: Projection[], rendered: Rendered, triggeredAt?: number) {
  const { renderTemplate } = await loadTemplates();
  const variables = variablesOf(await withContents(store, head), await historyFor(store, head, projections));
  const active = await store.findHead(head.skill);
  // The active run of another worktree has no claim on this one's files.
  const isActive = active?.runId === head.runId || active?.checkpoint.tree !== head.checkpoint.tree;
  for (const { file, template, output } of projections) {
    try {
      const tree = treeOf(store, head);
      const files = new DeliveredFiles({ workspace: store.workspace, tree }, join(head.skill, fileNameOf(head.runId)));
      const { top, copy } = await pathsOf(tree, output, head, variables);
      const text = renderTemplate(template, variables, ESCAPING[extname(top).toLowerCase()] ?? "none");
      const paths = isActive ? [copy, top] : [copy];
      const isUnrecorded = !files.hasRecord(copy) && existsSync(join(tree, copy));
      const areTwins = isUnrecorded && files.digest(copy) === files.digest(top);
      const wasWritten = (since: number): boolean =>
        files.digest(copy) === sha256(text) || (!areTwins && statSync(join(tree, copy)).mtimeMs >= since);
      if (isUnrecorded && triggeredAt !== undefined && wasWritten(triggeredAt)) {
        for (const path of paths) files.record(path, text);
        continue;
      }
      const isOurs = (path: string): boolean =>
        files.hasRecord(path) ? files.isUnedited(path) : areTwins || files.hasCopyInJobs(path);
      for (const path of paths.filter((one) => !isOurs(one))) {
        const kept = files.keepCopy(path, text);
        const message = `A deliverable replaces ${path}, which is not as a run left it. A copy is kept in ${kept}.`;
        if (kept) rendered.notices.push({ code: "deliverable-replaced", message });
      }
      for (const path of paths) {
        files.write(path, text);
        rendered.written.push(path);
      }
    } catch (error) {
      rendered.failures.push({ template: file, output, error: messageOf(error) });
    }
  }
}

/** Writes each deliverable that an event after `after` triggers, as the run stood when it was last triggered. */
async function renderAfter(store: Store, head: Head, after: number, rendered: Rendered, isFirstLook = false) {
  const { projections } = head.model;
  const lastTrigger = new Map<Projection, Turn>();
  if (projections.length === 0) return;
  for await (const turn of turnsIn(pagesOf(store, head, { after })))
    for (const projection of projections) if (isTriggered(projection, turn)) lastTrigger.set(projection, turn);
  const endOf = (turn: Turn): RunEvent => turn.at(-1) as RunEvent;
  for (const turn of [...new Set(lastTrigger.values())].sort((a, b) => endOf(a).seq - endOf(b).seq)) {
    const { seq, timestamp } = endOf(turn);
    const then = seq === head.seq ? head.checkpoint : await checkpointAt(store, head, seq);
    const due = projections.filter((projection) => lastTrigger.get(projection) === turn);
    const checkpoint = { ...then, tree: head.checkpoint.tree };
    await write(store, { ...head, seq, checkpoint }, due, rendered, isFirstLook ? Date.parse(timestamp) : undefined);
  }
}

/** Whether this machine is known to owe the run a rendering. It reads one small file. */
export function isRenderingBehind(store: Store, head: Head): boolean {
  const marker = head.model.projections.length > 0 ? readMarker(store, head) : undefined;
  return marker !== undefined && isBehind(marker, head);
}

/** Writes whatever the run's history has triggered, and this machine has not written yet. */
export async function renderPending(store: Store, head: Head): Promise<Pick<Rendered, "failures" | "notices">> {
  const rendered = nothingRendered();
  if (head.model.projections.length === 0) return rendered;
  let marker = readMarker(store, head);
  // A marker that is ahead of the ledger itself dates from before a backup was restored.
  if (marker && marker.seq > head.seq && marker.seq > (await store.head(head)).seq) marker = undefined;
  if (marker && (marker.seq > head.seq || !isBehind(marker, head))) return rendered;

  const after = marker && marker.tree === head.checkpoint.tree ? marker.seq : 0;
  await renderAfter(store, head, after, rendered, marker === undefined);
  let reached = head;
  // A slower process must not leave an older report over a newer one.
  const latest = rendered.written.length > 0 ? await store.findHead(head.skill, head.runId) : undefined;
  if (latest?.token === head.token && latest.checkpoint.movedAt !== head.checkpoint.movedAt) {
    await renderAfter(store, latest, head.seq, { ...rendered, failures: [] });
    reached = latest;
  }
  writeMarker(store, reached);
  return rendered;
}

/** Writes every deliverable again. Each is rendered as the run stood when it was last triggered, which gives the same bytes. */
export async function renderFromHistory(store: Store, head: Head): Promise<Rendered> {
  const rendered = nothingRendered();
  await renderAfter(store, head, 0, rendered);
  return rendered;
}

/** Makes the top-level deliverables those of the run that has become active. */
export async function renderActive(store: Store, head: Head): Promise<Rendered> {
  const rendered = await renderFromHistory(store, head);
  const tree = treeOf(store, head);
  const files = new DeliveredFiles({ workspace: store.workspace, tree });
  const variables = variablesOf(await withContents(store, head), []);
  for (const { file, output } of head.model.projections) {
    try {
      const { top } = await pathsOf(tree, output, head, variables);
      // It is another run's, and removing it loses nothing.
      if (!rendered.written.includes(top) && files.hasCopyInJobs(top)) files.remove(top);
    } catch (error) {
      if (!rendered.failures.some(({ template }) => template === file))
        rendered.failures.push({ template: file, output, error: messageOf(error) });
    }
  }
  return rendered;
}
