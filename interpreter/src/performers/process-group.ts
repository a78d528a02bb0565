import { type ChildProcess, execFile, type SpawnOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Spawner } from "@rsa/adapters/spawner";
import { inheritedEnv } from "../workspace/environment.ts";

const POSIX = process.platform !== "win32";

/**
 * A shell script that ends a command's processes. It reads the group's id, and then waits for the end of its input,
 * which comes when the work is over or this process dies. A process that has left the group is found by the mark `$1`
 * in its environment, where Linux shows that. If this process died before it could tell the id, the script looks
 * twice, since a process shows no environment in the middle of its `exec`.
 */
const WATCH = `
  sweep() { for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do pid=\${file#/proc/}; kill -s KILL -- "-\${pid%/*}" "\${pid%/*}"; done; }
  if read -r group; then
    [ -n "$group" ] || exit
    read -r line
    kill -s KILL -- "-$group"
  else sweep "$1"; sleep 1
  fi
  sweep "$1"`;

export interface ProcessGroup {
  child: ChildProcess;
  /** Ends the process and all that it started. */
  kill(): void;
  /** Call when the work is over. It ends whatever the process has left running in the background. */
  release(): Promise<void>;
}

/**
 * Starts a process in a group of its own, which ends if this process dies. Else a command would live on
 * after a crash, beside the one that the next interpreter starts. `options.env` adds to the inherited environment.
 */
export function spawnGroup(
  command: string,
  args: string[],
  options: SpawnOptions,
  start: Spawner = spawn,
): ProcessGroup {
  const mark = randomUUID();
  const env = { ...inheritedEnv(), ...options.env, RSA_PROCESS_GROUP: mark };
  const watcher = POSIX
    ? spawn("/bin/sh", ["-c", WATCH, "sh", mark], { detached: true, stdio: ["pipe", "ignore", "ignore"] })
    : undefined;
  const ignore = (): void => {};
  const watched = watcher && new Promise((resolve) => watcher.on("exit", resolve).on("error", resolve));
  watcher?.stdin?.on("error", ignore);
  let child: ChildProcess;
  let pid: number | undefined;
  try {
    child = start(command, args, { ...options, env, detached: POSIX, windowsHide: true });
    pid = child.pid;
  } finally {
    if (pid === undefined) watcher?.stdin?.end("\n");
    else watcher?.stdin?.write(`${pid}\n`);
  }
  return {
    child,
    kill() {
      if (pid === undefined) return;
      if (!POSIX) {
        // Where `taskkill` fails, at least the process itself ends.
        execFile("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }, () => child.kill());
      } else {
        try {
          process.kill(-pid, "SIGKILL");
        } catch {
          // The group has ended by itself.
        }
      }
    },
    async release() {
      if (pid !== undefined) watcher?.stdin?.end();
      await watched;
    },
  };
}
