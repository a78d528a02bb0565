import type { ServerContext } from "@modelcontextprotocol/server";
import type { HostName } from "../hosts/hosts.ts";

const PROGRESS_MS = 2000;
/** Codex's clock starts before the call reaches us. */
const HEAD_START_SECONDS = 1;

/** Tells a client that asked for it that the call is still at work, which keeps some hosts waiting. */
export async function withProgress<Result>({ mcpReq }: ServerContext, work: Promise<Result>): Promise<Result> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work;
  let progress = 0;
  const timer = setInterval(() => {
    progress += PROGRESS_MS / 1000;
    const params = { progressToken, progress, message: `The run has been at work for ${progress} s.` };
    if (!mcpReq.signal.aborted) mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  }, PROGRESS_MS);
  return work.finally(() => clearInterval(timer));
}

/** Codex words its time limit like a person's cancellation, so only the clock tells them apart. */
async function hasCodexGivenUp(workspace: string, seconds: number): Promise<boolean> {
  const { codexCallSeconds } = await import("../hosts/setup/host-config.ts");
  return seconds >= codexCallSeconds(workspace) - HEAD_START_SECONDS;
}

/**
 * Aborts when someone cancels the call. When a host merely stops waiting, or hangs up, the action goes on,
 * so that its outcome is stored for the next call.
 */
export function cancellationOf({ mcpReq: { signal } }: ServerContext, workspace: string, host?: HostName): AbortSignal {
  const controller = new AbortController();
  const began = performance.now();
  signal.addEventListener("abort", async () => {
    if (/time(d )?out|connection closed/i.test(String(signal.reason))) return;
    const seconds = (performance.now() - began) / 1000;
    if (host !== "codex" || !(await hasCodexGivenUp(workspace, seconds).catch(() => false))) controller.abort();
  });
  return controller.signal;
}
