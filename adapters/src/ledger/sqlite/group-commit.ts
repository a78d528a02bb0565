import type { Chain, Connection } from "./connection.ts";
import { IN_MEMORY, sqliteCode } from "./driver.ts";
import { inNextTurn } from "./next-turn.ts";
import { Writer } from "./writer.ts";

/** A function may run twice, and must change nothing if it gives false. Only a chain can go to another thread. */
type Work = Chain | (() => boolean);

interface Waiting {
  work: Work;
  resolve(stored: boolean | Promise<boolean>): void;
}

/** A smaller group does not repay the trip to the writer. */
const FEWEST_SENT = 16;
/** So many commits in such groups show a load that repays the writer's start. */
const COMMITS_BEFORE_WRITER = 256;
/** With one to store and one to follow, the writer never idles. Further commits gather meanwhile. */
const MOST_GROUPS_SENT = 2;
/** After a turn that brought one commit only, the next ones do not wait for a turn. The count holds under a faked clock. */
const LONE_SPELL = { ms: 4, commits: 16 };

const isChain = ({ work }: Waiting): boolean => typeof work !== "function";

function answer(group: Waiting[], results: boolean[]): void {
  for (const [index, { resolve }] of group.entries()) resolve(results[index] as boolean);
}

function fail(group: Waiting[], error: unknown): void {
  for (const { resolve } of group) resolve(Promise.reject(error));
}

/** Gathers commits for a turn of the event loop, unless there is only one caller, so that they share a flush to disk. */
export class GroupCommit {
  readonly #db: Connection;
  readonly #underWay = new Set<Promise<unknown>>();
  #waiting: Waiting[] = [];
  #isFirst = true;
  /** Since when there seems to be one caller, and how many commits have not waited since. */
  #loneCaller: { since: number; commits: number } | undefined;
  #writer: Writer | undefined;
  #untilWriter: number;
  #lastSent: Promise<unknown> | undefined;
  /** How many of this thread's writes wait for the writer. It is sent nothing meanwhile. */
  #holds = 0;

  constructor(db: Connection) {
    this.#db = db;
    this.#untilWriter = db.file === IN_MEMORY ? Infinity : COMMITS_BEFORE_WRITER;
  }

  /** Resolves after the flush. */
  add(work: Work): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.#waiting.push({ work, resolve }) > 1) this.#loneCaller = undefined;
      // Most commands commit once, and have nothing to wait for.
      else if (this.#isFirst) this.#flush();
      // Callers who begin together are still found.
      else if (this.#skipsTurn()) void Promise.resolve().then(() => this.#flush());
      else inNextTurn(() => this.#endTurn());
      this.#isFirst = false;
    });
  }

  /** Runs a write of this thread once the writer is idle, so that it meets no lock of ours and overtakes no answer. */
  alone<T>(write: () => Promise<T>): Promise<T> {
    if (!this.#writer?.load) return write();
    this.#holds++;
    const written = Promise.resolve(this.#lastSent)
      .then(write)
      .finally(() => {
        this.#holds--;
        this.#flush();
      });
    this.#track(written.catch(() => {}));
    return written;
  }

  /** Lets the commits that were asked for end first. */
  async close(): Promise<void> {
    while (this.#waiting.length > 0 || this.#underWay.size > 0) {
      this.#flush();
      await Promise.all(this.#underWay);
    }
    this.#untilWriter = Infinity;
    await this.#writer?.close();
  }

  #skipsTurn(): boolean {
    const lone = this.#loneCaller;
    return lone !== undefined && lone.commits++ < LONE_SPELL.commits && Date.now() - lone.since < LONE_SPELL.ms;
  }

  #endTurn(): void {
    const isLone = this.#waiting.length === 1 && !this.#writer?.load;
    this.#loneCaller = isLone ? { since: Date.now(), commits: 0 } : undefined;
    this.#flush();
  }

  #flush(): void {
    const load = this.#writer?.load ?? 0;
    if (this.#waiting.length === 0 || load >= MOST_GROUPS_SENT || this.#holds > 0) return;
    const group = this.#waiting.splice(0);
    const writer = (load > 0 || group.length >= FEWEST_SENT) && group.every(isChain) && this.#writerFor(group);
    if (!writer) {
      this.#track(this.#store(group));
      return;
    }
    // Callers who are all answered at once would all wait at once, and the two threads would only take turns.
    for (const part of load === 0 ? [group.splice(0, group.length >> 1), group] : [group]) {
      this.#lastSent = this.#send(writer, part);
      this.#track(this.#lastSent);
    }
  }

  #writerFor({ length }: Waiting[]): Writer | undefined {
    this.#untilWriter -= length;
    if (this.#untilWriter <= 0) {
      this.#untilWriter = Infinity;
      this.#writer = Writer.start(this.#db.file);
    }
    return this.#writer?.isReady ? this.#writer : undefined;
  }

  #track(storing: Promise<unknown>): void {
    const stored = storing.finally(() => this.#underWay.delete(stored));
    this.#underWay.add(stored);
  }

  async #send(writer: Writer, group: Waiting[]): Promise<void> {
    try {
      this.#db.checkFiles();
      const results = await writer.store(group.map(({ work }) => work as Chain));
      if (results) answer(group, results);
      // This thread meets the same fault, and knows what to wait for and what to say.
      else this.#track(this.#store(group));
    } catch (error) {
      fail(group, error);
    }
    // Only now, since those that have gathered may rest on this group.
    this.#flush();
  }

  async #store(group: Waiting[]): Promise<void> {
    const db = this.#db;
    const all = (): boolean[] => group.map(({ work }) => (Array.isArray(work) ? db.follow(work) : work()));
    try {
      await this.alone(async () => answer(group, await db.write(all)));
    } catch (error) {
      // All was rolled back. Alone, each meets only its own fault, but none need wait again for a lock that was not freed.
      const isShared = group.length === 1 || sqliteCode((error as Error).cause) === "BUSY";
      if (isShared) fail(group, error);
      else await Promise.all(group.map((one) => this.#store([one])));
    }
  }
}
