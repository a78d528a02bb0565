import { basename, dirname, extname, join, relative, sep } from "node:path";
import { writeAtomically } from "@rsa/compiler/disk";
import { type LedgerEvent, messageOf, type Projection } from "@rsa/schemas";
import { turnsOf } from "../runs/history.ts";
import type { Head, Host } from "../runs/host.ts";
import { fold } from "../runs/standing.ts";
import { resolveInside } from "../workspace/files.ts";
import { type Escaping, renderTemplate } from "./templates.ts";

export interface Rendered {
  /** Relative to the workspace. */
  written: string[];
  failures: { template: string; output: string; error: string }[];
}

const ESCAPING: Record<string, Escaping> = { ".json": "json", ".html": "html", ".htm": "html" };
/** A deliverable's path may come from a payload, and must not replace the ledger or a git hook. */
const PROTECTED = /^\.(rsa|git)$/i;

const signalOf = ({ payload }: LedgerEvent): string => payload.signal as string;

function isTriggered({ triggerOn }: Projection, signals: string[]): boolean {
  return triggerOn.length === 0 || triggerOn.some((trigger) => ["*", "STATE_TRANSITION", ...signals].includes(trigger));
}

/** Reading a long history is costly, so only as much is read as some template may show. */
async function historyFor(host: Host, head: Head, projections: Projection[]): Promise<LedgerEvent[]> {
  const text = projections.map(({ template, output }) => template + output).join();
  const ledger = await host.ledger();
  if (/\{\{[^}]*(\bevents\b|@root\s*[})])|\{\{\{?\s*(json|toJson) (this|\.)\s*\}/.test(text))
    return ledger.events(head, { limit: head.seq });
  if (/\btransitions\b/.test(text))
    return (await ledger.events(head, { types: ["STATE_TRANSITION"] })).filter(({ seq }) => seq <= head.seq);
  return ledger.events(head, { after: head.standing.movedAt - 1, limit: 1 });
}

function variablesOf({ model, runId, standing }: Head, history: LedgerEvent[]): object {
  const events = history.filter(({ type }) => type !== "PROJECTION_FAILED");
  const transitions = events.flatMap(({ type, timestamp, payload: { from, to, signal } }) =>
    type === "STATE_TRANSITION" ? [{ from, to, signal, timestamp }] : [],
  );
  const { state, context, movedAt } = standing;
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

async function write(host: Host, head: Head, projections: Projection[], rendered: Rendered): Promise<void> {
  const ledger = await host.ledger();
  const variables = variablesOf(head, await historyFor(host, head, projections));
  const isActive = (await ledger.findRun(head.skill))?.runId === head.runId;
  for (const { file, template, output } of projections) {
    try {
      const path = renderTemplate(output, variables, "none");
      if (/(^|[/\\])\.{0,2}$/.test(path)) throw new Error(`Its output, "${path}", names no file.`);
      const text = renderTemplate(template, variables, ESCAPING[extname(path).toLowerCase()] ?? "none");
      const places = [join(dirname(path), "jobs", head.runId, basename(path)), path].map((one) =>
        placeOf(host.workspace, one),
      );
      for (const place of isActive ? places : places.slice(0, 1)) {
        writeAtomically(place, text);
        rendered.written.push(relative(resolveInside(host.workspace, "."), place));
      }
    } catch (error) {
      rendered.failures.push({ template: file, output, error: messageOf(error) });
    }
  }
}

/** Renders the deliverables that the moves by these signals trigger. */
export async function renderDeliverables(host: Host, head: Head, signals: string[]): Promise<Rendered> {
  const projections = head.model.projections.filter((projection) => isTriggered(projection, signals));
  const rendered: Rendered = { written: [], failures: [] };
  if (projections.length === 0) return rendered;
  await write(host, head, projections, rendered);
  // A slower process must not leave an older report over a newer one.
  const latest = await host.head(head);
  if (latest.standing.movedAt !== head.standing.movedAt) await renderFromHistory(host, latest, projections);
  return rendered;
}

/** Renders each deliverable as the run stood when it was last triggered, which gives what was written then. */
export async function renderFromHistory(
  host: Host,
  head: Head,
  projections = head.model.projections,
): Promise<Rendered> {
  const events = await (await host.ledger()).events(head, { limit: head.seq });
  const turns = turnsOf(events);
  const rendered: Rendered = { written: [], failures: [] };
  for (const projection of projections) {
    const triggers = (event: LedgerEvent): boolean =>
      event.type === "STATE_TRANSITION" && isTriggered(projection, [signalOf(event)]);
    const seq = turns.findLast((turn) => turn.some(triggers))?.at(-1)?.seq;
    if (seq !== undefined)
      await write(host, { ...head, seq, standing: fold(events.slice(0, seq)) }, [projection], rendered);
  }
  return rendered;
}
