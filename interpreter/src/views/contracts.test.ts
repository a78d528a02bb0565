import { expect, test } from "vitest";
import { readManifest } from "../../../compiler/src/read.ts";
import { contractsOf } from "./contracts.ts";

const contract = { fields: { n: { type: "number" }, why: { type: "string", required: false } } };
const judgment = { type: "predicate", criterion: "Is it fine?", script: "payload.n > 1" };

test.each([
  [{ guard: "event.payload.n === 0 && payload.kind == 'a'" }, 'GO {n: 0, kind: "a"} → B'],
  [{ guard: "payload.n === 0", payload_contract: contract }, "GO {n: 0, why?: string} → B"],
  [{ guard: "payload.n === 0 || payload.m === 1" }, "GO → B if payload.n === 0 || payload.m === 1"],
  [{ guard: "payload.n === 0 && payload.n === 1" }, "GO → B if payload.n === 0 && payload.n === 1"],
  [{ guard: "payload.list.length === 0" }, "GO → B if payload.list.length === 0"],
  [{ guard: "context.n === 0" }, "GO → B if context.n === 0"],
  [{ judgment }, 'GO → B if judged "Is it fine?" at P(yes) ≥ 0.875 (without a judge: payload.n > 1)'],
  [
    { judgment, payload_contract: contract },
    'GO {n: number, why?: string} → B if judged "Is it fine?" at P(yes) ≥ 0.875',
  ],
])("%j is shown as %s", (keys, line) => {
  const states = { A: { transitions: { GO: { target: "B", ...keys } } }, B: {} };
  const { model } = readManifest(JSON.stringify({ name: "demo", initial_state: "A", states }));
  expect(contractsOf(model, "A")).toEqual([line]);
});
