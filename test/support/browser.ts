import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome"];

/** Chromium calls home unless it is told not to. */
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

/**
 * Launches the Chromium on PATH, headless. Where there is none it says that its tests are skipped and gives
 * undefined, or, with `RSA_REQUIRE_SERVICES=1`, throws. The caller closes it.
 */
export async function launchBrowser(): Promise<Browser | undefined> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (executablePath) return chromium.launch({ executablePath, args: QUIET });

  const missing = "Chromium is not on PATH (apt-get install chromium)";
  if (process.env.RSA_REQUIRE_SERVICES === "1") throw new Error(`${missing}, and RSA_REQUIRE_SERVICES is set.`);
  process.stderr.write(`Skipping the tests that need a browser: ${missing}.\n`);
  return undefined;
}
