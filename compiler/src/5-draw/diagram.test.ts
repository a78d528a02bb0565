import fc from "fast-check";
import { expect, test } from "vitest";
import { drawDiagram } from "./diagram.ts";
import { modelOf, numbered, rendered, squeezed } from "./fixtures/charts.ts";

async function draw(states, rest) {
  const diagram = drawDiagram(modelOf(states, rest));
  const picture = await rendered(diagram.text);
  const idOf = (path) => diagram.states.find((state) => state.path === path)?.id;
  const edgesOf = (move) => move.ids.map((id) => picture.edges.find((edge) => edge.id === id));
  const textOf = (path) => picture.box(idOf(path))?.text;
  return { ...picture, diagram, idOf, edgesOf, textOf };
}

/** Each name is a state in a ring, and also the signal that leaves it. */
async function expectRingOf(names) {
  const next = (index) => names[(index + 1) % names.length];
  const states = Object.fromEntries(names.map((name, index) => [name, { transitions: { [name]: next(index) } }]));
  const { diagram, boxes, warnings, idOf, edgesOf, textOf } = await draw(states);
  expect(warnings).toEqual([]);
  expect(boxes).toHaveLength(names.length);
  for (const [index, name] of names.entries()) {
    const shown = squeezed(name.replaceAll("\n", "\\u000a"));
    expect(textOf(name)).toBe(shown);
    const move = diagram.edges.find(({ to }) => to === next(index));
    expect(edgesOf(move)).toMatchObject([{ from: idOf(name), to: idOf(next(index)), label: shown }]);
  }
}

test("states named like Mermaid's keywords and ids are drawn under their own names", async () => {
  await expectRingOf([
    "default",
    "note",
    "state",
    "class",
    "root",
    "a-b",
    "a_b",
    "a b",
    "end",
    "constructor",
    "完了",
    "開始",
  ]);
});

test("any name is drawn as the text it is", async () => {
  const piece = fc.constantFrom(
    ...[...";:<>\"'`{}[]()|\\/&%$#@!?=+-_~^,\n é語😀"],
    ...["direction LR", "-->", "<b>", "<br>", "%%", "%%{init", "#59;", "&lt;", "$$x$$", "[[fork]]", "<<choice>>"],
    ...[" as ", "note", "state ", ":::", "__x__", "fa:fa-car", "ﬂ°°59¶ß", "style", "_start", "```", "---", "\\n", "a"],
  );
  const name = fc
    .array(piece, { minLength: 1, maxLength: 4 })
    .map((pieces) => pieces.join("").trim())
    .filter((text) => text !== "" && !text.startsWith("#"));
  await fc.assert(fc.asyncProperty(fc.uniqueArray(name, { minLength: 2, maxLength: 5 }), expectRingOf), {
    seed: 7,
    numRuns: 150,
  });
});

test("a short guard is drawn whole, and a long one by the fields it reads", async () => {
  const { edges } = await draw({
    A: {
      transitions: {
        SHORT: { target: "B", guard: 'event.payload.n < 2 && state != "payload.a;<b"' },
        LONG: { target: "B", guard: "Array.isArray(payload.files) && payload.files.length > context.limit" },
        QUOTED: { target: "B", guard: 'payload["files"].includes("context.json") /* not payload.old */' },
      },
    },
    B: {},
  });
  expect(edges.map(({ label }) => label)).toEqual(
    ["", 'SHORT [n < 2 && state != "payload.a;<b"]', "LONG [guard on files, limit]", "QUOTED [guard on files]"].map(
      squeezed,
    ),
  );
});

