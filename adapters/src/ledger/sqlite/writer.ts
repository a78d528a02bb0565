import type { Worker } from "node:worker_threads";
import { storageError } from "../format.ts";
import { FLUSH_EACH_COMMIT } from "../migrations/sqlite.ts";
import { BLOCK_MS, type Chain } from "./connection.ts";
import { findDriver } from "./driver.ts";
import { inNextTurn } from "./next-turn.ts";
import program from "./writer-thread.cjs?raw";

/** Whether each chain was stored. Undefined if all were rolled back. */
type Results = boolean[] | undefined;

/** Memory that both threads see. Each holds 0 or 1. */
type Flags = Record<"isBusy" | "isStopped", Int32Array>;

const sharedFlag = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

const LONGEST_STOP_MS = 5000;

/** Each run in a group writes a page or two. By default the log would be copied to the database after a dozen groups. */
const SETUP = `${FLUSH_EACH_COMMIT}; PRAGMA wal_autocheckpoint = 8000`;

/** The driver aborts the process if it has an error to throw in a thread that is being ended. */
function stop({ isBusy, isStopped }: Flags): void {
  Atomics.store(isStopped, 0, 1);
  Atomics.wait(isBusy, 0, 1, LONGEST_STOP_MS);
}

/** A second thread, with a connection of its own, that commits while this one works out the next steps. */
export class Writer {
  readonly #worker: Worker;
  readonly #asked: { resolve(results: Results): void; reject(error: Error): void }[] = [];
  readonly #ended: Promise<void>;
  #state: "starting" | "ready" | "closed" = "starting";

  /** Undefined where no thread is to be had. */
  static start(file: string): Writer | undefined {
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    try {
      const { main, options } = findDriver(BLOCK_MS);
      const flags = { isBusy: sharedFlag(), isStopped: sharedFlag() };
      const workerData = { file, main, options, setup: SETUP, ...flags };
      // It needs none of the app's preloads, nor the address space that a thread reserves for code by default.
      const bare = { execArgv: [], env: {}, resourceLimits: { codeRangeSizeMb: 32 } };
      return new Writer(new Worker(program, { eval: true, workerData, ...bare }), file, flags);
    } catch {
      return undefined;
    }
  }

  private constructor(worker: Worker, file: string, flags: Flags) {
    let fault: unknown;
    const onExit = (): void => stop(flags);
    process.on("exit", onExit);
    // Answers that kept coming would leave the app's timers and sockets no turn.
    worker.on("message", (message) => inNextTurn(() => this.#hear(message))).on("error", (error) => (fault = error));
    this.#worker = worker;
    worker.unref();
    this.#ended = new Promise<unknown>((resolve) => worker.once("exit", resolve)).then(() => {
      process.off("exit", onExit);
      this.#state = "closed";
      const message = `The thread that writes to ${file} has ended, so the step may or may not be stored. Read the run before you send it again.`;
      for (const { reject } of this.#asked.splice(0)) reject(storageError(message, fault));
    });
  }

  get isReady(): boolean {
    return this.#state === "ready";
  }

  /** The groups that it has yet to answer for. */
  get load(): number {
    return this.#asked.length;
  }

  store(chains: Chain[]): Promise<Results> {
    return new Promise((resolve, reject) => {
      this.#worker.postMessage(chains);
      this.#asked.push({ resolve, reject });
      this.#worker.ref();
    });
  }

  close(): Promise<void> {
    this.#state = "closed";
    this.#worker.postMessage("end");
    this.#worker.ref();
    return this.#ended;
  }

  #hear(message: Results | "ready"): void {
    if (this.#state === "closed") return;
    if (message === "ready") this.#state = "ready";
    else this.#asked.shift()?.resolve(message);
    if (this.#asked.length === 0) this.#worker.unref();
  }
}
