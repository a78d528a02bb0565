import { fileURLToPath } from "node:url";
import type { Worker } from "node:worker_threads";
import type { Model } from "@rsa/schemas";
import type { CheckResult } from "../4-check/check.ts";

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
  readonly #answers = new Map<number, (result: CheckResult) => void>();
  /** The thread has failed or ended. What it leaves is checked here, where the same fault is reported. */
  readonly #gone: Promise<undefined>;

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
      .on("message", ({ id, result }: Answer) => this.#answers.get(id)?.(result))
      .on("error", () => {});
    this.#gone = new Promise((resolve) => this.#worker.once("exit", () => resolve(undefined)));
  }

  /** If the other thread has not begun on the model when this one is free, this one checks it. */
  async check(model: Model): Promise<CheckResult> {
    const taken = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const offer = { id: this.#answers.size, model, witnesses: this.#witnesses, taken };
    const answer = new Promise<CheckResult>((resolve) => this.#answers.set(offer.id, resolve));
    if (model.states.length <= MOST_STATES) this.#worker.postMessage(offer);
    const { checkModel } = await import("../4-check/check.ts");
    return (claim(offer) ? undefined : await Promise.race([answer, this.#gone])) ?? checkModel(model);
  }

  close(): void {
    this.#worker.postMessage("end");
  }
}
