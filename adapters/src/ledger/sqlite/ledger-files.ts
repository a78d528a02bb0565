import { type Stats, statSync } from "node:fs";
import { dirname } from "node:path";

/** Within one tick of a file system's clock, a second change leaves the same time. None has a longer tick. */
const LONGEST_TICK_MS = 2000;

const statOf = (file: string): Stats | undefined => statSync(file, { throwIfNoEntry: false });

/** The files that a connection has open: the database, its log and the log's index. */
export class LedgerFiles {
  readonly #folder: string;
  /** The database is listed by the name that it was opened under. */
  readonly #inodes: [file: string, inode: number | undefined][];
  /** That name, if it leads through a link. A link can be replaced while the folder stays as it is. */
  readonly #link: string | undefined;
  /** The folder as it was when all files were last found, unless that was so soon after a change that another could hide. */
  #checked: Stats | undefined;

  constructor(name: string, realPath: string) {
    this.#folder = dirname(realPath);
    this.#link = name === realPath ? undefined : name;
    this.#inodes = [name, `${realPath}-wal`, `${realPath}-shm`].map((file) => [file, statOf(file)?.ino]);
  }

  /**
   * Returns a file that was deleted or replaced. After a `stat` of the log, Linux has the next flush write its inode too,
   * so the files are left alone while their folder has not changed.
   */
  lost(): string | undefined {
    const now = Date.now();
    const folder = statOf(this.#folder);
    const isUnchanged = folder && folder.ctimeMs === this.#checked?.ctimeMs && folder.ino === this.#checked.ino;
    const inDoubt = this.#inodes.filter(([file]) => !isUnchanged || file === this.#link);
    const [lost] = inDoubt.find(([file, inode]) => statOf(file)?.ino !== inode) ?? [];
    this.#checked = lost === undefined && folder && now - folder.ctimeMs > LONGEST_TICK_MS ? folder : undefined;
    return lost;
  }
}
