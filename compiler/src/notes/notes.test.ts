import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { misnamedSkills } from "../cli/discover.ts";
import { formatGithub } from "../diagnostics/github.ts";
import { toSarif } from "../diagnostics/sarif.ts";
import * as compiler from "../index.ts";

/** These small skills all finish on the agent's word. That note has tests of its own. */
const withoutClaims = (result) => ({ ...result, notes: result.notes.filter(({ code }) => code !== "rests-on-claims") });
const compileManifest = (...args) => withoutClaims(compiler.compileManifest(...args));
const compileSkill = (...args) => withoutClaims(compiler.compileSkill(...args));

const skill = (a, top = "") => `name: demo\ninitial_state: A\n${top}\nstates:\n  A:\n${a}\n  DONE:\n`;
const guarded = (guard, top) => skill(`    transitions: { GO: { target: DONE, guard: "${guard}" } }`, top);
const acting = (action, go = "DONE") =>
  skill(`    runtime_action: { ${action}, on_success: OK, on_failure: NO }\n    transitions: { OK: ${go}, NO: DONE }`);
const answered = (byPerson) =>
  skill(`    human_gate: { type: choice, require_person: ${byPerson} }
    transitions: { GO: { target: DONE, guard: context.user_choice === "ship" } }`);
const PLAIN = skill("    transitions: { GO: DONE }", "context_keys: [goal]");
const placed = (list) => list.map(({ code, file, line, column }) => `${code} ${file}:${line}:${column}`);
const codes = (text, files) => compileManifest(text, { files }).notes.map(({ code }) => code);

test("a note stands apart from the diagnostics, and has its own level in each format", () => {
  const { diagnostics, notes, source } = compileManifest(
    skill('    transitions: { GO: { target: DONE, guard: "context.ok && context.n > 1" }, STOP: DONE }'),
  );
  expect([diagnostics, typeof source]).toEqual([[], "string"]);
  expect(notes).toMatchObject([{ code: "open-gate", severity: "note", line: 6 }]);
  expect(notes[0].message).toContain("`context.ok` and `context.n`");
  expect(formatGithub(notes[0])).toMatch(/^::notice file=skill.yaml,line=6,/);
  expect(toSarif(notes, "1").runs[0].results).toMatchObject([{ ruleId: "open-gate", level: "note" }]);
});

test.each([
  ["a payload", guarded("payload.ok"), []],
  ["a key that the payload sets too", guarded("context.n < 9", "context_keys: [n]"), ["open-gate"]],
  ["a variable", guarded("context.n < 9", "variables: { n: { type: integer, input: true } }"), []],
  ["a closed context", guarded("context.n < 9", "context_keys: [n]\ncontext_updates: false"), []],
  ["a relayed answer", answered(false), ["open-gate"]],
  ["a person's answer", answered(true), []],
  ["the whole context", guarded("Object.keys(context).length > 0"), ["open-gate"]],
  ["an action's expression", acting("kind: expression, expression: context.ok"), ["open-gate"]],
  ["a recorded result", acting("kind: path_exists, path: x, record_as: r", "{ target: DONE, guard: context.r }"), []],
  [
    "a script",
    skill("    transitions: { GO: { target: DONE, judgment: { type: predicate, criterion: context.ok === true } } }"),
    ["open-gate"],
  ],
])("open-gate, for a gate on %s", (_, text, expected) => expect(codes(text)).toEqual(expected));

test.each([
  ["command: npm test", ["shell-command"]],
  ["command: make&&ls", ["shell-command"]],
  ['command: npm, args: [test, "&&", npm, run, lint]', []],
  ['command: sh, args: [-c, "npm test && ls"]', []],
])("shell-command, for %s", (action, expected) => {
  expect(codes(acting(`kind: command, timeout_ms: 1000, ${action}`))).toEqual(expected);
});

