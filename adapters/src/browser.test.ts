import { fileURLToPath } from "node:url";
import { build } from "vite";
import { expect, test } from "vitest";
import * as browser from "./browser.ts";
import { request, standIn, YES } from "./fixtures/requests.ts";
import * as node from "./index.ts";

test("a browser bundle holds no Node module and no SDK", async () => {
  const entry = fileURLToPath(new URL("browser.ts", import.meta.url));
  const [{ output }] = await build({
    configFile: false,
    logLevel: "silent",
    build: { write: false, lib: { entry, formats: ["es"] } },
  });
  const modules = output.flatMap((chunk) => chunk.moduleIds);
  expect(modules).toContainEqual(expect.stringContaining("cascade/attempt.ts"));
  expect(modules.filter((id) => /node:|browser-external|typesafe-ai/.test(id))).toEqual([]);
});

test("every name for a browser is also one for Node", () => {
  expect(Object.keys(node)).toEqual(expect.arrayContaining(Object.keys(browser)));
});

test("a browser judges with Script, or with the app's adapter in Jev's place", async () => {
  expect(await browser.createCascade()(request({ script: "true" }))).toMatchObject({
    outcome: "passed",
    adapter: "script",
  });
  const cascade = browser.createCascade({ adapters: standIn(async () => YES) });
  expect(await cascade(request())).toMatchObject({ outcome: "passed", adapter: "jev" });
});

test("evidenceOf gives an app's adapter the redacted selection", () => {
  const evidence = browser.evidenceOf(request({ payloadPaths: ["token"] }, { token: "x", other: 1 }));
  expect(evidence).toEqual({ event: { token: "[REDACTED]" }, context: {}, currentState: "A" });
});
