import { join } from "node:path";
import { vi } from "vitest";

// The package finds its own files by its name, which resolves only from `dist/`.
vi.mock("../../interpreter/src/front-ends/hosts/package-files.ts", async (original) => {
  const packageFile = (path: string) => join(import.meta.dirname, "../..", path);
  return { ...(await original()), packageFile, commandFile: () => packageFile("dist/bin/rsa.js") };
});