test("two parents each keep their own DONE, and an edge out of one drags nothing in", async () => {
  const parent = (name, exit) => ({
    initial_substate: "start",
    substates: { start: { transitions: { GO: `${name}.DONE` } }, DONE: { transitions: { ON: exit } } },
  });
  const { idOf, encloses, textOf, boxes } = await draw({ P: parent("P", "Q"), Q: parent("Q", "DONE"), DONE: {} });
  expect(boxes).toHaveLength(7);
  const leaves = ["P.start", "P.DONE", "Q.start", "Q.DONE", "DONE"];
  expect(leaves.filter((leaf) => encloses(idOf("P"), idOf(leaf)))).toEqual(["P.start", "P.DONE"]);
  expect(leaves.filter((leaf) => encloses(idOf("Q"), idOf(leaf)))).toEqual(["Q.start", "Q.DONE"]);
  expect([textOf("P.DONE"), textOf("DONE")]).toEqual(["DONE", "DONEfinished"]);
});

test("an edge between a composite and its own inside stays inside", async () => {
  const { diagram, edgesOf, idOf, box, encloses } = await draw({
    P: {
      initial_substate: "a",
      transitions: { JUMP: "P.b" },
      substates: { a: {}, b: { transitions: { AGAIN: "P" } } },
    },
  });
  const [jump, again] = diagram.edges.flatMap(edgesOf);
  expect([box(jump.from).text, encloses(idOf("P"), jump.from), jump.to]).toEqual(["anysubstate", true, idOf("P.b")]);
  expect([again.from, again.to]).toEqual([idOf("P.b"), idOf("P.a")]);
});

test("the branches of a judgment share one edge into a diamond", async () => {
  const judgment = {
    type: "categorical",
    criterion: "Which kind is it?",
    routes: { bug: "B", idea: "C" },
    min_probability: 0.8,
    escalate: { min_probability: 0.5, target: "D" },
    fallback_target: "E",
  };
  const states = { A: { transitions: { SORT: { judgment } } }, B: {}, C: {}, D: {}, E: {} };
  const { diagram, edgesOf, idOf } = await draw(states);
  expect(diagram.edges.map((move) => [move.at, move.via, ...edgesOf(move).map(({ label }) => label)])).toEqual(
    [
      ["route", "judged bug"],
      ["route", "judged idea"],
      ["escalate", "escalate at probability ≥ 0.5"],
      ["fallback", "fallback"],
    ].map(([via, label]) => ["/states/A/transitions/SORT", via, "SORT", squeezed(label)]),
  );
  expect(new Set(diagram.edges.map(({ ids }) => ids[0])).size).toBe(1);
  for (const move of diagram.edges) expect(edgesOf(move)[1].to).toBe(idOf(move.to));
});

test("runtime actions, human gates and effects are put in words", async () => {
  const action = { kind: "command", command: "npm", args: ["test"], timeout_ms: 9, on_success: "OK", on_failure: "NO" };
  const { textOf, edges } = await draw(
    {
      RUN: { runtime_action: action, transitions: { OK: "ASK", NO: "ASK" } },
      ASK: {
        human_gate: { type: "approval" },
        initial_substate: "WAIT",
        substates: { WAIT: { transitions: { YES: { target: "RUN", effect: { kind: "deploy", class: 4 } } } } },
      },
    },
    { supervision: { task: "goal", narrowed_tools: [], preempt_target: "RUN" }, context_keys: ["goal"] },
  );
  expect([textOf("RUN"), textOf("ASK")]).toEqual(["RUN runs npm test", "ASK · asks a person"].map(squeezed));
  expect(edges.map(({ label }) => label)).toContain(squeezed("YES class 4 effect deploy"));
});

test("a bypass and a preemption are one edge each, however many states they leave", async () => {
  const { diagram, edgesOf, idOf } = await draw(
    { ...numbered(9, (index) => ({ transitions: { GO: `S${(index + 1) % 9}` } })), BYPASS_DETECTED: {} },
    {
      strict_execution: true,
      context_keys: ["goal"],
      supervision: { task: "goal", narrowed_tools: [], preempt_target: "S3" },
    },
  );
  expect(diagram.edges.filter(({ at }) => at === undefined).flatMap(edgesOf)).toMatchObject([
    { to: idOf("S3"), label: "preempt" },
    { to: idOf("BYPASS_DETECTED"), label: "bypass" },
  ]);
});
