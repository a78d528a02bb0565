import { type Stats, statSync } from "node:fs";
import { dirname } from "node:path";

/** Within one tick of a file system's clock, a second change leaves the same time. None has a longer tick. */
const LONGEST_TICK_MS = 2000;

const statOf = (file: string): Stats | undefined => statSync(file, { throwIfNoEntry: false });

/** The files that a connection has open: the database, its log and the log's index. */
export class LedgerFiles {
  readonly #folder: string;
  /** The database comes first, by the name that it was opened under. */
  readonly #inodes: [file: string, inode: number | undefined][];
  /** The folder's time when all were last found, if any change since must have moved it. */
  #foundAt: number | undefined;

  constructor(name: string, realPath: string) {
    this.#folder = dirname(realPath);
    this.#inodes = [name, `${realPath}-wal`, `${realPath}-shm`].map((file) => [file, statOf(file)?.ino]);
  }

  /**
   * One that was deleted or replaced. Once the log is looked at, Linux has the next flush write its inode too.
   * So it is left alone while its folder has not changed.
   */
  lost(): string | undefined {
    const now = Date.now();
    const changedAt = statOf(this.#folder)?.ctimeMs ?? Number.NaN;
    const inDoubt = changedAt === this.#foundAt ? this.#inodes.slice(0, 1) : this.#inodes;
    const [lost] = inDoubt.find(([file, inode]) => statOf(file)?.ino !== inode) ?? [];
    this.#foundAt = lost === undefined && now - changedAt > LONGEST_TICK_MS ? changedAt : undefined;
    return lost;
  }
}
