import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";

const POSIX = process.platform !== "win32";

/** Reads a group's id. Then it reads end-of-file, and no line, when this process dies by any signal. */
const WATCH = 'read -r group && { read -r line || kill -s KILL -- "-$group"; }';

export interface ProcessGroup {
  child: ChildProcess;
  /** Ends the process and all that it started. */
  kill(): void;
  /** Call when the work is over, so that the group no longer dies with this process. */
  release(): void;
}

/**
 * Starts a process in a group of its own, which ends if this process dies. Else a command would live on
 * after a crash, beside the one that the next interpreter starts.
 */
export function spawnGroup(command: string, args: string[], options: SpawnOptions): ProcessGroup {
  // The watcher comes first: starting it takes long enough for a kill to fall between the two.
  const watcher = POSIX
    ? spawn("/bin/sh", ["-c", WATCH], { detached: true, stdio: ["pipe", "ignore", "ignore"] })
    : undefined;
  const ignore = (): void => {};
  watcher?.on("error", ignore).stdin?.on("error", ignore);
  let child: ChildProcess;
  let pid: number | undefined;
  try {
    child = spawn(command, args, { ...options, detached: POSIX, windowsHide: true });
    pid = child.pid;
  } finally {
    if (pid === undefined) watcher?.stdin?.end();
    else watcher?.stdin?.write(`${pid}\n`);
  }
  return {
    child,
    kill() {
      if (pid === undefined) return;
      if (!POSIX) spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", ignore);
      else {
        try {
          process.kill(-pid, "SIGKILL");
        } catch {
          // The group has ended by itself.
        }
      }
    },
    release() {
      if (pid !== undefined) watcher?.stdin?.end("\n");
    },
  };
}
