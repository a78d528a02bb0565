import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";

const POSIX = process.platform !== "win32";

/**
 * Reads a group's id, and then a line once the work is over. It reads end-of-file instead if this process dies.
 * On a busy machine the command runs well before its id can be told, so without one the watcher looks for the mark
 * `$1` in the environments that Linux shows. It looks twice, since a process shows none in the middle of its `exec`.
 */
const WATCH = `
  if read -r group; then read -r line || kill -s KILL -- "-$group"; exit; fi
  for delay in 0 1; do
    sleep "$delay"
    for pid in $(grep -lF "$1" /proc/[0-9]*/environ | cut -d/ -f3); do kill -s KILL -- "-$pid" "$pid"; done
  done`;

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
  const mark = randomUUID();
  const env = { ...(options.env ?? process.env), RSA_PROCESS_GROUP: mark };
  const watcher = POSIX
    ? spawn("/bin/sh", ["-c", WATCH, "sh", mark], { detached: true, stdio: ["pipe", "ignore", "ignore"] })
    : undefined;
  const ignore = (): void => {};
  watcher?.on("error", ignore).stdin?.on("error", ignore);
  let child: ChildProcess;
  let pid: number | undefined;
  try {
    child = spawn(command, args, { ...options, env, detached: POSIX, windowsHide: true });
    pid = child.pid;
  } finally {
    if (pid === undefined) watcher?.stdin?.end("\n\n");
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
