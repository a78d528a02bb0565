import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Many tests start real processes, which a busy CI machine slows down.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Vitest would leave one core free, which is half of a small machine.
    maxWorkers: "100%",
    // A failure shows the whole of both values.
    chaiConfig: { truncateThreshold: 0 },
    // Node parses extra certificates at every start, and only the tests that reach npm's registry need them.
    env: { NODE_EXTRA_CA_CERTS: "", RSA_REGISTRY_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "" },
  },
});
