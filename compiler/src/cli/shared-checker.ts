import { fileURLToPath } from "node:url";
import type { Worker } from "node:worker_threads";
import type { Model } from "@rsa/schemas";
import type { CheckResult } from "../3-check/check.ts";

export interface Offer {
  id: number;
  model: Model;
  witnesses: boolean;
  /** Shared memory, which the thread that takes the offer sets. */
  taken: Int32Array;
}

export interface Answer {
  id: number;
  result: CheckResult;
}

/** A message spells out each witness, and those of a larger skill come to too much. */
const MOST_STATES = 200;

export const claim = ({ taken }: Offer): boolean => Atomics.exchange(taken, 0, 1) === 0;

/**
 * Has a second thread check models while this one reads the next skills. Shared by phase and not by skill, since most
 * of the time goes to warming up code, which each thread then does for only its half.
 */
export class SharedChecker {
  readonly #witnesses: boolean;
  readonly #worker: Worker;
  /** The offers that this thread has not yet tried to take. */
  readonly #open = new Set<Offer>();
  readonly #results = new Map<number, CheckResult>();
  #offered = 0;
  /** The thread has failed or ended. What it leaves is checked here, where the same fault is reported. */
  #isGone = false;
  #wake: (() => void) | undefined;

  /** Undefined where there is no second core, or no thread is to be had. */
  static start(witnesses: boolean): SharedChecker | undefined {
    if (process.getBuiltinModule("node:os").availableParallelism() < 2) return undefined;
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const program = fileURLToPath(new URL("../bin/checker-thread.js", import.meta.url));
    try {
      // By default a thread reserves so much for its code that a limit on address space would end the process.
      return new SharedChecker(new Worker(program, { resourceLimits: { codeRangeSizeMb: 32 } }), witnesses);
    } catch {
      return undefined;
    }
  }

  private constructor(worker: Worker, witnesses: boolean) {
    this.#witnesses = witnesses;
    this.#worker = worker
      .on("message", ({ id, result }: Answer) => {
        this.#results.set(id, result);
        this.#wake?.();
      })
      .on("error", () => {})
      .on("exit", () => {
        this.#isGone = true;
        this.#wake?.();
      });
  }

  /** Offers a model to the other thread. The function gives its result, and meanwhile checks what nobody has begun on. */
  offer(model: Model): () => Promise<CheckResult> {
    const taken = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const offer = { id: this.#offered++, model, witnesses: this.#witnesses, taken };
    this.#open.add(offer);
    if (model.states.length <= MOST_STATES) this.#worker.postMessage(offer);
    return () => this.#resultOf(offer);
  }

  async #resultOf(offer: Offer): Promise<CheckResult> {
    const { checkModel } = await import("../3-check/check.ts");
    for (;;) {
      // Answers arrive only between turns.
      await new Promise((resolve) => setImmediate(resolve));
      const result = this.#results.get(offer.id);
      if (result) {
        this.#results.delete(offer.id);
        this.#open.delete(offer);
        return result;
      }
      const next = this.#claimNext();
      if (next) this.#results.set(next.id, checkModel(next.model));
      else if (this.#isGone) return checkModel(offer.model);
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  #claimNext(): Offer | undefined {
    for (const offer of this.#open) {
      this.#open.delete(offer);
      if (claim(offer)) return offer;
    }
    return undefined;
  }

  close(): void {
    this.#worker.postMessage("end");
  }
}
