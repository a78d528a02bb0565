import { expect, test } from "vitest";
import { compileManifest } from "../index.ts";

function codesFor(...guards: string[]) {
  const transitions = Object.fromEntries([
    ["END", "B"],
    ...guards.map((guard, index) => [`GO${index}`, { target: "B", guard }]),
  ]);
  const manifest = { name: "guards", initial_state: "A", states: { A: { transitions }, B: {} } };
  return compileManifest(JSON.stringify(manifest)).diagnostics.map(({ code }) => code);
}

test.each([
  "payload.a === 'x' || 'y'",
  "[payload.ok]",
  "payload.ok && payload.list?.filter(x => x.ok)",
  "typeof payload.x !== undefined",
  "0 < payload.x < 10",
])("%s is weaker than it looks", (guard) => expect(codesFor(guard)).toEqual(["weak-guard"]));

test.each([
  "true",
  "(payload.list || []).length > 0",
  "payload.list.filter(Boolean).length",
  "payload.ok ?? true",
  "(payload.a || 'x') === 'x'",
])("%s is not", (guard) => expect(codesFor(guard)).toEqual([]));

const costly = (length: number) =>
  `Array.from({length: ${length}}, (_, i) => i).includes(payload.port) && payload.port % 2 === 2`;

test("the search gives up on a guard that is costly to evaluate", () => {
  expect(codesFor(costly(65_536))).toEqual(["unproven-transition"]);
});

test("the check gives up on a skill that is full of them", () => {
  const guards = Array.from(
    { length: 40 },
    (_, index) => `"a".repeat(${8e6 + index}).repeat(1).repeat(1).length < payload.n && payload.n % 2 === 2`,
  );
  expect(codesFor(...guards)).toEqual(["limit-exceeded"]);
});
