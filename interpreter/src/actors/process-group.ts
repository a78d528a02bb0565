import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";

const POSIX = process.platform !== "win32";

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
  const child = spawn(command, args, { ...options, detached: POSIX, windowsHide: true });
  const { pid } = child;
  // The watcher reads end-of-file, and no line, when this process dies by any signal.
  const watcher =
    POSIX && pid !== undefined
      ? spawn("/bin/sh", ["-c", 'read -r line || kill -s KILL -- "-$0"', String(pid)], {
          detached: true,
          stdio: ["pipe", "ignore", "ignore"],
        })
      : undefined;
  const ignore = (): void => {};
  watcher?.on("error", ignore).stdin.on("error", ignore);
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
    release: () => void watcher?.stdin.end("\n"),
  };
}
