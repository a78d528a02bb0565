import { expect, test } from "vitest";
import { setupFilesAmong } from "./setup-files.ts";

const CHANGED = ["app/config/setup.ts", "app/src/index.ts", "config/setup.ts"];

test.each([
  [
    "app/vitest.config.ts",
    'export default { test: { setupFiles: [\n"./config/setup.ts",\n], include: ["src/index.ts"] } }',
  ],
  ["app/vite.config.js", "export default { test: { globalSetup: resolve(__dirname, 'config/setup') } }"],
  ["app/jest.config.json", '{ "setupFilesAfterEnv": ["<rootDir>/config/setup.ts"] }'],
  ["app/.mocharc.yml", "require:\r\n  - tsx\r\n  - config/setup.ts\r\nspec: src/index.ts"],
  ["app/package.json", '{ "exports": { "require": "./src/index.ts" }, "mocha": { "file": "config/setup.ts" } }'],
  ["app/package.json", '{ "scripts": { "start": "node -r ./src/index.ts", "test": "mocha -r config/setup.ts" } }'],
])("%s names its setup file, and no other", async (path, text) => {
  const trees = { pathsAround: async () => [path, ...CHANGED], read: async () => text };
  expect([...(await setupFilesAmong(trees, "base", CHANGED))]).toEqual(["app/config/setup.ts"]);
});
