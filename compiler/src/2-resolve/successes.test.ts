import { expect, test } from "vitest";
import { chartOf } from "../machine/model/chart.ts";
import { readManifest } from "../read.ts";

const skill = (top = "") => `name: a\ninitial_state: A\n${top}
states: { A: { transitions: { GO: SHIPPED, END: DONE } }, SHIPPED: {}, DONE: {} }`;

test("`succeeds_in` replaces the ends that are a success by their name", () => {
  const successes = (top) => chartOf(readManifest(skill(top)).model).successes();
  expect([successes(""), successes("succeeds_in: [SHIPPED]")]).toEqual([["DONE"], ["SHIPPED"]]);
});

test("`succeeds_in` names only finished states", () => {
  expect(readManifest(skill("succeeds_in: [A]")).diagnostics).toMatchObject([
    { code: "invalid-value", line: 3, message: "The skill has no finished state `A`." },
  ]);
});

test("a call succeeds where its child says that it does", () => {
  const parent = `name: b\ninitial_state: A
states: { A: { call: { skill: part, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: DONE } }, DONE: {} }`;
  const { model } = readManifest(parent, { files: { "part/skill.yaml": skill("succeeds_in: [SHIPPED]") } });
  expect(model.states[0].call.succeedsIn).toEqual(["SHIPPED"]);
});
