import { expect, test } from "vitest";
import { modelOf, numbered, rendered, squeezed } from "./fixtures/charts.ts";
import { drawPages } from "./split.ts";
import { renderSvg } from "./svg.ts";

const ring = (count, prefix = "") =>
  numbered(count, (index) => ({ transitions: { [`GO_${prefix}${index}_ON`]: `${prefix}S${(index + 1) % count}` } }));
const composites = (count, size) =>
  numbered(count, (index) => ({
    initial_substate: "S0",
    substates: ring(size, `S${index}.`),
    transitions: { [`GO_${index}_OUT`]: `S${(index + 1) % count}.S0` },
  }));
const tower = (path, depth) => ({
  initial_substate: "S0",
  substates: { ...ring(300, `${path}.`), ...(depth > 1 && { T: tower(`${path}.T`, depth - 1) }) },
});
const fan = (count, signal) => ({
  A: { transitions: Object.fromEntries(Array.from({ length: count }, (_, index) => [signal(index), `S${index}`])) },
  ...numbered(count, () => ({})),
});

test("a small chart is one diagram without a heading", () => {
  expect(drawPages(modelOf(composites(2, 5)))).toEqual([{ text: expect.stringContaining("stateDiagram-v2") }]);
});

test.each([
  ["flat", ring(10_000)],
  ["many large composites", composites(100, 99)],
  ["many small composites", composites(3000, 2)],
  ["deeply nested", { T: tower("T", 30) }],
  ["one state with many signals", fan(2000, (index) => `GO_${index}_ON`)],
])("a huge chart keeps every transition, in diagrams that GitHub takes: %s", (_, states) => {
  const model = modelOf(states);
  const texts = drawPages(model).map(({ text }) => text);
  const drawn = new Set(texts.flatMap((text) => text.match(/GO_[\w.]+/g) ?? []));
  const signals = model.states.flatMap((state) => state.transitions.map(({ signal }) => signal));
  expect(signals.filter((signal) => signal.length <= 56 && !drawn.has(signal))).toEqual([]);
  expect(texts.filter((text) => text.length > 50_000 || text.split("-->").length > 500)).toEqual([]);
  expect(texts.join("").length / model.states.length).toBeLessThan(500);
});

test("labels that escaping makes long are split further", () => {
  const noise = ";".repeat(50);
  const transition = {
    target: "A",
    guard: `state != "${noise.slice(25)}"`,
    invoke: noise,
    effect: { kind: noise, class: 1 },
  };
  const judgment = { type: "categorical", criterion: "Which one?", routes: { [noise]: "A" } };
  const signals = Array.from({ length: 62 }, (_, index) => [
    `${index}${noise}`,
    { ...transition, target: undefined, judgment },
  ]);
  const pages = drawPages(modelOf({ A: { transitions: Object.fromEntries(signals) } }));
  expect(pages.map(({ text }) => text.length <= 50_000)).toEqual([true, true]);
});

test("the overview folds large composites, and each one's diagram shows where its edges lead", async () => {
  const pages = drawPages(modelOf(composites(3, 12)));
  expect(pages.map(({ title }) => title)).toEqual(["Top level", "Inside S0", "Inside S1", "Inside S2"]);
  const overview = await rendered(pages[0].text);
  expect(overview.boxes.map(({ text }) => text)).toEqual([0, 1, 2].map((n) => squeezed(`S${n} 12 substates`)));
  expect(overview.edges.map(({ label }) => label)).toEqual(["", "GO_0_OUT", "GO_1_OUT", "GO_2_OUT"]);

  const inside = await rendered(pages[1].text);
  const exit = inside.edges.find(({ label }) => label === "GO_0_OUT");
  expect(inside.box(exit.to)).toMatchObject({ text: "S1.S0", classes: expect.stringContaining("elsewhere") });
});

test("an exit that every substate has is drawn once, and parallel edges are joined", async () => {
  const substates = numbered(4, (index) => ({
    transitions: { HELP: "S0", ...(index === 0 && { A: "P.S1", B: "P.S1", ALONE: "S1" }) },
  }));
  const pages = drawPages(modelOf({ ...ring(40), P: { initial_substate: "S0", substates } }));
  const { edges, box } = await rendered(pages.find(({ title }) => title === "Inside P").text);
  expect(edges.slice(1).map(({ from, label }) => [box(from).text, label])).toEqual([
    ["P", "HELP"],
    ["S0", "AorB"],
    ["S0", "ALONE"],
  ]);
});

test("the SVG of a split chart holds every diagram, and is the same each time", async () => {
  const svg = await renderSvg(modelOf(composites(3, 12), { name: "<script>" }));
  expect(svg.match(/id="statechart-\d+"/g)).toHaveLength(4);
  expect(svg).toContain(">Inside S2</text>");
  expect(svg).not.toContain("<script>");
  await renderSvg(modelOf(ring(3)));
  expect(await renderSvg(modelOf(composites(3, 12), { name: "<script>" }))).toBe(svg);
});
