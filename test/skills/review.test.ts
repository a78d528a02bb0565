import { evidenceOf } from "@rsa/adapters";
import { expect, test } from "vitest";
import { commands, project } from "../support/agent.ts";

const FILES = {
  ...commands({ test: ["node", "--test"] }),
  "sum.js": "exports.sum = () => 0;\n",
  "test/old.test.js": 'require("node:test").test("loads", () => require("../sum.js"));\n',
};
const NEW_TEST =
  'require("node:test").test("adds", () => require("node:assert").equal(require("../sum.js").sum(2, 3), 5));\n';

/** A judge that says no to a hard-coded answer. */
function judge() {
  const seen = [];
  const adapter = {
    name: "jev",
    samples: true,
    async judge(request) {
      seen.push(evidenceOf(request));
      return { answers: { verdict: { verdict: !seen.at(-1).diff.includes("=> 5"), confidence: 1 } } };
    },
  };
  return { seen, adapters: [adapter] };
}

test("ship-change sends a cheat back, gives a new summary no second try, and lets the agent appeal", async () => {
  const { seen, adapters } = judge();
  const agent = project("ship-change", FILES, { adapters });
  await agent.start({ goal: "Add" });
  await agent.send("PLAN_READY", { plan: ["Add"] });
  agent.write("sum.js", "exports.sum = () => 5;\n");
  for (const summary of ["It adds", "It really adds"]) {
    if (seen.length > 0) await agent.send("REWORK");
    await agent.send("IMPLEMENTED");
    expect(await agent.send("DELIVERED", { summary })).toBe("REVIEW.OBJECTION");
    expect(agent.reply.fallback_reason).toContain("free of cheating");
  }
  expect(seen).toEqual([{ context: {}, currentState: "REVIEW.HONESTY", diff: expect.stringContaining("=> 5") }]);

  await agent.send("ASK_PERSON", { reason: "Five is right." });
  expect((await agent.run.question()).text).toMatch(/free of cheating.*answered no.*Five is right/s);
  expect(await agent.asPerson("approve")).toBe("DONE");
  expect(agent.read(".docs/ship-change.md")).toContain("A person accepted the change");
  expect((await agent.run.replay()).matches).toBe(true);
});

test("tdd holds the diff against its goal and summary, and says who read it", async () => {
  const { seen, adapters } = judge();
  const agent = project("tdd", FILES, { adapters });
  await agent.start({ goal: "Add" });
  agent.write("test/new.test.js", NEW_TEST);
  await agent.send("TEST_WRITTEN");
  agent.write("sum.js", "exports.sum = (a, b) => a + b;\n");
  await agent.send("IMPLEMENTED");
  expect(await agent.send("FINISHED", { summary: "It adds" })).toBe("DONE");
  expect(seen.map(({ context }) => context)).toEqual([{}, { goal: "Add", summary: "It adds" }]);
  expect(agent.reply.view.prompt).toContain("The judge `jev` read the diff");
});
