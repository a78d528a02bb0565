import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readSettings } from "./settings.ts";
import { resolveSettings } from "./settings-rules.ts";

function read(text) {
  const workspace = mkdtempSync(join(tmpdir(), "rsa-settings-"));
  onTestFinished(() => rmSync(workspace, { recursive: true }));
  if (text !== undefined) writeFileSync(join(workspace, "rsa.config.json"), text);
  return readSettings(workspace);
}

test.each([undefined, "", "\uFEFF\r\n"])("a file of %j sets nothing", (text) => expect(read(text)).toEqual({}));

test("a BOM, CRLF and $schema are fine", () => {
  expect(read('\uFEFF{\r\n\t"$schema": "x",\r\n\t"maxInFlight": 2\r\n}')).toEqual({ maxInFlight: 2 });
});

test.each([
  ['{"allowed_models": []}', /"allowed_models" is not a setting.*allowedModels/],
  ['{"__proto__": {}, "constructor": 1}', /"__proto__" is not a setting.*"constructor" is not/],
  ['{"maxInFlight": "8"}', /"maxInFlight" must be a whole number from 1 to 1024, not "8"/],
  ['{"evidenceBytes": 10, "breakerFailures": 1.5}', /evidenceBytes.*breakerFailures/],
  ['{"allowedModels": "jev-1.14.0"}', /a list of names/],
  ['{"model": " "}', /a name in quotes/],
  ["[]", /must hold an object/],
  ["{,}", /rsa.config.json cannot be read.*Save it as/],
])("%s is refused with its mend", (text, message) => {
  expect(() => read(text)).toThrow(
    expect.objectContaining({ code: "bad-settings", message: expect.stringMatching(message) }),
  );
});

test("options get the defaults and the checks of the file", () => {
  expect(resolveSettings({ maxInFlight: undefined })).toMatchObject({
    maxInFlight: 8,
    breakerFailures: 2,
    breakerCooldownMs: 60_000,
  });
  expect(() => resolveSettings({ maxInFlight: Number.NaN })).toThrow(/maxInFlight/);
});
