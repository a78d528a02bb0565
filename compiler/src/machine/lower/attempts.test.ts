import { expect, test } from "vitest";
import { retryDelay } from "./attempts.ts";

test("tests that need a person are not tried again", () => {
  const after = (needs_person) =>
    retryDelay({ attempts: 3, delayMs: 50, factor: 1 }, 1, { kind: "tests", outcome: "failure", needs_person });
  expect([after(false), after(true)]).toEqual([50, undefined]);
});
