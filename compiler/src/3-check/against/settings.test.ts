import { expect, test } from "vitest";
import { modelOf, on } from "../fixtures/skills.ts";
import { lostRequirements, weakerSettings } from "./settings.ts";

const acting = (task, next) => ({
  runtime_action: { ...task, on_success: "OK", on_failure: "NO" },
  ...on({ OK: next, NO: "ABORTED" }),
});
const files = { unchanged: { use: "fixed", default: ["spec/**"] }, only: { use: "open" } };
const model = modelOf({
  A: on({ GO: { target: "BUILD", files }, ASIDE: "NOTIFY" }),
  NOTIFY: acting({ kind: "command", use: "notify", timeout_ms: 1000 }, "A"),
  BUILD: acting({ kind: "command", use: "build", timeout_ms: 1000 }, "TEST"),
  TEST: acting({ kind: "tests", checks: ["lint"] }, "DONE"),
  DONE: {},
  ABORTED: {},
});
const [MORE, UNTOLD] = [/So the gate .* lets more through/, /cannot tell/];

test.each([
  ["commands", "build", ["make"], ["true"], UNTOLD],
  ["commands", "build", undefined, ["make"]],
  ["commands", "notify", ["mail"], ["true"]],
  ["commands", "test", undefined, ["true"], UNTOLD],
  ["commands", "lint", undefined, ["eslint"]],
  ["commands", "lint", ["eslint"], undefined, MORE],
  ["paths", "fixed", undefined, ["spec/unit/**"], MORE],
  ["paths", "fixed", undefined, ["spec/**", "ci/**"]],
  ["paths", "fixed", ["ci/**"], undefined, UNTOLD],
  ["paths", "open", ["src/**"], ["**"], MORE],
  ["paths", "open", ["src/**"], ["src/**", "!src/auth/**"]],
  ["paths", "tests", ["test/**"], ["test/**", "!test/slow/**"], MORE],
  ["tests", "known_failures", ["a"], ["a", "b"], MORE],
  ["tests", "known_failures", ["a", "b"], ["a"]],
])("%s.%s from %j to %j", (section, name, before, after, said) => {
  const changes = weakerSettings(model, { [section]: { [name]: before } }, { [section]: { [name]: after } });
  expect(changes).toEqual(said ? [{ setting: `${section}.${name}`, message: expect.stringMatching(said) }] : []);
});

test.each([
  [[], true],
  [[{ paths: ["src/**"], skills: ["tdd"] }], true],
  [[{ paths: ["**", "!src/gen/**"], skills: ["tdd"] }], true],
  [[{ paths: ["**"], skills: ["tdd", "debug", "anything"] }], true],
  [[{ paths: ["**"], skills: ["debug"] }], false],
  [
    [
      { paths: ["src/**"], skills: ["tdd"] },
      { paths: ["lib/**"], skills: ["debug"] },
    ],
    false,
  ],
])("the rules %j ask less than before: %s", (require, isLost) => {
  const before = { require: [{ paths: ["src/**", "lib/**"], skills: ["tdd", "debug"] }] };
  expect(lostRequirements(before, { require }).length > 0).toBe(isLost);
});
