import { describe, expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const yes = async ({ judgment: { type, questions } }) => {
  const verdictOn = ({ options }) => ({ predicate: true, categorical: options?.[0], evaluation: 1 })[type];
  return { answers: Object.fromEntries(questions.map((one) => [one.id, { verdict: verdictOn(one), confidence: 1 }])) };
};

/** Runs a skill from A to B, and replays that against a copy in which a text of one file is replaced. */
async function differenceAfter(states, old, edited, files = {}) {
  const w = workspaceWith(`${states}\n  B:\n  C:`, "default_context: { n: 1, m: 1 }", files);
  for (const child of ["one", "two"])
    w.write(`${child}/skill.yaml`, `name: ${child}\ninitial_state: A\nstates: { A: }`);
  const run = await w.interpreter({ adapters: [{ name: "jev", judge: yes }] }).start("demo");
  if ((await run.view()).state === "A") await run.emit({ type: "GO", payload: { n: 1 } });
  expect((await run.view()).state).toBe("B");
  expect(await run.replay({ against: "demo" })).toMatchObject({ matches: true });

  const texts = Object.entries({ "skill.yaml": w.read("skills/demo/skill.yaml"), ...files });
  expect(texts.filter(([, text]) => text.includes(old))).toHaveLength(1);
  for (const [file, text] of texts) w.write(`edited/${file}`, text.replace(old, edited));
  return (await run.replay({ against: `${w.dir}/edited` })).difference?.replayed;
}

describe("replay against an edited runtime action", () => {
  const acting = (task) => `
  A: { runtime_action: { ${task}, on_success: OK, on_failure: BAD }, transitions: { OK: B, BAD: C } }`;
  const COMMAND = "kind: command, command: sh, args: [-c, exit 0], timeout_ms: 9000";
  const EXISTS = "kind: path_exists, path: skills";
  const SCHEMA = "kind: json_schema, value: context.n, schema: { type: number }";
  const EXPRESSION = "kind: expression, expression: context.n > 0";

  test.each([
    [COMMAND, "command: sh", "command: bash"],
    [COMMAND, "exit 0", "exit 00"],
    [COMMAND, "9000", "9001"],
    [COMMAND, "9000", "9000, cwd: skills"],
    [COMMAND, "9000", "9000, expect_exit: nonzero"],
    [EXISTS, "path: skills", "path: one"],
    [EXISTS, "path: skills", "path: skills, type: file"],
    [SCHEMA, "context.n", "context.m"],
    [SCHEMA, "type: number", "type: integer"],
    [EXPRESSION, "> 0", "> 1"],
    [EXPRESSION, EXPRESSION, EXISTS],
  ])("has no result for { %s } with %j as %j", async (task, old, edited) => {
    expect(await differenceAfter(acting(task), old, edited)).toContain("as an edited action");
  });

  test.each([
    ["on_success: OK, on_failure: BAD", "on_success: BAD, on_failure: OK", "moves A → C"],
    ["on_success", "record_as: n, on_success", expect.stringContaining("has context.n {")],
    ["runtime_action", "x-runtime_action", "starts no runtime action"],
    [
      "  B:",
      `  B: { runtime_action: { ${EXISTS}, on_success: X, on_failure: Y }, transitions: { X: C, Y: C } }`,
      "starts a runtime action",
    ],
    ["path: skills", "path: skills, type: any", undefined],
  ])("with %j as %j", async (old, edited, replayed) => {
    expect(await differenceAfter(acting(EXISTS), old, edited)).toEqual(replayed);
  });
});

describe("replay against an edited gate", () => {
  const gated = (gate, more = "") => `\n  A: { transitions: { GO: { target: B, ${gate} }${more} } }`;
  const MODULES = { "gate.cjs": "module.exports = () => true; // first", "twin.cjs": "module.exports = () => true;" };
  const PREDICATE = "judgment: { type: predicate, criterion: Is it fine?, context_paths: [n] }";
  const CHOICE = "judgment: { type: categorical, criterion: Which is it?, options: [fix, idea] }";
  const SCORE = "judgment: { type: evaluation, criterion: How good is it?, rubric: [poor, good], min_score: 1 }";
  const SCORES =
    "judgment: { type: evaluation, criteria: { tone: { criterion: How kind is it?, rubric: [poor, good], min_score: 1 } } }";

  test.each([
    ["// first", "// second"],
    ["gate.cjs", "twin.cjs"],
  ])("has no answer from a guard module with %j as %j", async (old, edited) => {
    expect(await differenceAfter(gated("guardFunction: gate.cjs"), old, edited, MODULES)).toContain("no answer");
  });

  test.each([
    [PREDICATE, "fine?", "fine now?"],
    [PREDICATE, "[n]", "[m]"],
    [PREDICATE, "[n]", "[n], payload_paths: [n]"],
    [PREDICATE, "[n]", "[n], include_payload: false"],
    [PREDICATE, "[n]", "[n], adapter_hint: mine"],
    [PREDICATE, "predicate", "categorical, options: [fix, idea]"],
    [CHOICE, "fix, idea", "fix, idea, chore"],
    [CHOICE, "fix, idea", "idea, fix"],
    [SCORE, "poor, good", "poor, perfect"],
    [SCORES, "kind", "warm"],
    [SCORES, "tone", "mood"],
  ])("has no answer from %s with %j as %j", async (gate, old, edited) => {
    expect(await differenceAfter(gated(gate), old, edited)).toContain("no answer");
  });

  test("has no answer to a question that only another transition asked", async () => {
    const states = gated(PREDICATE, `, OTHER: { target: C, ${PREDICATE.replace("[n]", "[m]")} }`);
    expect(await differenceAfter(states, "[n]", "[m]")).toContain("no answer");
  });

  test("keeps the answer where the question is the same", async () => {
    expect(await differenceAfter(gated(PREDICATE), "[n]", "[n], timeout_ms: 99, min_confidence: 0.9")).toBeUndefined();
  });

  test.each([
    ["invoke: two", "starts the child run of two"],
    ["description: None", "starts no child run"],
  ])("sees %j in the place of a child run", async (edited, replayed) => {
    expect(await differenceAfter(gated("invoke: one"), "invoke: one", edited)).toBe(replayed);
  });
});
