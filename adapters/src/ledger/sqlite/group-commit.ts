import type { Connection } from "./connection.ts";
import { sqliteCode } from "./driver.ts";
import { inNextTurn } from "./next-turn.ts";

interface Waiting {
  work(): boolean;
  resolve(stored: boolean | Promise<boolean>): void;
}

/** Puts the commits of one turn of the event loop in one transaction, so that they share a flush to disk. */
export class GroupCommit {
  readonly #db: Connection;
  readonly #underWay = new Set<Promise<unknown>>();
  #waiting: Waiting[] = [];
  #isFirst = true;

  constructor(db: Connection) {
    this.#db = db;
  }

  /** Resolves after the flush. `work` may run twice, and must change nothing if it gives false. */
  add(work: () => boolean): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.#waiting.push({ work, resolve }) > 1) return;
      // Most commands commit once, and have nothing to wait for.
      if (this.#isFirst) this.#flush();
      else inNextTurn(() => this.#flush());
      this.#isFirst = false;
    });
  }

  /** Lets the commits that were asked for end first. */
  async drain(): Promise<void> {
    while (this.#waiting.length > 0 || this.#underWay.size > 0) {
      this.#flush();
      await Promise.all(this.#underWay);
    }
  }

  #flush(): void {
    const group = this.#waiting.splice(0);
    if (group.length === 0) return;
    const stored = this.#store(group).finally(() => this.#underWay.delete(stored));
    this.#underWay.add(stored);
  }

  async #store(group: Waiting[]): Promise<void> {
    try {
      const results = await this.#db.write(() => group.map(({ work }) => work()));
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as boolean);
    } catch (error) {
      // All was rolled back. Alone, each meets only its own fault, but none need wait again for a lock that was not freed.
      const isShared = group.length === 1 || sqliteCode((error as Error).cause) === "BUSY";
      if (isShared) for (const { resolve } of group) resolve(Promise.reject(error));
      else await Promise.all(group.map((one) => this.#store([one])));
    }
  }
}
