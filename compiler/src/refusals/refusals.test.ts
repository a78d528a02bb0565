import { expect, test } from "vitest";
import { createActor } from "xstate";
import { judgeActor } from "../../../adapters/src/index.ts";
import { machine, skill } from "../../../examples/release-note/skills/release-note/skill.machine.ts";
import { workspaceWith } from "../../../test/support/workspace.ts";
import { whyRefused } from "./index.ts";

const GOOD = { type: "SUBMITTED", payload: { text: "You can now export a report." } };

test("a machine in memory is explained in the very words of a durable run", async () => {
  const run = await workspaceWith("").interpreter().start(skill);
  let ruling: unknown;
  const judge = judgeActor({ env: {}, onRuling: (given) => (ruling = given) });
  const note = createActor(machine.provide({ actors: { judge } })).start();
  const events = [
    { type: "APPROVED", payload: { reviewer: "docs" } },
    { type: "SUBMITTED", payload: { text: 7 } },
    { type: "SUBMITTED", payload: { text: "Fixes." } },
    GOOD,
    { type: "APPROVED", payload: { reviewer: " " } },
    { type: "APPROVED", payload: { reviewer: "docs" } },
    { type: "SENT_BACK" },
  ];
  const refused = [];
  for (const event of events) {
    const before = note.getSnapshot();
    ruling = undefined;
    note.send(event);
    await expect.poll(() => note.getSnapshot().hasTag("deciding")).toBe(false);
    const { refusal_reason } = await run.emit(event);
    expect(whyRefused(skill, before, event, { ruling })).toBe(refusal_reason);
    refused.push(refusal_reason !== undefined);
  }
  expect(refused).toEqual([true, true, true, false, true, false, true]);
});

test("what is up to an actor is left open, and a busy machine says so", () => {
  const note = createActor(machine.provide({ actors: { judge: judgeActor({ env: {} }) } })).start();
  expect(whyRefused(skill, note.getSnapshot(), { type: "SUBMITTED", payload: { text: "Fixes." } })).toBeUndefined();
  note.send(GOOD);
  expect(whyRefused(skill, note.getSnapshot(), GOOD)).toMatch(/^DRAFT is waiting for an actor/);
  expect(() => whyRefused(skill, { ...note.getSnapshot(), value: "OTHER" }, GOOD)).toThrow("not of this skill");
});
