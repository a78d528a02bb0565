// Which files of a tree are deliverables, as runs wrote them. For each path, `.rsa/.delivered/` keeps the digests of
// the last few texts, each with its run. That tells a person's work from a run's, for the next rendering and for file gates.

import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, posix, relative } from "node:path";
import { namesIn, sha256, writeAtomically } from "@rsa/compiler/node";
import { openFiles, readFromOutside } from "./open-files.ts";
import { storedPath } from "./paths.ts";
import { prepareRsaFolder, type RunFolders, rsaFolderOf } from "./rsa-folder.ts";

/** More than one, since two processes may write a file at once, and git may bring an earlier text back. */
const DIGESTS_KEPT = 16;
const NO_FILE = "none";
const JOBS_FOLDER = /(?<=^|\/)jobs\/[^/]+\/(?=[^/]+$)/;

export const isTemplated = (output: string): boolean => output.includes("{{");

/** Returns a test for the paths that these `output`s could name, and for their copies under `jobs/`. */
export function outputMatcher(outputs: string[]): (path: string) => boolean {
  const tests = outputs.map((output) => {
    const [start = "", end] = posix.normalize(output.replace(/\{\{.*\}\}/s, "\0")).split("\0");
    return (path: string) => (end === undefined ? path === start : path.startsWith(start) && path.endsWith(end));
  });
  return (path) => tests.some((matches) => matches(path) || matches(path.replace(JOBS_FOLDER, "")));
}

/** A file with a second name may be one of the ledger's. */
function bytesOf(file: string): Buffer {
  const stats = statSync(file);
  return stats.nlink > 1 && openFiles()(stats) ? readFromOutside(file) : readFileSync(file);
}

/** The deliverables in one tree. Paths are relative to it. */
export class DeliveredFiles {
  readonly #folders: RunFolders;
  readonly #writer: string;

  /** `writer` is the run that writes, as its files in `.rsa/` are named: `<skill>/<run>`. */
  constructor(folders: RunFolders, writer = "") {
    this.#folders = folders;
    this.#writer = writer;
  }

  /** Returns the digest of what a file holds now. */
  digest(path: string): string {
    const file = join(this.#folders.tree, path);
    return existsSync(file) && statSync(file).isFile() ? sha256(bytesOf(file)) : NO_FILE;
  }

  hasRecord(path: string): boolean {
    return existsSync(this.#recordOf(path));
  }

  /** Whether a file is as a run left it. */
  isUnedited(path: string): boolean {
    if (!this.hasRecord(path)) return false;
    // The file is read first, since a writer adds to the record first.
    const digest = this.digest(path);
    return this.#linesOf(path).some((line) => line.startsWith(digest));
  }

  /** Whether a run's folder under `jobs/` has the same text. That marks a deliverable which came with no record. */
  hasCopyInJobs(path: string): boolean {
    const jobs = join(dirname(path), "jobs");
    const runs = namesIn(join(this.#folders.tree, jobs));
    const digest = runs.length > 0 ? this.digest(path) : NO_FILE;
    return digest !== NO_FILE && runs.some((run) => this.digest(join(jobs, run, basename(path))) === digest);
  }

  /** Whether a file seems to be a deliverable, of this machine or another. It is easy to fake, so no change passes on it. */
  seemsDelivered(path: string): boolean {
    return this.hasRecord(path) ? this.isUnedited(path) : JOBS_FOLDER.test(path) || this.hasCopyInJobs(path);
  }

  /** Notes that a run's file has this text, or is gone. */
  record(path: string, text?: string): void {
    const [record, lines] = [this.#recordOf(path), this.#linesOf(path)];
    const line = text === undefined ? NO_FILE : `${sha256(text)}\t${this.#writer}`;
    if (lines.at(-1) === line) return;
    if (lines.length === 0) {
      prepareRsaFolder(this.#folders.workspace);
      mkdirSync(dirname(record), { recursive: true });
    }
    if (lines.length < 4 * DIGESTS_KEPT) appendFileSync(record, `${line}\n`);
    else writeAtomically(record, `${[...lines.slice(-DIGESTS_KEPT), line].join("\n")}\n`);
  }

  write(path: string, text: string): void {
    this.record(path, text);
    writeAtomically(join(this.#folders.tree, path), text);
  }

  remove(path: string): void {
    this.record(path);
    rmSync(join(this.#folders.tree, path));
  }

  /** Copies a file into `.rsa/`, unless there is none or it holds `text`. Returns the copy's path from the tree. */
  keepCopy(path: string, text: string): string | undefined {
    const { workspace, tree } = this.#folders;
    const digest = this.digest(path);
    if (digest === NO_FILE || digest === sha256(text)) return undefined;
    // An edited deliverable holds its run's data, so it lies with that run's files, and is purged with them.
    const [, run = ""] = this.#linesOf(path).at(-1)?.split("\t") ?? [];
    const copy = join(rsaFolderOf(workspace), `${run}.replaced`, digest.slice(0, 12), basename(path));
    prepareRsaFolder(workspace);
    writeAtomically(copy, bytesOf(join(tree, path)));
    return relative(tree, copy);
  }

  #recordOf(path: string): string {
    const { workspace, tree } = this.#folders;
    return join(rsaFolderOf(workspace), ".delivered", sha256(join(storedPath(workspace, tree), path)));
  }

  #linesOf(path: string): string[] {
    return this.hasRecord(path) ? readFileSync(this.#recordOf(path), "utf8").trimEnd().split("\n") : [];
  }
}
