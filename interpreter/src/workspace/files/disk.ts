import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readlinkSync, readSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path/posix";
import { openFiles, readFromOutside } from "../open-files.ts";
import { type Digest, type RawPath, toRaw } from "./git.ts";

const CHUNK = Buffer.allocUnsafe(1 << 16);

export const writtenAt = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.mtimeMs;

/** The files under a folder, each looked at once. */
export class Disk {
  readonly #root: RawPath;
  readonly #stats = new Map<RawPath, Stats | undefined>();
  readonly #digests = new Map<RawPath, Digest | undefined>();

  #isOpen: ReturnType<typeof openFiles> | undefined;

  constructor(root: string) {
    this.#root = toRaw(root);
  }

  /** As for git, there is no file behind a link to a folder. */
  stat(path: RawPath): Stats | undefined {
    if (!this.#stats.has(path)) {
      const folder = dirname(path);
      const isReached = folder === "." || this.stat(folder)?.isDirectory();
      this.#stats.set(path, isReached ? this.#lstat(path) : undefined);
    }
    return this.#stats.get(path);
  }

  /** Returns the digest of the bytes on disk, which no filter has changed. */
  digest(path: RawPath): Digest | undefined {
    if (!this.#digests.has(path)) this.#digests.set(path, this.#hash(path, this.stat(path)));
    return this.#digests.get(path);
  }

  /** A file that a pattern names is read where its name leads. */
  digestThroughLinks(path: RawPath): Digest | undefined {
    return this.#hash(path, this.#lstat(path));
  }

  isFileThroughLinks(path: RawPath): boolean {
    const stats = this.#lstat(path);
    return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
  }

  #locate(path: RawPath): Buffer {
    return Buffer.from(`${this.#root}/${path}`, "latin1");
  }

  #lstat(path: RawPath): Stats | undefined {
    try {
      return lstatSync(this.#locate(path), { throwIfNoEntry: false });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
      throw error;
    }
  }

  #hash(path: RawPath, stats: Stats | undefined): Digest | undefined {
    try {
      return this.#read(path, stats);
    } catch (error) {
      // The file has vanished since it was found.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  #read(path: RawPath, stats: Stats | undefined): Digest | undefined {
    const hash = createHash("sha1");
    if (stats?.isSymbolicLink()) {
      const target = readlinkSync(this.#locate(path), "buffer");
      return `120000 ${hash.update(`blob ${target.length}\0`).update(target).digest("hex")}`;
    }
    if (!stats?.isFile()) return undefined;
    hash.update(`blob ${stats.size}\0`);
    const mode = stats.mode & 0o100 ? 100755 : 100644;
    this.#isOpen ??= openFiles();
    if (this.#isOpen(stats))
      return `${mode} ${hash.update(readFromOutside(this.#locate(path).toString())).digest("hex")}`;
    const file = openSync(this.#locate(path), "r");
    try {
      for (let size = readSync(file, CHUNK); size > 0; size = readSync(file, CHUNK))
        hash.update(CHUNK.subarray(0, size));
    } finally {
      closeSync(file);
    }
    return `${mode} ${hash.digest("hex")}`;
  }
}
