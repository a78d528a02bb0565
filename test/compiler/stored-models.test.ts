import { statSync } from "node:fs";
import { join } from "node:path";
import { compileManifest } from "@rsa/compiler";
import { chartOf, isSameModel, loadModel, storeModel, withCalled } from "@rsa/compiler/machine";
import { expect, test } from "vitest";
import { readSkill } from "../../compiler/src/read.ts";
import { definitionBody, parseDefinition } from "../../interpreter/src/history/definition.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const PROMPT = "Do the work. ".repeat(2000);

/** `demo` calls every skill of the first level, each of those calls every skill of the next, and the last call `leaf`. */
function layered(levels: number, width: number) {
  const row = (level) => (level === levels ? ["leaf"] : Array.from({ length: width }, (_, n) => `s${level}-${n}`));
  const calls = (level) =>
    row(level).map(
      (child) => `
  ${child}: { call: { skill: ../${child}, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: DONE } }`,
    );
  const states = (level) =>
    `\n  A: { transitions: { QUIT: DONE, ${row(level).map((child, n) => `GO${n}: ${child}`)} } }${calls(level).join("")}\n  DONE:`;
  const w = workspaceWith(states(0));
  for (let level = 0; level < levels; level++) {
    for (const name of row(level))
      w.write(`skills/${name}/skill.yaml`, `name: ${name}\ninitial_state: A\nstates:${states(level + 1)}`);
  }
  w.write(
    "skills/leaf/skill.yaml",
    "name: leaf\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: }",
  );
  w.write("skills/leaf/states/a.md", PROMPT);
  return { w, model: readSkill(join(w.dir, "skills/demo")).model };
}

test("a skill that is called along ten million paths is compiled, stored, exported and verified once", async () => {
  const { w, model } = layered(7, 10);
  const body = definitionBody({ model });
  expect(body.split(PROMPT.trim())).toHaveLength(2);
  expect(withCalled(parseDefinition(body).model)).toHaveLength(72);

  const run = (command, ...args) => w.launch(process.execPath, [join(RSA, "..", command), ...args]).ended;
  for (const flags of [[], ["--check"]])
    expect(await run("rsa-compile.js", ...flags, "skills/demo")).toMatchObject({ code: 0 });
  expect(statSync(join(w.dir, "skills/demo/skill.machine.ts")).size).toBeLessThan(500_000);
  await w.rsa("invoke");
  const { stdout, stderr } = await w.rsa("migrate");
  expect(stdout + stderr).toContain("has this definition already");
  await w.rsa("emit", "QUIT");
  await w.rsa("export", "--out", "run.json");
  expect(statSync(join(w.dir, "run.json")).size).toBeLessThan(1_000_000);
  expect((await run("rsa.js", "verify", "run.json", "--skill", "skills/demo")).stdout).toContain("ok    The run used");
}, 120_000);

test("a definition of format 2, with its children in place, is the same model and keeps its text", () => {
  const { model } = layered(2, 2);
  const body = JSON.stringify({ model }, (key, value) => (key === "format" ? 2 : value));
  const definition = parseDefinition(body);
  expect(definition.model).toEqual(model);
  expect([isSameModel(definition.model, model), definitionBody(definition)]).toEqual([true, body]);
  withCalled(definition.model).at(-1).name = "other";
  expect(isSameModel(definition.model, model)).toBe(false);
});

test("a model of format 1 keeps its three rules, also once it is stored again", () => {
  const { model } = compileManifest(`name: demo
initial_state: P
states:
  P:
    initial_substate: RUN
    transitions: { OK: LOOP, NO: LOOP }
    substates:
      RUN:
        runtime_action: { kind: path_exists, path: a, on_success: OK, on_failure: NO }
        transitions: { OK: { target: P.ASK, guard: context.ask } }
      ASK:
        human_gate: { type: approval, prompt: Go?, require_person: true }
        transitions: { USER_APPROVED: LOOP, USER_REJECTED: LOOP }
  LOOP: { transitions: { AGAIN: LOOP } }`);
  const rulesOf = (chart) => [
    chart.protectedKeys(),
    chart.isFinished("LOOP"),
    chart.requiredOrigin(chart.transitionsOn("OK", "P.ASK")[0], "P.ASK"),
  ];
  expect(rulesOf(chartOf(model))).toEqual([["user_choice", "user_feedback"], false, "action"]);
  const upgraded = parseDefinition(JSON.stringify({ model: { ...model, format: 1 } })).model;
  for (const one of [upgraded, loadModel(storeModel(upgraded))])
    expect(rulesOf(chartOf(one))).toEqual([[], true, undefined]);
});

test("a model of a later format is refused", () => {
  expect(() => parseDefinition('{"model":{"format":4}}')).toThrow(/format 4 by a newer/);
});
