import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readManifest, readSkill } from "./read.ts";

const manifest = (states, top = "") => `name: sample\ninitial_state: A\n${top}\nstates:${states}\n`;

function modelOf(states, top = "", files = {}) {
  const { model, diagnostics } = readManifest(manifest(states, top), { files });
  expect(diagnostics).toEqual([]);
  expect(JSON.parse(JSON.stringify(model))).toStrictEqual(model);
  return model;
}

const codesOf = (text, files = {}) => readManifest(text, { files }).diagnostics.map(({ code }) => code);
const gateOf = (keys) =>
  modelOf(`\n  A: { transitions: { GO: { target: A, judgment: { ${keys} } } } }\n  B:`).states[0].transitions[0]
    .judgment;

function folder(files) {
  const dir = mkdtempSync(join(tmpdir(), "read "));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

describe("the model", () => {
  test("keeps the written order of names that look like integers", () => {
    const { states } = modelOf("\n  A: { transitions: { GO: 10, 2: 9, 1: 1e1 } }\n  10:\n  9:\n  1e1:");
    expect(states.map(({ path }) => path)).toEqual(["A", "10", "9", "1e1"]);
    expect(states[0].transitions.map(({ signal, target }) => `${signal}>${target}`)).toEqual(["GO>10", "2>9", "1>1e1"]);
  });

  test("reads unquoted numbers, dates and booleans as text only where text is wanted", () => {
    const model = modelOf(
      "\n  A: { human_gate: { type: choice, options: [1.50, true, no] } }",
      "version: 1.0\ndefault_context: { due: 2031-01-02, ratio: 1.0, on: no, none: null, zero: -0.0 }",
    );
    expect(model.version).toBe("1.0");
    expect(model.states[0].humanGate.options).toEqual(["1.50", "true", "no"]);
    expect(model.defaultContext).toEqual({ due: "2031-01-02", ratio: 1, on: "no", none: null, zero: 0 });
  });

  test("takes an empty value as none where that loosens no gate", () => {
    const empty = "\n  A:\n    description:\n    tools:\n    model:\n    transitions:\n    on_enter:\n    substates:";
    expect(modelOf(empty, "context_keys:\ndefault_context:\nversion:")).toEqual(modelOf("\n  A:"));
  });

  test("treats the names of Object's members as names", () => {
    const model = modelOf(
      "\n  A: { transitions: { __proto__: constructor, toString: { target: A, payload_contract: { fields: { __proto__: { type: null } } } } } }\n  constructor:",
      "default_context: { valueOf: { __proto__: { polluted: true } } }",
    );
    const [first, second] = model.states[0].transitions;
    expect(first).toMatchObject({ signal: "__proto__", target: "constructor" });
    expect(Object.entries(second.contract.fields)).toEqual([["__proto__", { type: "null", required: true }]]);
    expect(Object.keys(model.defaultContext.valueOf)).toEqual(["__proto__"]);
    expect(codesOf(manifest("\n  A: { transitions: { GO: valueOf } }"))).toEqual(["unknown-target"]);
  });

  test("looks a target up among children, siblings, then the ancestors' siblings", () => {
    const { states } = modelOf(`
  A:
    initial_substate: P
    substates:
      P:
        initial_substate: Q
        substates:
          Q:
            initial_substate: X
            transitions: { CHILD: X, SIBLING: Y, UNCLE: Z, DEEP: P.Y, ROOT: A.X }
            substates: { X: }
          X:
          Y:
      X:
      Y:
      Z:`);
    expect(states[2].transitions.map(({ target }) => target)).toEqual(["A.P.Q.X", "A.P.Y", "A.Z", "A.P.Y", "A.X"]);
  });

  test("lets own keys win over merged ones, and earlier merges over later", () => {
    const top = "x-one: &one { description: one }\nx-two: &two { description: two, tools: [read], model: fast }";
    const [state] = modelOf("\n  A: { model: reasoning, <<: [*one, *two] }", top).states;
    expect(state).toMatchObject({ description: "one", tools: ["read"], modelHint: { tier: "reasoning" } });
  });

  test("gives the leaves of a strict skill the nearest bypass target", () => {
    const states = "\n  A: { initial_substate: X, bypass_target: B, substates: { X: } }\n  B:\n  BYPASS_DETECTED:";
    const targets = (top) => modelOf(states, top).states.map(({ bypassTarget }) => bypassTarget);
    expect(targets("strict_execution: true")).toEqual([undefined, "B", "BYPASS_DETECTED", "BYPASS_DETECTED"]);
    expect(targets("").filter(Boolean)).toEqual([]);
  });

  test("applies a judgment's defaults", () => {
    expect(gateOf("type: predicate, criterion: Tests in place").ask).toEqual({
      type: "predicate",
      questions: [{ id: "verdict", criterion: "Tests in place" }],
      adapter: "jev",
      fallbackAdapter: "script",
      minConfidence: 0.75,
      timeoutMs: 2500,
      attemptsPerAdapter: 1,
      includePayload: true,
    });
    const scripted = gateOf("type: predicate, criterion: payload.ok, min_probability: 0.9").ask;
    expect(scripted).toMatchObject({ adapter: "script", script: { source: "payload.ok" }, minProbability: 0.9 });
    expect(scripted).not.toHaveProperty("minConfidence");
  });

  test("takes a categorical judgment's options from its routes", () => {
    const gate = gateOf("type: categorical, criterion: Which?, routes: { 2: B, 1: A }");
    expect(gate.ask.questions[0].options).toEqual(["2", "1"]);
    expect(gate.routes).toEqual([
      ["2", "B"],
      ["1", "A"],
    ]);
  });

  test.each(['["a, b", "c"]', `'["a, b", "c"]'`, '"a, b | c"', '"a, b\\nc\\n"'])("reads the rubric %s", (rubric) => {
    const [question] = gateOf(`type: evaluation, criterion: How good?, rubric: ${rubric}`).ask.questions;
    expect(question.rubric).toEqual(["a, b", "c"]);
  });

  test("asks one question for each of several criteria", () => {
    const { ask } = gateOf(
      "type: evaluation, criteria: { tone: { criterion: Polite?, rubric: 'no, yes', min_score: 1 } }",
    );
    expect(ask.questions).toEqual([{ id: "tone", criterion: "Polite?", rubric: ["no", "yes"], minScore: 1 }]);
  });

  test("holds a command with its arguments as written", () => {
    const action =
      "{ kind: command, command: npm, args: [-n, 010, ''], timeout_ms: 5, on_success: OK, on_failure: NO }";
    expect(modelOf(`\n  A: { runtime_action: ${action}, transitions: { OK: A, NO: A } }`).states[0].action).toEqual({
      task: { kind: "command", command: "npm", args: ["-n", "010", ""], timeoutMs: 5, expectExit: "zero" },
      onSuccess: "OK",
      onFailure: "NO",
    });
  });

  test("finds prompts by declaration, name and path, without their front matter", () => {
    const files = {
      "own.md": "---\ntitle: x\n---\n\nOwn\n---\n",
      "states/x.md": "Name",
      "states/a_x.md": "Unused",
      "states/a_y.md": "Path",
    };
    const { states } = modelOf(
      "\n  A: { prompt_template: ./own.md, initial_substate: X, substates: { X: , Y: , Z: } }",
      "",
      files,
    );
    expect(states.map(({ prompt }) => prompt)).toEqual(["Own\n---\n", "Name", "Path", undefined]);
  });

  test("keeps the manifest only where a prompt reads it", () => {
    expect(modelOf("\n  A:", "", { "states/a.md": "The manifest of {{state}}" }).manifest).toBeUndefined();
    const kept = modelOf("\n  A:", "x-team: docs", { "states/a.md": "{{@root.manifest.x-team}}" }).manifest;
    expect(kept).toEqual({ name: "sample", initial_state: "A", "x-team": "docs", states: { A: {} } });
  });
});

describe("a folder", () => {
  const files = {
    "skill.yaml": manifest(
      "\n  A:\n    description: |\n      計画\n      двa\n    transitions: { GO: { target: A, guardFunction: guards\\ok.cjs } }",
      "deliverable_projections: [{ template: t.hbs, output: out.md }]",
    ),
    "states/a.md": "---\nx: 1\n---\nOne\nTwo\n",
    "t.hbs": "{{skillName}}\n",
    "guards/ok.cjs": "throw new Error('never loaded');\n",
  };

  test("gives the same model wherever it is and however it was saved", () => {
    const saved = Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
    const dir = folder(files);
    const { model, inputs } = readSkill(dir);
    expect(model.states[0]).toMatchObject({ prompt: "One\nTwo\n", transitions: [{ guardModule: "guards/ok.cjs" }] });
    expect(readSkill(folder(Object.fromEntries(saved))).model).toEqual(model);
    expect(inputs.toSorted()).toEqual(
      Object.keys(files)
        .map((path) => join(dir, path))
        .sort(),
    );
  });

  test("may hold links, but none that leads out", () => {
    const dir = folder({
      "skill/skill.yaml": manifest("\n  A:\n  B:"),
      "skill/states/shared.txt": "In",
      "secret.md": "Out",
    });
    symlinkSync("shared.txt", join(dir, "skill/states/a.md"));
    expect(readSkill(join(dir, "skill")).model.states[0].prompt).toBe("In");
    symlinkSync("../../secret.md", join(dir, "skill/states/b.md"));
    expect(readSkill(join(dir, "skill")).diagnostics).toMatchObject([{ code: "path-escapes", line: 6 }]);
  });

  test("is told to save UTF-16 as UTF-8", () => {
    const dir = folder({ "skill.yaml": Buffer.from(`\uFEFF${manifest("\n  A:")}`, "utf16le") });
    expect(readSkill(dir).diagnostics).toMatchObject([{ code: "yaml-syntax", help: "Save it as UTF-8." }]);
  });

  test("without a manifest is a diagnostic", () => {
    expect(readSkill(folder({})).diagnostics).toMatchObject([{ code: "missing-file", line: 1 }]);
  });
});

describe("locate", () => {
  const { locate } = readManifest(
    manifest(
      "\n  A:\n    transitions:\n      a/b~: A\n      RUN: { <<: *gate }",
      "x-gate: &gate { target: A, guard: payload.ok }",
    ),
    { file: "skills/s/skill.yaml" },
  );
  const place = (at, on) => {
    const { line, column } = locate({ code: "dead-transition", message: "", at, on });
    return [line, column];
  };

  test("points at a scalar's value, a map's key, or what is asked for", () => {
    expect(place("/states/A/transitions/a~1b~0")).toEqual([7, 13]);
    expect(place("/states/A/transitions/a~1b~0", "key")).toEqual([7, 7]);
    expect(place("/states/A")).toEqual([5, 3]);
  });

  test("falls back on the nearest ancestor", () => expect(place("/states/A/transitions/a~1b~0/guard")).toEqual([7, 7]));

  test("follows merges to the anchor", () => expect(place("/states/A/transitions/RUN/guard")).toEqual([3, 35]));

  test("places each step of a path", () => {
    const { path } = locate({ code: "trap-state", message: "", at: "", path: [{ at: "/states/A", message: "Start" }] });
    expect(path).toEqual([{ file: "skills/s/skill.yaml", line: 5, column: 3, message: "Start" }]);
  });
});

describe("limits", () => {
  const many = (count) =>
    manifest(`\n  A:${Array.from({ length: count - 1 }, (_, index) => `\n  S${index}:`).join("")}`);
  const nested = (levels) =>
    manifest(` ${"{ A: { initial_substate: A, substates: ".repeat(levels - 1)}{ A: }${" } }".repeat(levels - 1)}`);
  const doubling = (item) =>
    Array.from({ length: 40 }, (_, n) => `x-${n}: &n${n} ${n === 0 ? "{ k: v }" : item(`*n${n - 1}`)}`).join("\n");

  test("are inclusive", () => expect([...codesOf(many(10_000)), ...codesOf(nested(32))]).toEqual([]));

  test.each([
    ["states", () => many(10_001)],
    ["levels", () => nested(33)],
    ["bytes", () => manifest("\n  A:", `# ${"é".repeat(2 ** 21)}`)],
    [
      "a guard's bytes",
      () => manifest(`\n  A: { transitions: { GO: { target: A, guard: payload.${"x".repeat(2 ** 14)} } } }`),
    ],
    ["characters in a key", () => manifest(`\n  ? ${"A".repeat(1025)}\n  : {}`)],
    ["items", () => `[${"a,".repeat(300_000)}]`],
    ["flow nesting", () => "[".repeat(1_000_000)],
    ["block nesting", () => "- ".repeat(1_000_000)],
    [
      "aliases of aliases",
      () =>
        manifest(
          "\n  A:",
          doubling((alias) => `[${alias}, ${alias}]`),
        ),
    ],
    [
      "merges of merges",
      () =>
        manifest(
          "\n  A:",
          doubling((alias) => `{ <<: [${alias}, ${alias}] }`),
        ),
    ],
    ["aliases of a long text", () => manifest("\n  A:", `x-a: &a ${"x".repeat(2 ** 20)}\nx-b: [${"*a, ".repeat(99)}]`)],
  ])("refuse too many %s", (_, text) => expect(codesOf(text())).toEqual(["limit-exceeded"]));

  test("bound the report, and let no flood of warnings hide an error", () => {
    const keys = Array.from({ length: 5000 }, (_, index) => `note${index}: 1`).join("\n");
    const codes = codesOf(manifest("\n  A: { transitions: { GO: NOWHERE } }", keys));
    expect(codes).toEqual([...Array(200).fill("unknown-key"), "unknown-target"]);
  });
});

test.each([
  ["{ target: B, assign: { mode: full } }", "", `"'full'"`],
  ["{ target: B, assign: { mode: mode } }", "", "context.mode"],
  ["{ target: B, assign: { context.mode: \"'full'\" } }", "", "Did you mean `mode`?"],
  ["{ target: B, files: src/** }", "", '{ changed: "src/**" }'],
  ["{ target: B, files: { changed: src/**, since: start } }", "", '"#start"'],
  ["{ target: B, files: { changed: src/**, since: base } }", "", '"#base"'],
  ["B", "invariants: [{ state: B, only_after: GO }]", "{ signal: GO }"],
])("the help for GO: %s %s shows %s", (transition, top, shown) => {
  const variables = "variables: { mode: { type: string, initial: quick } }";
  const text = manifest(`\n  A: { transitions: { GO: ${transition} } }\n  B:`, `${variables}\n${top}`);
  expect(readManifest(text).diagnostics.map(({ help }) => help)).toEqual([expect.stringContaining(shown)]);
});
