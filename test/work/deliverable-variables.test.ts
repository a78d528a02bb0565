import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const STATES = "\n  A: { transitions: { GO: B } }\n  B: { transitions: { GO: DONE } }\n  DONE: {}";

test.each([
  ["{{~json this}}", '"SKILL_INITIALIZED"'],
  ["{{#each this}}{{json this}}{{/each}}", '"SKILL_INITIALIZED"'],
  ["{{#with . as |all|}}{{json all}}{{/with}}", '"SKILL_INITIALIZED"'],
  ["{{#with context}}{{json ..}}{{/with}}", '"SKILL_INITIALIZED"'],
  ["{{json (lookup @root wanted)}}", '"SKILL_INITIALIZED"'],
  ["{{#each transitions}}{{from}}{{/each}}", "AB"],
])("the deliverable %s sees the history from its start", async (template, expected) => {
  const top = "deliverable_projections: [{ template: all.hbs, output: all.txt }]";
  const w = workspaceWith(STATES, top, { "all.hbs": template });
  const run = await w.start({ input: { wanted: "events" } });
  await run.emit({ type: "GO" });
  await run.emit({ type: "GO" });
  expect(w.read("all.txt")).toContain(expected);
});

test("a prompt sees the manifest without naming it", async () => {
  const w = workspaceWith(STATES, "x-team: docs", { "states/a.md": "{{json (lookup . wanted)}}" });
  const run = await w.start({ input: { wanted: "manifest" } });
  expect(JSON.parse((await run.view()).prompt)["x-team"]).toBe("docs");
});
