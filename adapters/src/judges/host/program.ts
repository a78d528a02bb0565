import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { spawnerFor } from "../../spawner.ts";
import type { Completion, Prompt } from "../model/prompt.ts";
import type { Environment } from "../outgoing.ts";

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Where a host's program runs: an empty folder of its own, which no project's settings reach. */
export interface Place {
  dir: string;
  env: Environment;
  signal: AbortSignal;
}

/** A coding agent's command line, as a judge. */
export interface HostProgram {
  title: string;
  /** The command with which a user logs in. */
  login: string;
  /** `failure` is what the host said went wrong. It may hold anything, so it is matched and never stored. */
  ask(prompt: Prompt, place: Place): Promise<Completion | { failure: string }>;
}

/** Runs a program to its end. Rejects if it cannot start, or when `signal` aborts. */
export async function runProgram(
  program: string,
  args: string[],
  { dir, env, signal }: Place,
  input = "",
): Promise<Ended> {
  const spawn = await spawnerFor(program, args, dir, env);
  const child = spawn(program, args, { cwd: dir, env, signal, windowsHide: true }) as ChildProcessWithoutNullStreams;
  // If the program ends before it has read all, its output tells why.
  child.stdin.on("error", () => {}).end(input);
  const [[code], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}

/** Returns the values on those lines of a host's output that are JSON. */
export function jsonLines<Line>(output: string): Line[] {
  return output.split("\n").flatMap((line) => {
    try {
      return JSON.parse(line) ?? [];
    } catch {
      return [];
    }
  });
}
