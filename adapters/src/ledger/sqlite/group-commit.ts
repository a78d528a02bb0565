import { setImmediate } from "node:timers";
import type { Connection } from "./connection.ts";
import { sqliteCode } from "./driver.ts";

/** Stores one commit. It may run twice, and must change nothing if it returns false. */
type Work = () => boolean;

interface Waiting {
  work: Work;
  resolve(stored: boolean): void;
  reject(error: unknown): void;
}

/** Stores the commits of one turn of the event loop in one transaction, so that they share a flush to disk. */
export class GroupCommit {
  readonly #db: Connection;
  readonly #waiting: Waiting[] = [];
  readonly #underWay = new Set<Promise<void>>();

  constructor(db: Connection) {
    this.#db = db;
  }

  /** Resolves with what `work` returned, once that is on disk. */
  add(work: Work): Promise<boolean> {
    return new Promise((resolve, reject) => {
      // The imported `setImmediate` also works while an app's test fakes the global one.
      if (this.#waiting.push({ work, resolve, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  /** Resolves once the commits that were asked for have ended. */
  async close(): Promise<void> {
    this.#flush();
    await Promise.all(this.#underWay);
  }

  #flush(): void {
    if (this.#waiting.length === 0) return;
    const storing = this.#store(this.#waiting.splice(0)).finally(() => this.#underWay.delete(storing));
    this.#underWay.add(storing);
  }

  async #store(group: Waiting[]): Promise<void> {
    try {
      const results = await this.#db.write(() => group.map(({ work }) => work()));
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as boolean);
    } catch (error) {
      // All were rolled back. Each is tried alone, so that only a faulty one fails, unless the fault is another's lock.
      const failsAll = group.length === 1 || sqliteCode((error as Error).cause) === "BUSY";
      if (failsAll) for (const { reject } of group) reject(error);
      else await Promise.all(group.map((one) => this.#store([one])));
    }
  }
}
