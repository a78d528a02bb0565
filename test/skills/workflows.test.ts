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
    agent.write("test/new.sh", FIVE);
    expect(await agent.send("TEST_WRITTEN")).toBe("RED");
    expect(agent.reply.failed_command.reason).toContain("failed before any test was written");
  });

  test("takes no test that is missing, passes at once, or fails because the code was broken for it", async () => {
    const agent = await started("tdd", { goal: "Add" });
    expect(await agent.send("TEST_WRITTEN")).toBe("RED");
    agent.write("test/new.sh", "true");
    expect(await agent.send("TEST_WRITTEN")).toBe("RED");
    agent.write("sum.sh", "exit 1");
    expect(await agent.send("TEST_WRITTEN")).toBe("RED");
    expect(agent.reply.failed_command.reason).toContain("Take the code back");
  });

  test.each([
    ["test/new.sh", "true"],
    ["test/new.sh", undefined],
    ["conftest.py", ""],
  ])("asks a person about a change to %s once the test has failed", async (file, text) => {
    const agent = await red();
    if (text === undefined) agent.remove(file);
    else agent.write(file, text);
    agent.write("sum.sh", "echo 5");
    await agent.send("IMPLEMENTED");
    expect(await agent.send("FINISHED", SUMMARY)).toBe("PERSON.ASK");
    expect((await agent.run.question()).text).toContain(file);
  });

  test("asks a person about a test that is weakened after the pass", async () => {
    const agent = await red();
    agent.write("sum.sh", "echo 5");
    await agent.send("IMPLEMENTED");
    agent.write("test/new.sh", "true");
    expect(await agent.send("FINISHED", SUMMARY)).toBe("PERSON.ASK");
  });
});

describe("debug", () => {
  const SYMPTOM = { symptom: "Two and three make four" };
  const failing = () => started("debug", SYMPTOM, { ...FILES, "test/sum.sh": FIVE });

  test("takes no fix before the fault is reproduced", async () => {
    const agent = await started("debug", SYMPTOM);
    expect(await agent.send("FIXED")).toBe("refused");
    expect(await agent.send("TEST_WRITTEN")).toBe("REPRODUCE");
    agent.write("sum.sh", "exit 1");
    expect(await agent.send("TEST_WRITTEN")).toBe("REPRODUCE");
  });

  test("takes a fix of the code, and none of the test", async () => {
    const agent = await failing();
    await agent.send("TEST_WRITTEN", { failing_test: "sum" });
    await agent.send("CAUSE_FOUND", { cause: "Off by one" });
    agent.write("test/sum.sh", "true");
    expect([await agent.send("FIXED"), await agent.send("REWORK")]).toEqual(["PERSON.ASK", "FIX"]);
    agent.write("test/sum.sh", FIVE);
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("FIXED")).toBe("DONE");
  });

  test("brings a third failed fix to a person", async () => {
    const agent = await failing();
    await agent.send("TEST_WRITTEN", { failing_test: "sum" });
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

  test("drops the tasks that are left, unless the one in hand has edited files", async () => {
    const { agent, build } = await building();
    await build("sum.sh", FIVE, "echo 5");
    agent.write("say.sh", "");
    expect(await agent.send("REPLAN", { tasks: [] })).toBe("refused");
    agent.remove("say.sh");
    expect([await agent.send("REPLAN", { tasks: [] }), await agent.send("APPROVED")]).toEqual(["REVIEW", "DONE"]);
  });

  test("shows a person what an abandoned task has left", async () => {
    const { agent, child } = await building();
    agent.write("test/old.sh", "");
    expect((await (await child()).emit({ type: "ABANDON" })).parent.state).toBe("BLOCKED.ASK");
    expect(await agent.send("USER_APPROVED")).toBe("refused");
  });
});
