import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished, vi } from "vitest";
import { type Folder, PLAIN_ENV } from "./packed.ts";

/** Starts Node in an app, and resolves once it has printed `ready`. It is stopped when the test ends. */
export async function serve(app: Folder, args: string[], { env = {}, ready = /http:\/\/127\.0\.0\.1:\d+/ } = {}) {
  const child = spawn(process.execPath, args, { cwd: app.dir, env: { ...PLAIN_ENV, NO_COLOR: "1", ...env } });
  const ended = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  async function kill() {
    child.kill("SIGKILL");
    await ended;
  }
  onTestFinished(kill);
  const url = await eventually(() => {
    const found = ready.exec(output);
    if (!found) throw new Error(`It has not started:\n${output}`);
    return found[0];
  });
  return { url, kill, output: () => output };
}

/** Tries until `check` no longer throws. */
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
