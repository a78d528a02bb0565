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
