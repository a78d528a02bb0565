import { join } from "node:path";
import { expect, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { readSkill } from "../../compiler/src/read.ts";
import { workspaceWith } from "../support/workspace.ts";

const REVIEW = `name: review
initial_state: A
variables: { verdict: { type: string, enum: [ok, bad], initial: ok, output: true } }
states:
  A: { transitions: { GO: { target: DONE, assign: { verdict: payload.verdict } } } }
  DONE:`;

test.each([
  "context.results.every(one => one.output.verdict === 'ok')",
  "context.results.some(one => one.output.verdict === 'bad')",
])("a join on %s has a witness for either answer", async (guard) => {
  const w = workspaceWith(
    `
  A:
    call: { skill: ../review, for_each: context.files, record_as: results, on_success: JOINED, on_failure: LOST }
    transitions: { JOINED: [{ target: DONE, guard: "${guard}" }, { target: FAILED }], LOST: FAILED }
  DONE:
  FAILED:`,
    "variables: { files: { type: array, input: true } }",
  );
  w.write("skills/review/skill.yaml", REVIEW);
  const { findings, coverage } = checkModel((await readSkill(join(w.dir, "skills/demo"))).model);
  expect([findings, coverage]).toEqual([[], { witnessed: 0, assumed: 3, unproven: 0 }]);
});
