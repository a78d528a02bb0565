import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished, vi } from "vitest";
import { RSA, type workspaceWith } from "./workspace.ts";

/** Starts `rsa view --json` in a workspace. It is stopped when the test ends. */
export async function startView(workspace: ReturnType<typeof workspaceWith>, ...args: string[]) {
  const { child, output, ended } = workspace.launch(process.execPath, [RSA, "view", "--json", ...args]);
  async function stop() {
    child.kill();
    return ended;
  }
  onTestFinished(async () => void (await stop()));
  const url: string = await vi.waitFor(() => JSON.parse(output.stdout || output.stderr).url, { timeout: 60_000 });
  return { url, stop };
}

/** One workspace and one `rsa view` for a whole file of tests, each of which writes a skill of its own there. */
export async function startSharedView(env: Record<string, string> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rsa view ")));
  const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, ...env } };
  execFileSync("git", ["init", "-q"], options);
  const child = spawn(process.execPath, [RSA, "view", "--json"], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const { url } = JSON.parse((await once(child.stdout, "data"))[0]);
  function write(file: string, text: string) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  }
  return {
    dir,
    url: url as string,
    write,
    read: (file: string) => readFileSync(join(dir, file), "utf8"),
    /** It starts in A. Gives a way to edit its manifest. */
    skill(name: string, states: string, top = "") {
      const manifest = `name: ${name}\ninitial_state: A\n${top}\nstates:${states}\n`;
      const edit = (change: (text: string) => string) => write(`skills/${name}/skill.yaml`, change(manifest));
      edit((text) => text);
      return edit;
    },
    rsa: (...args: string[]) => promisify(execFile)(process.execPath, [RSA, ...args], options),
    async stop() {
      child.kill();
      await once(child, "close");
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
