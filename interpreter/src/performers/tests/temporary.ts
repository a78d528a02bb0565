import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DAY_MS = 86_400_000;
const KEPT_DAYS = 3;

/** A process id means nothing outside its namespace, and a sandbox has one of its own. */
const namespace = (): string =>
  existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid").replace(/\D/g, "") : "0";

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Returns this user's private folder for test runs. */
export function privateFolder(): string {
  const uid = process.getuid?.();
  const folder = join(realpathSync(tmpdir()), `rsa-tests-${uid ?? "user"}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (uid !== undefined && (!stats.isDirectory() || stats.uid !== uid || stats.mode & 0o077))
    throw new Error(`${folder} is not a private folder of this user. Remove it, or set TMPDIR to another folder.`);
  return folder;
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}

/** Removes a folder, even if a test has left a part of it read-only. What stays is tried again by a later run. */
async function remove(folder: string): Promise<void> {
  const attempt = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await attempt().catch(() =>
    makeWritable(folder)
      .then(attempt)
      .catch(() => {}),
  );
}

/** Removes what killed processes left, and kept dependencies that no run has used for days. */
async function sweep(parent: string): Promise<void> {
  for (const name of readdirSync(parent)) {
    const [kind, space, pid] = name.split("-");
    const days = (Date.now() - (lstatSync(join(parent, name), { throwIfNoEntry: false })?.mtimeMs ?? 0)) / DAY_MS;
    const isOrphan = kind === "run" && (space === namespace() ? !isAlive(Number(pid)) : days > 1);
    if (isOrphan || days > KEPT_DAYS) await remove(join(parent, name));
  }
}

/** Gives `work` an empty private folder, and removes it afterwards. After a kill, the next call removes it. */
export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const parent = privateFolder();
  await sweep(parent);
  const folder = mkdtempSync(join(parent, `run-${namespace()}-${process.pid}-`));
  try {
    return await work(folder);
  } finally {
    await remove(folder);
  }
}
