import { expect, test, vi } from "vitest";
import { readManifest } from "../read.ts";
import { checkModel } from "./check.ts";

vi.mock("../machine/engine/scope.ts", async (original) => {
  const { inertScope } = await original();
  return { inertScope: (_, actionExecutor) => inertScope(() => {}, actionExecutor) };
});

test("nothing is proved with an XState that does not report its microsteps", () => {
  const { model } = readManifest("name: demo\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: }");
  expect(() => checkModel(model)).toThrow(/reported no microstep/);
});
