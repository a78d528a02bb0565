import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { JsonObject, Remark, StatePath } from "@rsa/schemas";
import { packageFile } from "../hosts/package-files.ts";
import thread from "./checker-thread.js?raw";

export interface Checked {
  remarks: Remark[];
  /** The payload with which the checker took each transition. */
  witnesses: { from: StatePath; signal: string; payload?: JsonObject }[];
}

/** Checks skills in turn on another thread, since a check can take seconds, in which no request would be answered. */
export class Checker {
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  check(dir: string): Promise<Checked> {
    const checked = this.#queue.then(() => this.#ask(dir));
    // A thread that has thrown is gone, so the next check starts another.
    this.#queue = checked.catch(() => (this.#worker = undefined));
    return checked;
  }

  async #ask(dir: string): Promise<Checked> {
    this.#worker ??= new Worker(thread, {
      eval: true,
      workerData: pathToFileURL(packageFile("dist/lib/compiler.js")).href,
    });
    const answered = once(this.#worker, "message");
    this.#worker.postMessage(dir);
    // It must not keep the process alive once the server has closed.
    this.#worker.unref();
    return (await answered)[0];
  }
}
