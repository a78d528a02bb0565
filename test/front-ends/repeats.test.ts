import { expect, test } from "vitest";
import { connect } from "../support/mcp.ts";
import { workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    tools: [view_file, run_command]
    transitions:
      SENT: { target: B, payload_contract: { fields: { summary: { type: string, description: What has changed and why } } } }
  B:
    transitions: { BACK: { target: A }, NOTED: { target: A, assign: { note: "payload.note + '!'" } }, OK: DONE }
  DONE:`;
const FILES = {
  "states/a.md": "Make the change that the user has asked for, and read the whole of its diff. {{note}}",
};

test("a return to a state repeats nothing, unless it has changed or the agent may have lost it", async () => {
  const { call } = await connect(workspaceWith(STATES, 'variables: { note: { type: string, initial: "" } }', FILES));
  const { prompt, tools, contracts } = await call("invoke_skill");
  const round = async (signal, more = {}) => {
    await call("emit_signal", { signal: "SENT", payload: { summary: "" } });
    return (await call("emit_signal", { signal, ...more })).view;
  };
  const short = {
    prompt: expect.stringContaining("reactive_state"),
    tools: ["as before"],
    contracts: ["SENT as before"],
  };
  expect(await round("BACK", { idempotency_key: "one" })).toMatchObject(short);
  expect((await call("emit_signal", { signal: "BACK", idempotency_key: "one" })).view).toMatchObject({
    prompt,
    tools,
    contracts,
  });

  const noted = await round("NOTED", { payload: { note: "Mind the tests" } });
  expect([noted.prompt, noted.context]).toEqual([`${prompt}Mind the tests!`, {}]);

  await call("emit_signal", { signal: "SENT", payload: { summary: "" } });
  await call("state");
  expect((await call("emit_signal", { signal: "BACK" })).view).toMatchObject({
    prompt: noted.prompt,
    tools,
    contracts,
  });
});

test("the bootloader renames another runtime's command only for a skill that uses it", async () => {
  const w = workspaceWith(STATES, 'variables: { note: { type: string, initial: "" } }', {
    "SKILL.md": "Run `reactive-skills-axi state demo`.",
  });
  expect((await w.rsa("bootloader")).stdout).toContain("reactive-skills-axi");
});
