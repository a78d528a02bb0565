import { expect, test } from "vitest";
import { readManifest } from "./read.ts";

/** A skill that calls each of the folders in turn. */
function calling(name, folders) {
  const states = folders.map((skill, index) => {
    const next = index + 1 < folders.length ? `S${index + 1}` : "DONE";
    const call = { skill, on_success: "OK", on_failure: "FAILED" };
    return [`S${index}`, { call, transitions: { OK: next, FAILED: "DONE" } }];
  });
  const initial_state = folders.length > 0 ? "S0" : "DONE";
  return JSON.stringify({ name, initial_state, states: { ...Object.fromEntries(states), DONE: {} } });
}

/** Reads a skill that calls these links of a chain, in which each link calls the next. */
function codesOf(length, links) {
  const chain = Array.from({ length }, (_, index) => [
    `c${index}/skill.yaml`,
    calling(`c${index}`, index + 1 < length ? [`../c${index + 1}`] : []),
  ]);
  const { diagnostics } = readManifest(calling("root", links), { files: Object.fromEntries(chain) });
  return diagnostics.map(({ code }) => code);
}

test.each([[["c0"]], [["c4", "c0"]], [["c0", "c4"]], [["c7", "c3", "c1", "c0"]]])(
  "calls are nested at most 8 deep, whichever of %j is read first",
  (links) => {
    expect(codesOf(8, links)).toEqual([]);
    expect(codesOf(9, links)).toEqual(["limit-exceeded"]);
  },
);