test("unknown-variable marks each slip, and no other undeclared name", () => {
  const prompt =
    "---\ntitle: x\n---\n{{gaol}} {{goal}} {{other}}\n{{#each goal}}{{goals}}{{/each}} {{json context.Goal}}";
  expect(placed(compileManifest(PLAIN, { files: { "states/a.md": prompt } }).notes)).toEqual([
    "unknown-variable states/a.md:4:3",
    "unknown-variable states/a.md:5:41",
  ]);
});

test("unknown-variable knows variables", () => {
  const text = skill(
    "    transitions: { GO: DONE }",
    "context_keys: [attempt]\nvariables: { attempts: { type: integer, initial: 0 } }",
  );
  expect(codes(text, { "states/a.md": "{{attempts}} {{context.attemtps}}" })).toEqual(["unknown-variable"]);
});

test.each([
  ["{ context: { /a~1b/0: { media_type: application/json, projection: json } } }", 1, 0],
  ["{ signals: { GO: { /n: { media_type: text/plain } } } }", 1, 0],
  ["{ signals: { OG: { /n: { media_type: text/plain, projection: utf8 } } } }", 0, 1],
  ["{ context: { n: { media_type: text/plain, projection: utf8 }, /m: { media_type: image/png } } }", 0, 2],
  ["{ context: { /n: { media_type: text/plain, projection: json }, /m: null } }", 0, 2],
  ["{ kinds: [log], signals: 3 }", 0, 2],
])("evidence: %s has %i entries and %i notes", (written, entries, count) => {
  const { model, notes, diagnostics } = compileManifest(`evidence: ${written}\n${PLAIN}`);
  expect([model.evidence.length, notes.length, diagnostics]).toEqual([entries, count, []]);
});

