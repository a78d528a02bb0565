import { existsSync } from "node:fs";
import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { expect, test } from "vitest";
import { summarizeSkills } from "../../interpreter/src/front-ends/hosts/catalogue.ts";
import { workspaceWith } from "../support/workspace.ts";

const CORE = `name: core
internal: true
initial_state: A
invariants: [{ state: DONE, only_after: ASK }]
states:
  A:
    tools: [view_file, run_command]
    transitions:
      GO: HELP
      SIGNED: { target: ASK, guardFunction: guards/signed.cjs }
  HELP:
    call: { skill: ./helper, on_success: HELPED, on_failure: FAILED }
    transitions: { HELPED: ASK, FAILED: A }
  ASK:
    human_gate: { type: choice, options: [ship, redo], signals: { ship: SHIP, redo: REDO } }
    transitions: { SHIP: DONE, REDO: A }
  DONE:
`;

function extending(own: string, files: Record<string, string> = {}) {
  const w = workspaceWith("", "", files);
  w.write("skills/demo/skill.yaml", `name: demo\nextends: ../core\n${own}\n`);
  w.write("skills/core/skill.yaml", CORE);
  w.write("skills/core/states/a.md", "The core's prompt.");
  w.write("skills/core/guards/signed.cjs", "module.exports = ({ event }) => event.payload.by === 'core';");
  w.write(
    "skills/core/helper/skill.yaml",
    "name: helper\ninitial_state: A\nstates:\n  A: { transitions: { GO: DONE } }\n  DONE:\n",
  );
  const compiled = () => compileSkill(join(w.dir, "skills/demo"));
  const findings = () =>
    compiled().diagnostics.map(({ code, file, line }) => `${code} ${file.split("/").at(-2)}:${line}`);
  return { ...w, compiled, findings };
}

test("prompts, modules and children come from the extended skill, also after it is edited", async () => {
  const w = extending("states:\n  A: { tools: [view_file] }\n  DONE:");
  expect(w.findings()).toEqual([]);
  expect(w.compiled().model).toMatchObject({ bases: ["../core"], states: [{ tools: ["view_file"] }, {}, {}, {}] });
  const run = await w.start();
  w.write("skills/core/skill.yaml", "broken: [");
  expect((await run.view()).prompt).toContain("The core's prompt.");
  expect((await run.emit({ type: "SIGNED", payload: { by: "me" } })).transitioned).toBe(false);
  expect((await run.emit({ type: "SIGNED", payload: { by: "core" } })).view.state).toBe("ASK");
  await run.emit({ type: "REDO" });
  expect((await run.emit({ type: "GO" })).view.children).toMatchObject([{ skill: "helper" }]);
  expect((await run.replay()).matches).toBe(true);
});

test.each([
  ["", { "states/a.md": "Ours." }],
  ["states:\n  A: { description: Ours. }", {}],
  ["states:\n  A: { prompt_template: ours.md }", { "ours.md": "Ours." }],
])("the nearest prompt counts: %j %j", async (own, files) => {
  expect((await (await extending(own, files).start()).view()).prompt).toContain("Ours.");
});

test("a gate is added to a plain target, and a removed signal takes its option along", () => {
  const w = extending("remove: [ASK.REDO]\nstates:\n  A: { transitions: { GO: { guard: payload.ok } } }");
  const [a, , ask] = w.compiled().model.states;
  expect(a.transitions[0]).toMatchObject({ target: "HELP", guard: { source: "payload.ok" } });
  expect([ask.humanGate.options, ask.transitions.length, w.findings()]).toEqual([["ship"], 1, []]);
});

test.each([
  ["invariants: []\nstates:\n  A: { transitions: { SKIP: DONE } }", ["invariant-violated core:4"]],
  ["invariants: [{ state: DONE, only_after: HELP }]", ["invariant-violated demo:3"]],
  ["remove: [HELP]", ["unknown-target core:9"]],
  ["remove: [HELP, A.GO]", []],
  ["remove: [A.STOP, invariants]", ["unknown-target demo:3", "unknown-target demo:3"]],
  ["states:\n  A: { transitions: { GO: { gaurd: payload.ok } } }", ["misspelled-key demo:4"]],
])("a finding points at the file that has the line: %j", (own, expected) => {
  expect(extending(own).findings()).toEqual(expected);
});

test.each([
  ["REDO", "Did you mean `ASK.REDO`?"],
  ["ASK.RDEO", "Did you mean `ASK.REDO`?"],
  ["ASK.transitions.REDO", "Did you mean `ASK.REDO`?"],
  ["states.HELP", "Did you mean `HELP`?"],
  ["ASK.CANCEL", "`ASK` has `ASK.SHIP` and `ASK.REDO`. Name a state"],
  ["DONE.AGAIN", "`DONE` has nothing inside it."],
  ["REFACTOR", "The extended skill has `A`, `HELP`, `ASK` and `DONE`. Name a state"],
])("remove: [%s] says what to write", (name, help) => {
  expect(extending(`remove: [${name}]`).compiled().diagnostics).toMatchObject([
    { help: expect.stringContaining(help) },
  ]);
});

test.each([
  ["../demo", "circle"],
  ["../nowhere", "no skill"],
  ["rsa:tdx", "Did you mean `rsa:tdd`"],
  ["tdd", "write `rsa:tdd`"],
])("extends: %s says what is wrong", (name, words) => {
  const w = extending("");
  w.write("skills/demo/skill.yaml", `name: demo\nextends: ${name}\n`);
  const [first, ...others] = w.compiled().diagnostics;
  expect([`${first.message} ${first.help}`, others]).toEqual([expect.stringContaining(words), []]);
});

test("a bundled skill is called by its name, and its own calls stay in the package", () => {
  const w = workspaceWith(`
  A:
    call: { skill: "rsa:tdd", input: { goal: "'Add'" }, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: DONE }
  DONE:`);
  expect(Object.keys(compileSkill(join(w.dir, "skills/demo")).model.children)).toEqual(["rsa:tdd"]);
  w.write("skills/demo/skill.yaml", "name: demo\nextends: rsa:execute-plan\n");
  const { model, diagnostics } = compileSkill(join(w.dir, "skills/demo"));
  expect([Object.keys(model.children).includes("rsa:tdd"), diagnostics]).toEqual([true, []]);
});

test("an internal skill is installed with those that need it, and no host is offered it", async () => {
  const w = extending("");
  w.write("skills/core/SKILL.md", "---\nname: core\ndescription: Core\n---\n");
  expect((await summarizeSkills(w.dir)).map(({ name }) => name)).toEqual(["demo"]);
  expect((await w.rsa("install", "--host", "claude")).code).toBe(0);
  const has = (file: string) => existsSync(join(w.dir, ".claude/skills", file));
  expect(["demo/SKILL.md", "core/skill.yaml", "core/SKILL.md"].map(has)).toEqual([true, true, false]);
  expect(compileSkill(join(w.dir, ".claude/skills/demo")).diagnostics).toEqual([]);
});
