import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { describe, expect, test } from "vitest";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { repository, workspaceWith } from "../support/workspace.ts";

const acting = (keys: string, yes = "DONE") => `
  A:
    runtime_action: { ${keys}, record_as: got, on_success: YES, on_failure: NO }
    transitions: { YES: ${yes}, NO: ABORTED }
  DONE:
  ABORTED:`;
const printing = (code: string, keys: string) =>
  acting(`kind: command, command: node, args: [-e, ${JSON.stringify(code)}], timeout_ms: 20000, ${keys}`);
const gated = (files: string) => `\n  A: { transitions: { GO: { target: DONE, files: ${files} } } }\n  DONE:`;

async function resultOf(w, input = {}) {
  const run = await w.start({ input });
  expect((await run.replay()).matches).toBe(true);
  const { got } = (await run.view()).context;
  return got.outcome === "success" ? got.value : new Error(got.error);
}
const failure = (words: string) => expect.objectContaining({ message: expect.stringContaining(words) });

describe("read", () => {
  test.each([
    ["as: text", "\uFEFFpassword: hunter2\n", "password: hunter2\n"],
    ["as: lines", "a\r\n\r\nb", ["a", "", "b"]],
    ["as: lines", "", []],
    ["as: lines, match: '^- (.*)'", "- a\nx\n- b\n", ["a", "b"]],
    ["match: TODO", "a TODO\nx\nTODO b\n", "a TODO\nTODO b"],
    ["as: json", '\uFEFF{"a": [1]}', { a: [1] }],
    ["as: yaml", "a: [1, no, 2024-01-01]", { a: [1, "no", "2024-01-01"] }],
    ["as: json", '{"id": 12345678901234567891}', failure("rounded")],
    ["as: yaml", "id: 12345678901234567891", failure("rounded")],
    ["as: yaml", "a: 1\n---\nb: 2", failure("cannot be read as YAML")],
    ["as: json", "{", failure("cannot be read as JSON")],
    ["as: text", Buffer.from("\uFEFFa", "utf16le"), failure("not UTF-8")],
    ["as: text", undefined, failure("no file")],
  ])("%s of %j", async (keys, content, expected) => {
    const w = workspaceWith(acting(`kind: read, path: file, ${keys}`));
    if (content !== undefined) w.write("file", content);
    expect(await resultOf(w)).toEqual(expected);
  });

  test.each([
    ["plan", ["a"]],
    ["", failure("outside")],
    ["..", failure("outside")],
    ["link", failure("outside")],
    [undefined, failure("context.dir is missing")],
  ])("a computed path in %j", async (dir, expected) => {
    const w = workspaceWith(acting(`kind: read, as: lines, path: { from: 'context.dir + "/tasks"' }`));
    const other = workspaceWith("");
    for (const file of ["plan/tasks", "undefined/tasks"]) w.write(file, "a\n");
    other.write("tasks", "b\n");
    symlinkSync(other.dir, join(w.dir, "link"));
    expect(await resultOf(w, dir === undefined ? {} : { dir })).toEqual(expected);
  });
});

describe("a command", () => {
  test.each([
    ["console.error('noise'); console.log(' password: hunter2 ')", "stdout: text", "password: hunter2"],
    ["console.log('é'.repeat(70000) + '\\nb')", "stdout: lines", ["é".repeat(70000), "b"]],
    ["console.log('v1\\nx')", "stdout: lines, match: '^v(.*)'", ["1"]],
    ["console.log('x'.repeat(5e6))", "stdout: text", failure("too long")],
    ["console.log('no JSON')", "stdout: json", failure("cannot be read as JSON")],
    ["process.stdout.write(Buffer.of(255))", "stdout: text", failure("not UTF-8")],
  ])("gives the output of %s whole, or fails", async (code, keys, expected) => {
    expect(await resultOf(workspaceWith(printing(code, keys)))).toEqual(expected);
  });

  test("whose output an expression reads does not have it cut", async () => {
    const states = printing("console.log('x'.repeat(9000))", "expect_exit: zero").replace(
      "YES: DONE",
      "YES: { target: DONE, assign: { n: payload.runtime_result.output.length } }",
    );
    const run = await workspaceWith(states, "variables: { n: { type: integer, initial: 0 } }").start();
    expect((await run.view()).context.n).toBe(9001);
  });

  test.each([
    ["where.mjs", "console.log(process.cwd())"],
    ["where", "#!/bin/sh\npwd"],
  ])("can be the skill's file %s, in a computed folder, and a replay notices an edit", async (name, text) => {
    const keys = `kind: command, command: { skill_file: ${name} }, cwd: { from: context.dir }, stdout: text, timeout_ms: 20000`;
    const w = workspaceWith(acting(keys));
    expect(compileSkill(join(w.dir, "skills/demo")).diagnostics).toMatchObject([{ code: "missing-file" }]);
    w.write(`skills/demo/${name}`, text);
    chmodSync(join(w.dir, "skills/demo", name), 0o755);
    mkdirSync(join(w.dir, "[a]"));
    const run = await w.start({ input: { dir: "[a]" } });
    const { got } = (await run.view()).context;
    expect(got).toMatchObject({
      value: join(w.dir, "[a]"),
      skill_files: { [name]: expect.stringMatching(/^\w{64}$/) },
    });
    expect((await run.replay({ against: "demo" })).matches).toBe(true);
    w.write(`skills/demo/${name}`, `${text}\n`);
    expect((await run.replay({ against: "demo" })).matches).toBe(false);
  });
});