function folders(...dirs) {
  const root = mkdtempSync(join(tmpdir(), "rsa-notes-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const dir of dirs) mkdirSync(join(root, dir), { recursive: true });
  return root;
}

test("a file in another spelling is named, in a search and where the manifest asks for it", () => {
  const root = folders("good/States", "other");
  writeFileSync(join(root, "other/Skill.yml"), PLAIN);
  writeFileSync(join(root, "good/States/Build.md"), "Build.");
  writeFileSync(
    join(root, "good/skill.yaml"),
    skill("    prompt_template: states/build.md\n    transitions: { GO: DONE }"),
  );
  expect(misnamedSkills([root])).toEqual([expect.stringMatching(/other.Skill\.yml is not read/)]);
  expect(compileSkill(join(root, "good")).diagnostics[0].help).toContain("`States/Build.md`");
});

test("unknown-skill says where a path starts", () => {
  const root = folders(".git", "skills/parent", "skills/child");
  writeFileSync(join(root, "skills/child/skill.yaml"), PLAIN);
  const notesFor = (invoke) => {
    writeFileSync(
      join(root, "skills/parent/skill.yaml"),
      skill(`    transitions: { GO: { target: DONE, invoke: ${invoke} } }`),
    );
    return compileSkill(join(root, "skills/parent")).notes;
  };
  expect(notesFor("skills/child")).toEqual([]);
  expect(notesFor("child")).toMatchObject([{ code: "unknown-skill", help: expect.stringContaining("`skills/child`") }]);
});

test.each([
  [`token: \${{ secrets.TOKEN }}`, ["foreign-braces"]],
  ["Hello {{ user.name }}", ["foreign-braces"]],
  ["<p style={{color}}>", ["foreign-braces"]],
  [`It costs \${{goal}}, {{ context.price }}, {{price}} and \\{{ kept }}`, []],
])("foreign-braces, for %s", (prompt, expected) => expect(codes(PLAIN, { "states/a.md": prompt })).toEqual(expected));

test.each([
  ["states/A.md", ["unread-file"]],
  ["states/a.md.txt", ["unread-file"]],
  ["states/a.markdown", ["unread-file"]],
  ["skill.md", ["unread-file"]],
  ["skill.yml", ["unread-file"]],
  ["states/a.md", []],
  ["states/notes.md", []],
])("unread-file, for %s", (file, expected) => expect(codes(PLAIN, { [file]: "Go." })).toEqual(expected));

test.each([
  ["---\nname: demo\ndescription: Ships\n---\nText", []],
  ["---\r\nname: demo\r\ndescription: >\r\n  Use when: ready\r\n---\r\n", []],
  ["---\nname: demo\ndescription: Use when: ready\n---\n", ["3 The front matter is not valid YAML."]],
  ["\n---\nname: demo\n---\n", ["1 SKILL.md does not start with front matter."]],
  [
    "---\nname: My Demo\ndescription: [a]\n---\n",
    ["2 `My Demo` cannot name a skill.", "3 The front matter has no `description` that is text."],
  ],
  [`---\nname: demo\ndescription: ${"x".repeat(1025)}\n---\n`, ["3 The description has more than 1024 characters."]],
])("invalid-skill-md, case %#", (text, expected) => {
  const { notes } = compileManifest(PLAIN, { files: { "SKILL.md": text } });
  expect(notes.map(({ line, message }) => `${line} ${message.split(/(?<=\.) /)[0]}`)).toEqual(expected);
});

test.each([
  ["title: Build\ntags:\n- a", false],
  ["description: Use when: ready", false],
  ["", false],
  ["Never push to main.", true],
  ["Warning: never push to main.", true],
  ["# Rules\n- Never push", true],
])("between two rules at the top of a prompt, %j is kept: %s", (inner, isKept) => {
  const text = `---\n${inner}\n---\nBuild.`;
  expect(compileManifest(PLAIN, { files: { "states/a.md": text } }).model.states[0].prompt).toBe(
    isKept ? text : "Build.",
  );
});

test("a NUL in a prompt is named where it stands", () => {
  expect(compileManifest(PLAIN, { files: { "states/a.md": "{{goal}}\nab\0" } }).diagnostics).toMatchObject([
    { line: 2, column: 3, message: "The file holds a NUL character." },
  ]);
});

test("an empty prompt is a note", () => expect(codes(PLAIN, { "states/a.md": " \n" })).toEqual(["empty-template"]));

describe("rsa-ignore", () => {
  const found = (text, files) => {
    const { diagnostics, notes } = compileManifest(text, { files });
    return [...diagnostics, ...notes].map(({ code, line }) => `${code} ${line}`);
  };
  const go = (before, guard, after = "") =>
    skill(`    transitions:\n      STOP: DONE\n      ${before}\n      GO: { target: DONE, guard: ${guard} } ${after}`);

  test.each([
    ["on its line", go("", "context.ok", "# rsa-ignore open-gate: meant"), []],
    [
      "stacked above",
      go("# rsa-ignore open-gate: a\n      # rsa-ignore unproven-transition: b", "Math.sin(context.x) > 2"),
      [],
    ],
    ["above, with CRLF", go("# rsa-ignore open-gate: meant", "context.ok").replaceAll("\n", "\r\n"), []],
    ["a warning of the reader", `colour: red # rsa-ignore unknown-key: ours\n${PLAIN}`, []],
    [
      "after the line before",
      go("END: DONE # rsa-ignore open-gate: x", "context.ok"),
      ["unused-ignore 8", "open-gate 9"],
    ],
    ["another code", go("# rsa-ignore open-gates: x", "context.ok"), ["unused-ignore 8", "open-gate 9"]],
    [
      "an error",
      go("# rsa-ignore dead-transition: x", "payload.x > 5 && payload.x < 3"),
      ["dead-transition 9", "unused-ignore 8"],
    ],
    ["inside a text", `description: |\n  # rsa-ignore unknown-key: x\ncolour: red\n${PLAIN}`, ["unknown-key 3"]],
    ["beside an error that stops the check", go("# rsa-ignore unproven-transition: x", "a b"), ["guard-syntax 9"]],
  ])("%s", (_, text, expected) => expect(found(text)).toEqual(expected));

  test("in a prompt", () => {
    const prompt = "{{! rsa-ignore unknown-variable: the caller sets it }}\n{{goals}}\n{{goals}}";
    expect(found(PLAIN, { "states/a.md": prompt })).toEqual(["unknown-variable 3"]);
  });
});
