// What variables cost the checker.
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { compileManifest } from "../../dist/lib/compiler.js";
import { atMost, sideBySide } from "./measure.mjs";

const SIZE = 1000;

/** A chain whose states may each be tried again, or send the work back. With counters, three times in all for each. */
export function retrying(withCounters) {
  const bounded = (name, target) =>
    withCounters
      ? [
          { target, guard: `context.${name} < 3`, assign: { [name]: `context.${name} + 1` } },
          { target: "ABORTED", guard: `context.${name} >= 3` },
        ]
      : [
          { target, guard: `payload.${name} < 3` },
          { target: "ABORTED", guard: `payload.${name} >= 3` },
        ];
  const states = Array.from({ length: SIZE - 2 }, (_, index) => {
    const [RETRY, BACK] = [bounded("retries", `S${index}`), bounded("returns", `S${Math.max(0, index - 1)}`)];
    return [`S${index}`, { transitions: { NEXT: index < SIZE - 3 ? `S${index + 1}` : "DONE", RETRY, BACK } }];
  });
  const counter = { type: "integer", initial: 0 };
  const promises = {
    variables: { retries: counter, returns: counter },
    invariants: [{ always: "context.retries + context.returns <= 6" }],
  };
  const manifest = { name: "retrying", initial_state: "S0", ...(withCounters && promises) };
  return stringify(
    { ...manifest, states: { ...Object.fromEntries(states), DONE: {}, ABORTED: {} } },
    { aliasDuplicateObjects: false },
  );
}

export async function counters() {
  const [counted, plain] = [true, false].map(retrying).map((text) => () => {
    const { diagnostics, coverage } = compileManifest(text);
    assert.deepEqual([diagnostics, coverage.unproven], [[], 0]);
  });
  const ms = await sideBySide({ counted, plain }, { rounds: 5 });
  return [atMost(3, "Checking 1,000 states with two counters", ms.counted, "without them", ms.plain)];
}
