// On Windows, `npm` and most other tools from packages are batch files, which only `cmd.exe` can start.

import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { resolve } from "node:path";

export type Spawner = (program: string, args: string[], options: SpawnOptions) => ChildProcess;

/**
 * `cmd.exe` ends a command at a line break. A batch file also has its arguments read a second time, when an escaped
 * quote ends the quoting, so that an operator after it would start another command.
 */
export const staysTextInBatchFile = (args: string[]): boolean => !/[\r\n]|".*[&|<>^]/s.test(args.join(" "));

/** Returns what starts this program with exactly these arguments, and throws if nothing can. `env` is its whole environment. */
export async function spawnerFor(
  program: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<Spawner> {
  if (process.platform !== "win32") return (...call) => spawn(...call);
  const [{ default: which }, { default: crossSpawn }] = [await import("which"), await import("cross-spawn")];
  // Of two spellings, Node gives a child the first in this order.
  const path =
    env[
      Object.keys(env)
        .sort()
        .find((name) => /^path$/i.test(name)) ?? ""
    ] ?? "";
  const isPath = /[/\\]/.test(program);
  const file = which.sync(isPath ? resolve(cwd, program) : program, { path: `${cwd};${path}`, nothrow: true });
  if (file === null || !/\.(cmd|bat)$/i.test(file)) return (...call) => spawn(...call);
  if (!staysTextInBatchFile(args))
    throw new Error(
      `${file} is a batch file, which would read a line break, or an operator after a quote, as a command`,
    );
  return (_program, words, options) => crossSpawn(file, words, options);
}
