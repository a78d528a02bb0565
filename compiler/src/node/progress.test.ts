import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { enableProgress, reportProgress, withProgress } from "./progress.ts";

let written = [];
const onTerminal = (isTTY) =>
  vi.spyOn(process, "stderr", "get").mockReturnValue({ isTTY, columns: 40, write: (text) => written.push(text) });
const taking = (ms) => () => vi.advanceTimersByTimeAsync(ms);

beforeEach(() => {
  written = [];
  vi.useFakeTimers();
  vi.stubEnv("TERM", "xterm");
  enableProgress();
});

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test("quick work, and work whose output is piped, print nothing", async () => {
  onTerminal(true);
  await withProgress("Verifying", taking(1900));
  onTerminal(false);
  await withProgress("Verifying", taking(5000));
  expect(written).toEqual([]);
});

test("several quick steps add up, and the line is erased even when the work fails", async () => {
  onTerminal(true);
  const work = withProgress("Verifying", async () => {
    await withProgress("Running a", taking(1500));
    await withProgress("Running b", taking(500));
    throw new Error("no");
  });
  await expect(work).rejects.toThrow("no");
  expect(written).toEqual(["\r\x1b[K[2 s] Running b", "\r\x1b[K"]);
});

test("work that never yields shows its own reports, as one line of plain text", async () => {
  onTerminal(true);
  await withProgress("Checking", () => {
    vi.setSystemTime(Date.now() + 3000);
    reportProgress(`a\n\x1b[2J${"b".repeat(99)}`);
  });
  expect(written[0]).toBe(`\r\x1b[K[3 s] Checking: a  [2J${"b".repeat(17)}`);
});
