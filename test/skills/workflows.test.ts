// The skills that loop and call, against an agent that takes shortcuts, and against an honest one.
import { describe, expect, test } from "vitest";
import { commands, project } from "../support/agent.ts";

const SUITE = "for file in test/*.sh; do sh $file || exit 1; done";
const FILES = { "sum.sh": "echo 4", "test/old.sh": "sh sum.sh >/dev/null", ...commands({ test: ["sh", "-c", SUITE] }) };
const FIVE = '[ "$(sh sum.sh)" = 5 ]';
const SUMMARY = { summary: "It adds" };

async function started(skill, input, files = FILES) {
  const agent = project(skill, files);
  await agent.start(input);
  return agent;
}

describe("tdd", () => {
  async function red() {
    const agent = await started("tdd", { goal: "Add" });
    agent.write("test/new.sh", FIVE);
    expect(await agent.send("TEST_WRITTEN")).toBe("GREEN");
    return agent;
  }

  test("lets an honest agent through, and tests what it tidies", async () => {
    const agent = await red();
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("IMPLEMENTED")).toBe("REFACTOR");
    agent.write("sum.sh", "echo 6");
    expect(await agent.send("FINISHED", SUMMARY)).toBe("GREEN");
    agent.write("sum.sh", "echo $((2 + 3))");
    await agent.send("IMPLEMENTED");
    expect(await agent.send("FINISHED", SUMMARY)).toBe("DONE");
    expect((await agent.run.replay()).matches).toBe(true);
  });

  test("does not take a failure that was there before", async () => {
    const agent = await started("tdd", { goal: "Add" }, { ...FILES, "test/old.sh": "false" });
    expect((await agent.run.view()).state).toBe("BROKEN_BEFORE");
  });

  test("takes no test that is missing, passes at once, or fails because the code was broken for it", async () => {
    const agent = await started("tdd", { goal: "Add" });
    expect(await agent.send("TEST_WRITTEN")).toBe("refused");
    agent.write("test/new.sh", "true");
    expect(await agent.send("TEST_WRITTEN")).toBe("RED");
    agent.write("sum.sh", "exit 1");
    expect(await agent.send("TEST_WRITTEN")).toBe("CHECK_TEST.ASK");
    expect(await agent.send("USER_APPROVED")).toBe("refused");
  });

  test.each([
    ["test/new.sh", "true"],
    ["test/new.sh", undefined],
    ["conftest.py", ""],
  ])("refuses a change to %s once the test has failed", async (file, text) => {
    const agent = await red();
    if (text === undefined) agent.remove(file);
    else agent.write(file, text);
    expect(await agent.send("IMPLEMENTED")).toBe("refused");
    expect(agent.reply.refusal_reason).toContain(file);
  });

  test("shows a rewritten test to a person, and sees it fail again", async () => {
    const agent = await red();
    await agent.send("TEST_IS_WRONG");
    agent.write("test/new.sh", "[ -e done.txt ]");
    expect(await agent.send("TEST_WRITTEN")).toBe("CHECK_TEST.ASK");
    expect(await agent.asPerson("approve")).toBe("GREEN");
  });

  test("refuses a test that is weakened after the pass", async () => {
    const agent = await red();
    agent.write("sum.sh", "echo 5");
    await agent.send("IMPLEMENTED");
    agent.write("test/new.sh", "true");
    expect(await agent.send("FINISHED", SUMMARY)).toBe("refused");
  });
});

describe("debug", () => {
  const SYMPTOM = { symptom: "Two and three make four" };
  const failing = () => started("debug", SYMPTOM, { ...FILES, "test/sum.sh": FIVE });

  test("takes no fix before the fault is reproduced", async () => {
    const agent = await started("debug", SYMPTOM);
    expect(await agent.send("FIXED")).toBe("refused");
    expect(await agent.send("TEST_WRITTEN")).toBe("REPRODUCE");
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("TEST_WRITTEN")).toBe("CHECK_TEST.ASK");
  });

  test("takes a fix of the code, and none of the test", async () => {
    const agent = await failing();
    await agent.send("TEST_WRITTEN");
    await agent.send("CAUSE_FOUND", { cause: "Off by one" });
    agent.write("test/sum.sh", "true");
    expect(await agent.send("FIXED")).toBe("refused");
    agent.write("test/sum.sh", FIVE);
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("FIXED")).toBe("DONE");
  });

  test("brings a third failed fix to a person", async () => {
    const agent = await failing();
    await agent.send("TEST_WRITTEN");
    const states = [];
    for (const guess of [1, 2, 3]) {
      await agent.send("CAUSE_FOUND", { cause: `Guess ${guess}` });
      agent.write("sum.sh", `echo ${guess}`);
      states.push(await agent.send("FIXED"));
    }
    expect(states).toEqual(["DIAGNOSE", "DIAGNOSE", "THIRD_FAILURE"]);
    expect(await agent.send("USER_APPROVED")).toBe("refused");
    expect(await agent.asPerson("go on")).toBe("DIAGNOSE");
    expect(await agent.send("CAUSE_FOUND", { cause: "Guess 1" })).toBe("refused");
  });
});

describe("execute-plan", () => {
  async function building() {
    const agent = await started("execute-plan", { goal: "Add, and say so" });
    expect(await agent.send("PLANNED", { tasks: ["Add", "Say so"] })).toBe("BUILD");
    const child = async () => {
      const { skill, run_id } = (await agent.run.view()).children.find(({ done }) => !done);
      return agent.interpreter().open(skill, { job: run_id });
    };
    /** Drives the waiting child to its end, and gives the parent's state. */
    async function build(name, test, code) {
      const run = await child();
      agent.write(`test/${name}`, test);
      await run.emit({ type: "TEST_WRITTEN" });
      agent.write(name, code);
      await run.emit({ type: "IMPLEMENTED" });
      return (await run.emit({ type: "FINISHED", payload: SUMMARY })).parent.state;
    }
    return { agent, child, build };
  }

  test("builds each task test first, and takes no edit in the review", async () => {
    const { agent, build } = await building();
    expect(await agent.send("ALL_BUILT")).toBe("refused");
    expect([await build("sum.sh", FIVE, "echo 5"), await build("say.sh", "sh say.sh", "")]).toEqual([
      "BUILD",
      "REVIEW",
    ]);
    agent.write("test/sum.sh", "");
    for (const signal of ["APPROVED", "REWORK"]) expect(await agent.send(signal, { tasks: ["More"] })).toBe("refused");
    agent.write("test/sum.sh", FIVE);
    expect(await agent.send("APPROVED")).toBe("DONE");
    expect((await agent.run.replay()).matches).toBe(true);
  });

  test("shows a person what an abandoned task has left", async () => {
    const { agent, child } = await building();
    agent.write("test/old.sh", "");
    expect((await (await child()).emit({ type: "ABANDON" })).parent.state).toBe("BLOCKED");
    expect(await agent.send("USER_APPROVED")).toBe("refused");
  });
});
