import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RsaError, type RunKey, type StepNames, wordError, wordNotice } from "@rsa/schemas";
import { dueWork, isEndMissing } from "../history/due.ts";
import type { Head } from "../history/head.ts";
import { Request } from "../step/request.ts";
import type { Store } from "../store/store.ts";
import { parentOf } from "../work/family.ts";
import { whyNotHere } from "../work/reach.ts";
import { recover } from "../work/worker.ts";
import { eitherSignal } from "../workspace/cancellation.ts";

/** What a tick did about one run. `left` is for a run whose next step is for another process to take. */
export interface TickResult {
  /** Both are absent where the ledger could not be asked. */
  skill?: string;
  run_id?: string;
  outcome: "advanced" | "left" | "failed";
  state?: string;
  /** Why it was left or has failed, and what else there is to know. */
  notices: string[];
}

export interface TickOptions<Skill = string> {
  /** Only runs of these skills, and their children. A compiled skill that is named here counts as found. */
  skills?: Skill[];
  /** Go on until `signal` aborts or the interpreter is closed. Results then go to `onResult` alone. */
  watch?: boolean;
  /** The time between two looks at the ledger. By default 1,000. */
  intervalMs?: number;
  /** Ends the tick, and any command that it runs, which its run then still owes. */
  signal?: AbortSignal;
  onResult?(result: TickResult): void;
}

export interface TickCaller {
  /** The names of the compiled skills that it was given, which need no folder. */
  compiled: string[];
  names: StepNames;
  /** Stops the actions that the tick is running. */
  cancelled: AbortSignal;
}

/** A run that takes longer than this, as one with a command does, goes on beside the next. */
const HEAD_START_MS = 50;
const MOST_AT_ONCE = 64;
/** How long a watch leaves a run alone that it could not help. */
const RETRY_MS = 10_000;

class Ticker {
  readonly #store: Store;
  readonly #options: TickOptions;
  readonly #caller: TickCaller;
  readonly #busy = new Map<string, Promise<void>>();
  /** Runs that were left or have failed, for as long as they are due. */
  #stuck = new Map<string, { until: number; said: string }>();

  constructor(store: Store, options: TickOptions, caller: TickCaller) {
    this.#store = store;
    this.#options = options;
    this.#caller = caller;
  }

  /** Begins the work of each run that is due. */
  async pass(): Promise<void> {
    const due = await this.#due(Date.now());
    const names = due.map(({ skill, runId }) => `${skill}/${runId}`);
    const stillDue = new Set(names);
    this.#stuck = new Map([...this.#stuck].filter(([name]) => stillDue.has(name)));
    // Ticks that all began with the same run would only race each other.
    const offset = Math.floor(Math.random() * due.length);
    for (let turn = 0; turn < due.length && !this.#options.signal?.aborted; turn++) {
      const index = (offset + turn) % due.length;
      const name = names[index] as string;
      if (this.#busy.has(name) || (this.#stuck.get(name)?.until ?? 0) > Date.now()) continue;
      if (this.#busy.size >= MOST_AT_ONCE) await Promise.race(this.#busy.values());
      await new Promise<void>((goOn) => {
        const timer = setTimeout(goOn, HEAD_START_MS);
        const work = this.#attend(name, due[index] as RunKey).finally(() => {
          this.#busy.delete(name);
          clearTimeout(timer);
          goOn();
        });
        this.#busy.set(name, work);
      });
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.#busy.values());
  }

  async #due(now: number): Promise<RunKey[]> {
    return (await (await this.#store.existingLedger())?.dueRuns(now)) ?? [];
  }

  async #attend(name: string, due: RunKey): Promise<void> {
    let isPassing = false;
    const result = await this.#advance(due).catch((error: unknown): Omit<TickResult, "skill" | "run_id"> => {
      isPassing = error instanceof RsaError && ["storage", "archived"].includes(error.code);
      return { outcome: "failed", notices: [wordError(error, this.#caller.names)] };
    });
    if (!result) return;
    const said = JSON.stringify(result);
    const isNews = result.outcome === "advanced" || this.#stuck.get(name)?.said !== said;
    if (result.outcome !== "advanced") this.#stuck.set(name, { until: isPassing ? 0 : Date.now() + RETRY_MS, said });
    if (isNews) this.#options.onResult?.({ skill: due.skill, run_id: due.runId, ...result });
  }

  /** Undefined where there was nothing to do, or another process is doing it. */
  async #advance({ skill, runId }: RunKey): Promise<Omit<TickResult, "skill" | "run_id"> | undefined> {
    const store = this.#store;
    const head = await store.findHead(skill, runId);
    if (!head || !(await this.#isWanted(head))) return undefined;
    if (!dueWork(head, Date.now()) && !isEndMissing(head)) return undefined;
    const request = new Request(store, head, this.#caller.cancelled);
    const reasons = new Set<string>();
    await recover(request, "leave", (run, work) => {
      const reason = whyNotHere(store, run, work, this.#caller.compiled);
      if (reason !== undefined) reasons.add(reason);
      return reason !== undefined;
    });
    const hasActed = request.events.length > 0 || request.head.archived;
    if (!hasActed && reasons.size === 0) return undefined;
    const worded = [...request.notices, ...(request.parent?.notices ?? [])].map((one) =>
      wordNotice(one, this.#caller.names),
    );
    const notices = [...worded, ...reasons];
    return { outcome: hasActed ? "advanced" : "left", state: request.head.checkpoint.state, notices };
  }

  async #isWanted(head: Head): Promise<boolean> {
    const { skills } = this.#options;
    if (!skills || skills.includes(head.skill)) return true;
    const parent = await parentOf(this.#store, head);
    return parent !== undefined && this.#isWanted(parent);
  }
}

/** Does what is due: timers, actions whose process died, and children's outcomes.  */
export async function tick(store: Store, options: TickOptions, caller: TickCaller): Promise<TickResult[]> {
  const { watch, intervalMs = 1000 } = options;
  const signal = eitherSignal(store.calls.closing, options.signal);
  if (!(intervalMs > 0 && intervalMs < 2 ** 31))
    throw new RsaError("usage", `The interval must be a number of milliseconds above 0, and is ${intervalMs}.`);
  const results: TickResult[] = [];
  const onResult = (result: TickResult): void => {
    if (!watch) results.push(result);
    try {
      options.onResult?.(result);
    } catch (error) {
      process.emitWarning(`The onResult of a tick threw: ${messageOf(error)}`);
    }
  };
  const ticker = new Ticker(store, { ...options, signal, onResult }, caller);
  // A ledger that cannot be reached at the start is a mistake, and later an outage.
  await ticker.pass();
  let outage: string | undefined;
  while (watch && (await sleep(intervalMs, true, { signal }).catch(() => false))) {
    const fault = await ticker.pass().then(() => undefined, messageOf);
    if (fault !== undefined && fault !== outage) onResult({ outcome: "failed", notices: [fault] });
    outage = fault;
  }
  await ticker.settled();
  return results;
}