describe("a file gate", () => {
  const FILES = { "a*/spec.md": "1", "ab/spec.md": "1", "docs/x.md": "1", ".gitignore": "secret\n" };
  const SPEC = `{ unchanged: { from: 'context.dir + "/spec.md"' } }`;

  test.each([
    ["{ only: { from: context.dir } }", "a*", "a*/spec.md", undefined],
    ["{ only: { from: context.dir } }", "./a*/", "ab/spec.md", "ab/spec.md"],
    ["{ only: { from: context.dir } }", "", "ab/spec.md", "empty"],
    ["{ only: { from: context.dir } }", [], "ab/spec.md", "no value"],
    ["{ changed: { from: context.dir } }", ["docs", "ab"], "ab/spec.md", undefined],
    [SPEC, "ab", "docs/x.md", undefined],
    [SPEC, "ab", "ab/spec.md", "must not be"],
    [SPEC, "link", "ab/spec.md", "must not be"],
    [SPEC, "typo", "docs/x.md", "missing or ignored"],
    [SPEC, "secret", "secret/spec.md", "missing or ignored"],
    [SPEC, undefined, "docs/x.md", "context.dir is missing"],
    ["{ only: [{ use: notes }, { from: context.dir }] }", "ab", "docs/x.md", undefined],
    ["{ only: [{ use: notes }, { from: context.dir }, '!**/x.md'] }", "ab", "docs/x.md", "docs/x.md"],
  ])("%s with %j, after an edit to %s", async (files, dir, edited, refusal) => {
    const w = workspaceWith(gated(files), "paths: { notes: 'docs/**' }");
    symlinkSync("ab", join(w.dir, "link"));
    repository(w, { ...FILES, "secret/spec.md": "1" });
    const run = await w.start({ input: dir === undefined ? {} : { dir } });
    w.write(edited, "2");
    const reply = await run.emit({ type: "GO" });
    expect(reply.refusal_reason).toEqual(refusal && expect.stringContaining(refusal));
    expect((await run.replay()).matches).toBe(true);
  });

  test("takes a list of paths that an extending skill has added to", () => {
    const w = workspaceWith(gated("{ only: { use: notes } }"), "paths: { notes: 'docs/**' }");
    w.write("skills/more/skill.yaml", "name: more\nextends: ../demo\npaths: { notes: { add: [NOTES.md] } }");
    const [{ transitions }] = compileSkill(join(w.dir, "skills/more")).model.states;
    expect(transitions[0].files[0].only).toEqual({ use: "notes", default: ["docs/**", "NOTES.md"] });
  });
});

test.each([
  [gated('{ unchanged: "{{dir}}/spec.md" }'), "error", `{ from: 'context.dir + "/spec.md"' }`],
  [gated('{ unchanged: "{{payload.to}}/spec.md" }'), "error", `{ from: 'payload.to + "/spec.md"' }`],
  [acting('kind: path_exists, path: "a/{{ context.dir }}"'), "error", `{ from: '"a/" + context.dir' }`],
  [acting('kind: command, command: ls, args: ["{{dir}}"], timeout_ms: 9'), "error", "{ from: 'context.dir' }"],
  [acting('kind: command, command: docker, args: ["{{.Id}}", "{{other}}"], timeout_ms: 9'), undefined, undefined],
  ['\n  A: { description: "In {{dir}}", transitions: { GO: DONE } }\n  DONE:', "note", "templates"],
])("braces that are not expanded are reported: %s", (states, severity, words) => {
  const { diagnostics, notes } = compileSkill(join(workspaceWith(states, "context_keys: [dir]").dir, "skills/demo"));
  const found = [...diagnostics, ...notes].find(({ code }) => code === "unexpanded-braces");
  expect([found?.severity, found?.help]).toEqual([severity, words && expect.stringContaining(words)]);
});

test.each([
  ["as: lines", "context.got.value", "item"],
  ["as: json", "context.got.value.tasks", "item.title"],
  ["as: text", "'context.got.value.split(\",\")'", "item"],
])("the checker finds a run through a loop over a value %s", (keys, list, item) => {
  const states = `${acting(`kind: read, path: file, ${keys}`, "[{ target: LOOP, guard: context.got.value.length !== 0 }, { target: DONE }]")}
  LOOP:
    call: { skill: child, for_each: ${list}, input: { goal: ${item} }, on_success: BUILT, on_failure: BAD }
    transitions: { BUILT: DONE, BAD: ABORTED }`;
  const child =
    "name: child\ninitial_state: A\nvariables: { goal: { type: string, min: 5, input: true } }\nstates:\n  A: { transitions: { GO: DONE } }\n  DONE:";
  const w = workspaceWith(states, "", { "child/skill.yaml": child });
  expect(compileSkill(join(w.dir, "skills/demo")).diagnostics).toEqual([]);
});

test("a test and the simulator give an action its value", async () => {
  const w = workspaceWith(acting("kind: read, path: file, as: lines"), "", {
    "skill.test.yaml":
      "- { name: reads, steps: [{ given: { action: { value: [a, b] } }, context: { got.value: [a, b] } }] }",
  });
  expect((await w.rsa("test")).code).toBe(0);
  const { model } = compileSkill(join(w.dir, "skills/demo"));
  const played = (value) => simulate("demo", model, { plays: [{ outcome: "Succeeds", value }] });
  expect(JSON.stringify((await played('["typed"]')).events)).toContain('"value":["typed"]');
  await expect(played('"typed"')).rejects.toThrow("a list of lines");
});
