import { defineConfig } from "vitest/config";

export default defineConfig({
  // Many tests start real processes, which a busy CI machine slows down.
  test: { testTimeout: 120_000, hookTimeout: 120_000 },
});
