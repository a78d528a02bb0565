import {
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Ledger, type LedgerEvent, messageOf, type Notice, type RunAt, type RunKey } from "@rsa/schemas";
import { prepareRsaFolder, rsaFolderOf } from "../workspace/rsa-folder.ts";
import { fileNameOf } from "../workspace/run-names.ts";
import { pageSizeOf } from "./page-size.ts";

export const linesOf = (events: LedgerEvent[]): string => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/** `bytes` is the length of the history up to `seq`. */
type Mirrored = RunAt & { bytes: number };

type History = Pick<Ledger, "events">;

const SCANNED_BYTES = 1 << 16;
/** A file that lacks more is healed, which holds one page at a time. */
const MOST_PAGES_BEHIND = 16;

function writeAt(file: number, text: Buffer, offset: number): void {
  for (let at = 0; at < text.length; ) at += writeSync(file, text, at, text.length - at, offset + at);
}

function readAt(file: number, start: number, end: number): Buffer {
  const held = Buffer.alloc(Math.max(0, end - start));
  readSync(file, held, 0, held.length, start);
  return held;
}

/** Finds out by reading. After an `fstat`, Linux records the time of the next write, which slows the ledger's flush. */
function hasSize(file: number, size: number): boolean {
  const start = Math.max(0, size - 1);
  return readSync(file, Buffer.alloc(2), 0, 2, start) === size - start;
}

/** Returns where the last whole line ends. */
function endOfLines(file: number, size: number): number {
  for (let end = size; end > 0; end -= SCANNED_BYTES) {
    const start = Math.max(0, end - SCANNED_BYTES);
    const last = readAt(file, start, end).lastIndexOf("\n");
    if (last >= 0) return start + last + 1;
  }
  return 0;
}

/**
 * A run's history as a JSONL file. Each event has a fixed offset in it, which the run's checkpoint tracks.
 * Processes that race therefore write the same bytes to the same places and need no lock,
 * and a file of the wrong size is known to need healing.
 */
export class Mirror {
  readonly #workspace: string;
  readonly #history: History;

  constructor(workspace: string, history: History) {
    this.#workspace = workspace;
    this.#history = history;
  }

  /** Adds `lines`, which belong at `offset`. A failure is only a notice, since the ledger has the events already. */
  async extend(run: Mirrored, offset: number, lines: string): Promise<Notice | undefined> {
    let file: number | undefined;
    try {
      file = this.#open(run);
      // A full disk may take only a part, and then healing meets the error.
      const isAdded = hasSize(file, offset) && writeSync(file, lines, offset) === run.bytes - offset;
      if (!isAdded && !(await this.#catchUp(run, file))) await this.#heal(run, file);
      return undefined;
    } catch (error) {
      return {
        code: "mirror-behind",
        message: `The JSONL mirror is behind (${messageOf(error)}). The ledger is whole, and the mirror heals once it can be written.`,
      };
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  /** Adds what other processes have committed, if the file ends as the history does at that place, for a line or more. */
  async #catchUp(run: Mirrored, file: number): Promise<boolean> {
    const { size } = fstatSync(file);
    const missing = Math.ceil((Math.max(0, run.bytes - size) * run.seq) / run.bytes);
    for (let count = missing + 2; count < Math.min(run.seq, MOST_PAGES_BEHIND * pageSizeOf(run)); count *= 2) {
      const events = await this.#history.events(run, { after: run.seq - count });
      const start = run.bytes - Buffer.byteLength(linesOf(events.slice(0, count)));
      const text = Buffer.from(linesOf(events));
      if (start < 0 || size > start + text.length) return false;
      if (start + text.indexOf("\n") >= size) continue;
      const held = readAt(file, start, size);
      if (!held.equals(text.subarray(0, held.length))) return false;
      writeAt(file, text.subarray(held.length), size);
      return true;
    }
    return false;
  }

  async #heal(run: Mirrored, file: number): Promise<void> {
    // Taken before the history is read, so that it counts none of the events that another process adds meanwhile.
    const { size } = fstatSync(file);
    let unchecked = endOfLines(file, size);
    // After a ledger was lost or restored from a backup, these lines may be the last copy of their events.
    const keepCopy = (): void => {
      copyFileSync(this.#pathOf(run), `${this.#pathOf(run)}.${Date.now()}.old`);
      unchecked = 0;
    };
    const limit = pageSizeOf(run);
    let offset = 0;
    for (let after: number | undefined = 0; after !== undefined; ) {
      const events = await this.#history.events(run, { after, limit });
      const text = Buffer.from(linesOf(events));
      const held = readAt(file, offset, Math.min(unchecked, offset + text.length));
      if (!held.equals(text.subarray(0, held.length))) keepCopy();
      writeAt(file, text, offset);
      offset += text.length;
      after = events[limit - 1]?.seq;
    }
    if (unchecked > offset) keepCopy();
    if (size > offset) ftruncateSync(file, offset);
  }

  #pathOf({ skill, runId }: RunKey): string {
    return join(rsaFolderOf(this.#workspace), skill, `${fileNameOf(runId)}.jsonl`);
  }

  #open(run: RunKey): number {
    const path = this.#pathOf(run);
    try {
      return openSync(path, constants.O_RDWR);
    } catch {
      prepareRsaFolder(this.#workspace);
      mkdirSync(dirname(path), { recursive: true });
      return openSync(path, constants.O_RDWR | constants.O_CREAT);
    }
  }
}
