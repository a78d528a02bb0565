import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, extname, join, relative, sep } from "node:path";
import { namesIn, writeAtomically } from "@rsa/compiler/node";
import { readsVariable } from "@rsa/compiler/template-paths";
import { messageOf, type Projection } from "@rsa/schemas";
import { applyEvent, NOT_STARTED } from "../history/checkpoint.ts";
import type { RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { withContents } from "../step/evidence.ts";
import { pagesOf, turnsIn } from "../store/pages.ts";
import type { Store } from "../store/store.ts";
import { treeOf } from "../store/tree.ts";
import { resolveInside } from "../workspace/paths.ts";
import { fileNameOf } from "../workspace/run-names.ts";
import type { Escaping } from "../workspace/templates/escaping.ts";
import { pathsIn, renderTemplate } from "../workspace/templates/render.ts";

export interface Rendered {
  /** Relative to the run's tree. */
  written: string[];
  failures: { template: string; output: string; error: string }[];
}

const ESCAPING: Record<string, Escaping> = { ".json": "json", ".html": "html", ".htm": "html" };
/** A deliverable's path may come from a payload, and must not replace the ledger or a git hook. */
const PROTECTED = /^\.(rsa|git)$/i;

function isTriggered({ triggerOn }: Projection, events: RunEvent[]): boolean {
  const isTrigger = (name: string): boolean => triggerOn.includes(name);
  const isAlways = triggerOn.length === 0 || isTrigger("*") || isTrigger("STATE_TRANSITION");
  return events.some(({ type, payload }) => type === "STATE_TRANSITION" && (isAlways || isTrigger(payload.signal)));
}

/** Reading a long history is costly, so only as much is read as some template may show. */
async function historyFor(store: Store, head: Head, projections: Projection[]): Promise<RunEvent[]> {
  const texts = projections.flatMap(({ template, output }) => [template, output]);
  const paths = (await Promise.all(texts.map(pathsIn))).flat();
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

function placeOf(workspace: string, path: string): string {
  const file = resolveInside(workspace, path);
  const parts = relative(resolveInside(workspace, "."), file).split(sep);
  if (parts.some((part) => PROTECTED.test(part))) throw new Error(`${path} is inside .rsa or .git.`);
  return file;
}

/** In a path, a run's name must not lead to another folder. */
const outputOf = (output: string, { runId }: Head, variables: object): string =>
  renderTemplate(output, { ...variables, jobId: fileNameOf(runId) }, "none");

async function write(store: Store, head: Head, projections: Projection[], rendered: Rendered): Promise<void> {
  const variables = variablesOf(await withContents(store, head), await historyFor(store, head, projections));
  const active = await store.findHead(head.skill);
  // The active run of another worktree has no claim on this one's files.
  const isActive = active?.runId === head.runId || active?.checkpoint.tree !== head.checkpoint.tree;
  for (const { file, template, output } of projections) {
    try {
      const path = await outputOf(output, head, variables);
      if (/(^|[/\\])\.{0,2}$/.test(path)) throw new Error(`Its output, "${path}", names no file.`);
      const text = await renderTemplate(template, variables, ESCAPING[extname(path).toLowerCase()] ?? "none");
      const tree = treeOf(store, head);
      const places = [join(dirname(path), "jobs", fileNameOf(head.runId), basename(path)), path].map((one) =>
        placeOf(tree, one),
      );
      for (const place of isActive ? places : places.slice(0, 1)) {
        writeAtomically(place, text);
        rendered.written.push(relative(resolveInside(tree, "."), place));
      }
    } catch (error) {
      rendered.failures.push({ template: file, output, error: messageOf(error) });
    }
  }
}

/** Renders the deliverables that a commit's events trigger, and gives those that failed. */
export async function renderDeliverables(store: Store, head: Head, events: RunEvent[]): Promise<Rendered["failures"]> {
  const projections = head.model.projections.filter((projection) => isTriggered(projection, events));
  const rendered: Rendered = { written: [], failures: [] };
  if (projections.length === 0) return [];
  await write(store, head, projections, rendered);
  // A slower process must not leave an older report over a newer one.
  const latest = await store.head(head);
  if (latest.checkpoint.movedAt !== head.checkpoint.movedAt) await renderFromHistory(store, latest, projections, head);
  return rendered.failures;
}

/** Renders each deliverable as the run stood when it was last triggered, which gives what was written then. With `since`, only those triggered after it. */
export async function renderFromHistory(
  store: Store,
  head: Head,
  projections = head.model.projections,
  since: Pick<Head, "seq" | "checkpoint"> = { seq: 0, checkpoint: NOT_STARTED },
): Promise<Rendered> {
  const triggered = new Map<Projection, Head>();
  let { checkpoint } = since;
  const turns = projections.length > 0 ? turnsIn(pagesOf(store, head, { after: since.seq })) : [];
  for await (const turn of turns) {
    checkpoint = turn.reduce(applyEvent, checkpoint);
    const then = {
      ...head,
      seq: (turn.at(-1) as RunEvent).seq,
      checkpoint: { ...checkpoint, tree: head.checkpoint.tree },
    };
    for (const projection of projections) if (isTriggered(projection, turn)) triggered.set(projection, then);
  }
  const rendered: Rendered = { written: [], failures: [] };
  for (const projection of projections) {
    const then = triggered.get(projection);
    if (then) await write(store, then, [projection], rendered);
  }
  return rendered;
}

/** Makes the top-level deliverables those of the run that has become active. Gives those that failed. */
export async function renderActive(store: Store, head: Head): Promise<Rendered["failures"]> {
  const { written, failures } = await renderFromHistory(store, head);
  const tree = treeOf(store, head);
  const variables = variablesOf(await withContents(store, head), []);
  for (const { file, output } of head.model.projections) {
    try {
      const place = placeOf(tree, await outputOf(output, head, variables));
      if (!written.includes(relative(resolveInside(tree, "."), place)) && isCopyFromJobs(place)) rmSync(place);
    } catch (error) {
      if (!failures.some(({ template }) => template === file))
        failures.push({ template: file, output, error: messageOf(error) });
    }
  }
  return failures;
}

/** Then it is some run's deliverable, unedited, and removing it loses nothing. */
function isCopyFromJobs(file: string): boolean {
  const jobs = join(dirname(file), "jobs");
  const copies = namesIn(jobs).map((run) => join(jobs, run, basename(file)));
  return existsSync(file) && copies.some((copy) => existsSync(copy) && readFileSync(copy).equals(readFileSync(file)));
}
