import { expect, test } from "vitest";
import { compileManifest } from "./index.ts";

const SOUND = "name: sample\ninitial_state: A\nstates:\n  A: { transitions: { GO: DONE } }\n  DONE:\n";

test("a sound manifest gives a machine, a diagram and witnesses", () => {
  expect({ ...compileManifest(SOUND) }).toMatchObject({
    diagnostics: [],
    source: expect.stringContaining("createMachine"),
    diagram: expect.stringContaining("stateDiagram-v2"),
    witnesses: [{ from: "A", signal: "GO", to: "DONE" }],
    coverage: { witnessed: 1, assumed: 0, unproven: 0 },
  });
});

test("a fault in the graph keeps the model, but gives no output", () => {
  const { model, source, diagram, diagnostics } = compileManifest(`${SOUND}  LOST:\n`, { file: "lost.yaml" });
  expect(diagnostics).toMatchObject([{ code: "unreachable-state", file: "lost.yaml", line: 6, column: 3 }]);
  expect([model.name, source, diagram]).toEqual(["sample", undefined, undefined]);
});
