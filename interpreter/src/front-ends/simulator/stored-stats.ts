import { setImmediate } from "node:timers/promises";
import { type FoundRun, getOrMake } from "@rsa/schemas";
import { findRuns } from "../../operations/find.ts";
import { type Observation, observe } from "../../operations/stats/observations.ts";
import { Tally } from "../../operations/stats/stats.ts";
import type { Store } from "../../store/store.ts";
import type { Counted, Measured } from "./protocol.ts";
import { revisionOf } from "./run-entry.ts";
import { statsDrawingOf } from "./stats-drawing.ts";

const REASONS_SHOWN = 20;

function reasonsIn(observations: Observation[]): Measured["reasons"] {
  const counts = new Map<string, Map<string, number>>();
  for (const seen of observations) {
    if (seen.figure !== "refusals") continue;
    const reasons = getOrMake(counts, JSON.stringify([seen.state, seen.signal]), () => new Map<string, number>());
    reasons.set(seen.cause, (reasons.get(seen.cause) ?? 0) + 1);
  }
  return [...counts].flatMap(([key, reasons]) => {
    const [state, signal] = JSON.parse(key) as [string, string];
    const commonest = [...reasons].sort(([, a], [, b]) => b - a).slice(0, REASONS_SHOWN);
    return commonest.map(([reason, count]) => ({ state, signal, reason, count }));
  });
}

/** The figures of one skill. A history is read again only when its run has changed. */
export class StoredStats {
  readonly #store: Store;
  readonly #skill: string;
  /** By the revision of each run. */
  #observed = new Map<string, Observation[]>();
  #measured: { revision: string; reply: Measured } | undefined;

  constructor(store: Store, skill: string) {
    this.#store = store;
    this.#skill = skill;
  }

  async measure(): Promise<Measured> {
    const runs = await findRuns(this.#store, this.#skill);
    const revision = runs.map(revisionOf).join();
    if (this.#measured?.revision === revision) return this.#measured.reply;
    this.#observed = await this.#observe(runs);
    const all = [...this.#observed.values()];
    const tally = new Tally();
    for (const observations of all) tally.addRun(observations);
    const stats = tally.result(this.#skill);
    const newest = runs.at(-1);
    const picture = newest && (await statsDrawingOf((await this.#store.head(newest)).model, stats));
    this.#measured = { revision, reply: { stats, reasons: reasonsIn(all.flat()), picture } };
    return this.#measured.reply;
  }

  /** Returns those of the runs that a count has counted. */
  async behind(counted: Counted, runs: FoundRun[]): Promise<FoundRun[]> {
    const observed = await this.#observe(runs);
    const wanted = Object.entries(counted);
    const isCounted = (seen: Record<string, unknown>): boolean => wanted.every(([key, value]) => seen[key] === value);
    return runs.filter((run) => observed.get(revisionOf(run))?.some(isCounted));
  }

  async #observe(runs: FoundRun[]): Promise<Map<string, Observation[]>> {
    const observed = new Map<string, Observation[]>();
    for (const run of runs) {
      const known = this.#observed.get(revisionOf(run));
      const head = known ? undefined : await this.#store.findHead(run.skill, run.runId);
      const seen = head ? await observe(this.#store, head, run.createdAt) : known;
      if (seen) observed.set(revisionOf(run), seen);
      // SQLite answers without a pause, so other requests would wait until every history was read.
      if (head) await setImmediate();
    }
    return observed;
  }
}
