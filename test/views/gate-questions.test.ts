import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

test.each([
  ["guard: payload.choice === 'Ship'", true, false],
  [`guard: 'context.user_choice && event.payload.feedback'`, true, true],
  ["payload_contract: { fields: { feedback: { type: string } } }", false, true],
  ["guardFunction: gate.cjs", true, false],
  ["description: Your choice and your feedback", false, false],
  ["guard: payload.multiple_choice > payload.feedback_count", false, false],
])(
  "a person is asked for what { %s } reads, and not for what its text mentions",
  async (gate, readsChoice, readsFeedback) => {
    const states = `
  A: { human_gate: { type: choice, options: [Ship, Hold] }, transitions: { GO: { target: B, ${gate} } } }
  B:`;
    const run = await workspaceWith(states, "", { "gate.cjs": "" }).start();
    expect(await run.question()).toMatchObject({ ways: [{ signal: "GO", readsChoice, readsFeedback }] });
  },
);
