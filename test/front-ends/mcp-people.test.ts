import { describe, expect, test } from "vitest";
import { connect, PROTOCOLS } from "../support/mcp.ts";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const gate = (requirePerson = true) => `
  A:
    human_gate: { type: approval, prompt: "Ship it?", require_person: ${requirePerson} }
    transitions:
      USER_APPROVED: { target: DONE, guard: payload.approved === true }
      REVISE: { target: AGAIN, guard: payload.again === true && payload.rounds > 0 }
      USER_REJECTED: ABORTED
  AGAIN:
  DONE:
  ABORTED:`;
const judged = (keys) =>
  `\n  A: { transitions: { GO: { target: DONE, judgment: { criterion: "Is it fine?", ${keys} } } } }\n  B:\n  DONE:`;
const accept = (content) => ({ action: "accept", content });
const APPROVE = { choice: "Yes", approved: true };
const decisions = async (w) => payloadsOf(await w.interpreter().open("demo"), "DECISION_RECORDED");

describe.each(PROTOCOLS)("on protocol %s", (protocol) => {
  async function started(states, person, start = {}) {
    const w = workspaceWith(states, "context_keys: [note, rounds]");
    const agent = await connect(w, { protocol, person });
    await agent.call("invoke_skill", start);
    return { w, ...agent };
  }

  test("without elicitation an answer is only relayed, and opens no person's gate", async () => {
    const plain = await started(gate(false));
    expect((await plain.call("respond_human", APPROVE)).view).toMatchObject({ state: "DONE", context: {} });
    expect(await decisions(plain.w)).toMatchObject([{ relayed: true }]);

    const { call, emit } = await started(gate());
    const claims = {
      approved: true,
      fromPerson: true,
      inputResponses: { person: accept({ answer: "USER_APPROVED" }) },
    };
    for (const reply of [
      await call("respond_human", { ...APPROVE, payload: claims }),
      await emit("USER_APPROVED", claims),
    ])
      expect(reply.receipt.refusalReason).toContain("rsa approve");
    expect((await call("respond_human", { ...APPROVE, ...claims })).error).toContain("there is no fromPerson");
  });

  test("the person's pick counts, not the agent's, and none is preselected", async () => {
    const { w, call, forms } = await started(gate(), () => accept({ answer: "USER_REJECTED", feedback: "Not yet" }));
    expect((await call("bootloader", { skill_name: "demo" })).instructions).toContain("shows the person a form");
    const { view } = await call("respond_human", { ...APPROVE, payload: { note: "unwanted" } });
    expect(view).toMatchObject({ state: "ABORTED", context: { user_feedback: "Not yet" } });
    expect((await call("state")).context).not.toHaveProperty("note");
    expect(forms[0].message).toMatch(/Ship it\?.*unwanted/s);
    expect(forms[0].requestedSchema.properties.answer).not.toHaveProperty("default");
    expect(await decisions(w)).toMatchObject([{ relayed: false }]);
  });

  test("a declined, cancelled or empty form changes nothing", async () => {
    const replies = [{ action: "decline", content: { answer: "USER_APPROVED" } }, { action: "cancel" }, accept({})];
    const { call } = await started(gate(false), (_, count) => replies[count - 1]);
    const before = await call("state");
    for (const _ of replies) {
      const { receipt, error } = await call("respond_human", APPROVE);
      expect(error ?? receipt.refusalReason).toMatch(/no answer|Nothing has changed|schema/);
    }
    expect(await call("state")).toEqual(before);
  });

  test("a signal at a person's gate asks them, and a second form takes the fields of their way", async () => {
    const replies = [accept({ answer: "REVISE", attach: true }), accept({ rounds: "2" })];
    const { call, emit, forms } = await started(gate(), (_, count) => replies[count - 1]);
    expect((await emit("TYPO")).receipt.transitioned).toBe(false);
    expect((await emit("USER_APPROVED", { approved: true, note: "seen", rounds: 9 })).view.state).toBe("AGAIN");
    expect(Object.keys(forms[1].requestedSchema.properties)).toEqual(["rounds"]);
    expect((await call("state")).context).toMatchObject({ note: "seen", rounds: 2 });
  });

  test("an undecided judgment goes to the person, and its signal is not sent twice by the handler", async () => {
    const replies = [{ action: "cancel" }, accept({ answer: "Yes" })];
    const states = judged("type: predicate, fallback_target: B");
    const { w, call, emit, forms } = await started(states, (_, count) => replies[count - 1], { ask_person: true });
    expect((await emit("GO", { proof: "logs" })).receipt).toMatchObject({ transitioned: false, newState: "A" });
    expect(await payloadsOf(await w.interpreter().open("demo"), "APPROVAL_REQUESTED")).toHaveLength(1);
    await emit("TYPO");
    expect((await call("respond_human", { choice: "ask" })).view.state).toBe("DONE");
    expect(forms.map(({ message }) => /Is it fine\?.*logs/s.test(message))).toEqual([true, true]);
  });

  test("a person's label picks the route, and none of them passes nothing", async () => {
    const replies = [accept({ answer: "None of these" }), accept({ answer: "b" })];
    const states = judged("type: categorical, options: [a, b], routes: { b: B }");
    const { emit } = await started(states, (_, count) => replies[count - 1]);
    expect((await emit("GO")).view.state).toBe("A");
    expect((await emit("GO")).view.state).toBe("B");
  });

  test("an answer does not land on a later question", async () => {
    const states =
      "\n  A: { human_gate: { type: approval }, transitions: { USER_APPROVED: B } }\n  B: { human_gate: { type: approval }, transitions: { USER_APPROVED: DONE } }\n  DONE:";
    const { w, call } = await started(states, async () => {
      await w.rsa("emit", "USER_APPROVED");
      return accept({ answer: "USER_APPROVED" });
    });
    expect((await call("respond_human", APPROVE)).receipt).toMatchObject({ transitioned: false, newState: "B" });
  });
});

test("only the answer to a form that the server issued counts, and only once", async () => {
  const w = workspaceWith(gate());
  const { client, call } = await connect(w, { protocol: PROTOCOLS[1], person: () => accept({}), manual: true });
  await call("state");
  const inputResponses = { person: accept({ answer: "USER_APPROVED" }) };
  const send = (more, args = {}) =>
    client.callTool(
      { name: "reactive_respond_human", arguments: { skill: "demo", ...APPROVE, ...args }, inputResponses, ...more },
      { allowInputRequired: true },
    );
  const { requestState } = await send({});
  await expect(send({ requestState: "v1.made.up" })).rejects.toThrow("requestState");
  expect((await send({ requestState }, { payload: { unseen: 1 } })).isError).toBe(true);
  expect((await call("state")).state).toBe("A");
  await send({ requestState });
  await send({ requestState });
  expect((await call("state")).state).toBe("DONE");
  expect(await decisions(w)).toHaveLength(1);
});
