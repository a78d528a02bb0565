import { existsSync, mkdtempSync, readlinkSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { changedAt, namesIn, sha256 } from "@rsa/compiler/node";

const HOUR_MS = 3_600_000;

/** Returns a name for the processes whose ids this one can look up. A sandbox or a container has ids of its own. */
const processSpace = (): string =>
  sha256(hostname() + (existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "")).slice(0, 8);

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Returns the names of the scratch folders in the store. Each belongs to a scan that may still be at work. */
export const scratchFoldersIn = (store: string): string[] => namesIn(store).filter((name) => name.startsWith("scan-"));

/** Removes the scratch folders of scans that were interrupted. One whose process cannot be looked up goes after an hour. */
function sweep(store: string): void {
  for (const name of scratchFoldersIn(store)) {
    const [, space, pid] = name.split("-");
    const isOld = (changedAt(join(store, name)) ?? Date.now()) < Date.now() - HOUR_MS;
    if (isOld || (space === processSpace() && hasEnded(Number(pid))))
      rmSync(join(store, name), { recursive: true, force: true });
  }
}

/** Gives `use` a folder in the store, which goes when it ends. */
export async function withScratch<T>(store: string, use: (scratch: string) => Promise<T>): Promise<T> {
  sweep(store);
  const scratch = mkdtempSync(join(store, `scan-${processSpace()}-${process.pid}-`));
  try {
    return await use(scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
