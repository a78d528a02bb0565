import "../support/package-files.ts";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createSensorBank, openSqliteLedger } from "@rsa/adapters";
import { RsaError } from "@rsa/schemas";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { packModel, unpackModel } from "../../compiler/src/machine/model/packed.ts";
import { readSkill } from "../../compiler/src/read.ts";
import { installSkill } from "../../interpreter/src/front-ends/hosts/install.ts";
import { replyText } from "../../interpreter/src/front-ends/wording/text.ts";
import { sensors, startJev } from "../support/jev-server.ts";
import { connect } from "../support/mcp.ts";
import { isAlive, payloadsOf, repository, workspaceWith } from "../support/workspace.ts";

const task = (work = "", top = "") => `name: task
initial_state: WORK
${top}
variables:
  goal: { type: string, input: true }
  summary: { type: string, initial: "", output: true }
states:
  WORK:
    ${work}
    transitions:
      FINISHED: { target: DONE, assign: { summary: "context.goal + '!'" } }
      GIVE_UP: ABORTED
  DONE: { transitions: { REOPEN: WORK } }
  ABORTED:
`;
const acting = (action) =>
  task(`runtime_action: { ${action}, timeout_ms: 200000, on_success: FINISHED, on_failure: GIVE_UP }`);

function workspace({ call = "", state = "", top = "", child = task(), built = "DONE", files = {} } = {}) {
  return workspaceWith(
    `
  A:
    transitions: { PLANNED: { target: BUILD, assign: { tasks: payload.tasks } } }
  BUILD:
    call: { skill: parts/task, for_each: context.tasks, input: { goal: item }, record_as: built, on_success: BUILT, on_failure: FAILED${call} }
    ${state}
    transitions: { BUILT: ${built}, FAILED: A, ABANDON: ABORTED, NOTE: BUILD, LATE: A }
  DONE:
  ABORTED:`,
    `variables: { tasks: { type: array, initial: [] } }\n${top}`,
    { "parts/task/skill.yaml": child, ...files },
  );
}

async function planned(tasks, shape = {}, options = {}, w = workspace(shape)) {
  const interpreter = w.interpreter({ ledger: await openSqliteLedger(":memory:"), ...options });
  const run = await interpreter.start("demo");
  const { view } = await run.emit({ type: "PLANNED", payload: { tasks } });
  const open = ({ skill, run_id }) => interpreter.open(skill, { job: run_id });
  const send = async (child, type = "FINISHED", more = {}) => (await open(child)).emit({ type }, more);
  const standing = async () =>
    (await interpreter.runs("task")).map(({ state, archived }) => (archived ? "archived" : state));
  return { w, interpreter, run, view, children: view.children, open, send, standing };
}

const summaries = ({ context }) => context.built.map(({ output }) => output.summary);

test("replies alone lead from child to child, and results keep the items' order", async () => {
  const { run, children, send, interpreter } = await planned(["x", "y", "z"], { call: ", concurrency: 2" });
  expect(children.map(({ state, done }) => [state, done])).toEqual([
    ["WORK", false],
    ["WORK", false],
  ]);
  expect(await interpreter.runs("demo", { waiting: "children" })).toHaveLength(1);
  const second = await send(children[1]);
  const third = second.parent.children[2];
  expect(second.parent.children.map(({ done }) => done)).toEqual([false, true, false]);
  expect(replyText(second)).toContain(`interpreter.open("task", { job: "${third.run_id}" })`);
  expect((await run.emit({ type: "NOTE" })).view.children).toEqual(second.parent.children);
  await send(third);
  expect(summaries((await send(children[0])).parent)).toEqual(["x!", "y!", "z!"]);
  expect(await interpreter.runs("task")).toMatchObject(Array(3).fill({ active: false, parent_run_id: run.id }));
  expect((await run.replay()).matches).toBe(true);
});

test("the view has the state of each of many running children", async () => {
  const child = task().replace("GIVE_UP: ABORTED", "GIVE_UP: STUCK").concat("  STUCK: { transitions: { GO: WORK } }");
  const ledger = await openSqliteLedger(":memory:");
  const { run, children, send } = await planned([..."abcdefgh"], { call: ", concurrency: 7", child }, { ledger });
  await send(children[2], "GIVE_UP");
  await send(children[4]);
  expect((await run.view()).children.map(({ state }) => state).join()).toBe("WORK,WORK,STUCK,WORK,DONE,WORK,WORK,WORK");
});

test("a child's first outcome is final, and a retry of its last signal gives the parent again", async () => {
  const { children, send, run } = await planned(["x", "y"]);
  const first = await send(children[0], "FINISHED", { idempotencyKey: "k" });
  expect((await send(children[0], "FINISHED", { idempotencyKey: "k" })).parent).toEqual(first.parent);
  await send(children[0], "REOPEN");
  await send(children[0], "GIVE_UP");
  expect((await run.view()).children.map(({ state }) => state)).toEqual(["DONE", "WORK"]);
});

test.each([
  ["gives up", ({ send }, child) => send(child, "GIVE_UP"), "finished in ABORTED"],
  ["is archived", async ({ open }, child) => (await open(child)).archive(), "was archived in WORK"],
  ["is purged", ({ interpreter }, child) => interpreter.purge("task", { job: child.run_id }), "was archived in WORK"],
])("a child that %s fails the call, which says why", async (_, end, why) => {
  const all = await planned(["x", "y", "z"], { call: ", concurrency: 2" });
  await end(all, all.children[1]);
  const view = await all.run.view();
  expect(view).toMatchObject({ state: "A", notices: [expect.stringContaining(why)] });
  expect(view.context.built.map(({ run_id }) => run_id)).toEqual(all.children.map(({ run_id }) => run_id));
  await expect(all.send(all.children[0])).rejects.toThrow("no longer waits for it");
  expect((await all.run.replay()).matches).toBe(true);
});

test("archiving a run that is purged meanwhile leaves the children of a new run of its name", async () => {
  const w = workspace({});
  const ledger = await openSqliteLedger(":memory:");
  const interpreter = w.interpreter({ ledger });
  const run = await interpreter.start("demo", { job: "order" });
  vi.spyOn(ledger, "archive").mockImplementationOnce(async () => {
    await interpreter.purge("demo", { job: "order" });
    await (await interpreter.start("demo", { job: "order" })).emit({ type: "PLANNED", payload: { tasks: ["x"] } });
  });
  await run.archive();
  expect((await interpreter.runs()).map(({ archived }) => archived)).toEqual([false, false]);
});

test("an input that a child rejects, and a list that is too long, are failures", async () => {
  const { children, send, run } = await planned(["x", 7, "z"]);
  const { parent } = await send(children[0]);
  expect(parent).toMatchObject({ state: "A", notices: [expect.stringMatching(/item 2.*goal/s)] });
  expect(summaries(parent)).toEqual(["x!"]);
  const { view } = await run.emit({ type: "PLANNED", payload: { tasks: Array(1001).fill("x") } });
  expect(view).toMatchObject({ state: "A", notices: [expect.stringContaining("up to 1000 items")] });
});

test("a refused outcome pauses the run, and no child runs again for it", async () => {
  const built = "{ target: DONE, guard: context.ok }";
  const { children, send, run, standing } = await planned(["x"], { built });
  expect((await send(children[0])).parent.notices).toEqual([expect.stringContaining("Paused: The call's outcome")]);
  expect((await run.resume()).state).toBe("BUILD");
  expect((await run.emit({ type: "NOTE", payload: { contextUpdates: { ok: true } } })).view.state).toBe("DONE");
  expect([await standing(), (await run.replay()).matches]).toEqual([["DONE"], true]);
});

test("calls that never come to rest are paused", async () => {
  const { view } = await planned([], { built: "BUILD" });
  expect(view.notices).toEqual([expect.stringContaining("in a row without coming to rest")]);
});

describe("a child that calls", () => {
  const middle = `name: task
initial_state: ASK
variables: { goal: { type: string, input: true } }
states:
  ASK:
    call: { skill: ../leaf, input: { goal: context.goal }, on_success: OK, on_failure: NO }
    transitions: { OK: DONE, NO: ABORTED }
  DONE:
  ABORTED:`;
  const nested = async () => {
    const all = await planned(["x"], { child: middle, files: { "parts/leaf/skill.yaml": task() } });
    return { ...all, leaf: (await (await all.open(all.children[0])).view()).children[0] };
  };

  test("passes its own child's outcome up, in one reply", async () => {
    const { send, leaf } = await nested();
    expect((await send(leaf)).parent).toMatchObject({ skill: "task", state: "DONE", parent: { state: "DONE" } });
  });

  test("is archived with its own children, and one that is brought back goes on alone", async () => {
    const { run, send, open, leaf, interpreter } = await nested();
    await run.archive();
    expect((await interpreter.runs()).map(({ archived }) => archived)).toEqual([true, true, true]);
    await (await open(leaf)).activate();
    expect((await send(leaf)).view.state).toBe("DONE");
    await run.activate();
    expect((await run.resume()).state).toBe("A");
  });
});

describe("children that act", () => {
  const script = (text) => acting(`kind: command, command: sh, args: [-c, '${text}', sh, { from: context.goal }]`);

  test("run side by side", async () => {
    const child = script("touch $1; until [ -e x -a -e y ]; do sleep 0.02; done");
    const { view } = await planned(["x", "y", "z"], { child, call: ", concurrency: 2" });
    expect([view.state, ...summaries(view)]).toEqual(["DONE", "x!", "y!", "z!"]);
  });

  test("are ended when a sibling fails", async () => {
    const child = script("[ $1 = x ] && echo $$ >pid && exec sleep 100; until [ -s pid ]; do sleep 0.02; done; exit 3");
    const { w, view, standing } = await planned(["x", "y"], { child, call: ", concurrency: 2" });
    expect([view.state, await standing()]).toEqual(["A", ["archived", "ABORTED"]]);
    expect(view.notices.join()).toContain("exited with code 3");
    await vi.waitFor(() => expect(isAlive(Number(w.read("pid")))).toBe(false));
  });

  test("do not hold up their parent's timer", async () => {
    const { view, standing } = await planned(["x"], {
      child: script("sleep 100"),
      state: "after: { delay: 300ms, signal: LATE }",
    });
    expect([view.state, await standing()]).toEqual(["A", ["archived"]]);
  });

  test("take the commands that their parent pinned, and what they would lack stops it", async () => {
    const w = workspace({ child: acting("kind: command, use: build") });
    await expect(w.start()).rejects.toMatchObject({
      code: "not-configured",
      message: expect.stringContaining('"build"'),
    });
    w.write("rsa.config.json", '{"commands": {"build": ["true"]}}');
    const run = await w.start();
    w.write("rsa.config.json", '{"commands": {"build": ["false"]}}');
    rmSync(join(w.dir, "skills/demo/parts"), { recursive: true });
    expect((await run.emit({ type: "PLANNED", payload: { tasks: ["x"] } })).view.state).toBe("DONE");
  });
});

test("a child's file gate needs a repository from the start, and its deliverables trip no gate of the parent", async () => {
  const gated = task().replace("target: DONE,", 'target: DONE, files: { unchanged: "test/**" },');
  await expect(workspace({ child: gated }).start()).rejects.toMatchObject({ code: "not-configured" });
  const child = task("", "deliverable_projections: [{ template: report.hbs, output: out/report.md }]");
  const w = workspace({
    child,
    built: '{ target: DONE, files: { unchanged: "**" } }',
    files: { "parts/task/report.hbs": "{{goal}}" },
  });
  repository(w, {});
  const { children, send } = await planned(["x"], {}, {}, w);
  expect((await send(children[0])).parent.state).toBe("DONE");
  expect(w.read(`out/jobs/${children[0].run_id}/report.md`)).toBe("x");
});

test("a fork keeps the finished children, starts the others anew, and a child's fork reports to nobody", async () => {
  const { run, children, send, open } = await planned(["x", "y"], { call: ", concurrency: 2" });
  const { parent } = await send(children[1]);
  const fork = await run.fork(parent.seq, { job: "other" });
  const [anew, kept] = (await fork.view()).children;
  expect([anew.run_id === children[0].run_id, kept]).toEqual([false, parent.children[1]]);
  const stray = await (await open(children[0])).fork(1, { job: "stray" });
  expect((await stray.emit({ type: "GIVE_UP" })).parent).toBeUndefined();
  expect(summaries((await send(anew)).parent)).toEqual(["x!", "y!"]);
  expect((await run.view()).children).toEqual(parent.children);
  expect([(await fork.replay()).matches, (await stray.replay()).matches]).toEqual([true, true]);
});

test.each([
  ["record_as: built", "record_as: built, concurrency: 3", undefined],
  ["goal: item", "goal: item + item", '"xx"'],
  ["record_as: built", "record_as: made", "context.built unset"],
  ["record_as: built", "record_as: built, succeeds_in: [ABORTED]", "ended in DONE as a failure"],
])("a replay against %s → %s", async (before, after, difference) => {
  const { w, run, children, send } = await planned(["x"]);
  await send(children[0]);
  w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replace(before, after));
  expect((await run.replay({ against: "demo" })).difference?.replayed).toEqual(
    difference && expect.stringContaining(difference),
  );
});

test("a waiting parent is not idle", async () => {
  const { run } = await planned(["x"], { top: "strict_execution: true", state: "bypass_target: ABORTED" });
  for (let fetches = 0; fetches < 8; fetches++) expect((await run.view({ counted: true })).state).toBe("BUILD");
});

test("a waiting parent is migrated, and keeps its children", async () => {
  const { w, run, send, children } = await planned(["x"]);
  const manifest = w.read("skills/demo/skill.yaml");
  w.write("skills/demo/skill.yaml", manifest.replaceAll("BUILD", "MAKE"));
  await expect(run.migrate("demo", { states: { BUILD: "A" } })).rejects.toThrow("does not call that");
  await run.migrate("demo", { states: { BUILD: "MAKE" } });
  const fork = await run.fork((await run.view()).seq);
  expect([(await run.view()).state, (await fork.view()).state]).toEqual(["MAKE", "MAKE"]);
  await send(children[0]);
  expect([(await run.view()).state, (await run.replay()).matches]).toEqual(["DONE", true]);
});

describe("under supervision", () => {
  async function supervised(reading, until) {
    const jev = await startJev(sensors());
    const top = "context_keys: [goal]\nsupervision: { task: goal, preempt_target: A }";
    const all = await planned(["x", "y"], { top }, { sensor: createSensorBank({ env: jev.env }) });
    jev.reply = sensors(reading);
    const output = async () => (await payloadsOf(all.run, "SENSORS_OBSERVED")).at(-1).supervised.output;
    for (let frame = 0; frame < 30 && (await output()) !== until; frame++) {
      const { state } = await all.run.view();
      await all.run.emit(state === "A" ? { type: "PLANNED", payload: { tasks: ["x"] } } : { type: "NOTE" });
    }
    expect(await output()).toBe(until);
    return { ...all, jev };
  }

  test("a held parent starts no child, and an outcome is no frame", async () => {
    const { run, children, send, standing, jev } = await supervised({ sufficiency: 0 }, "yield");
    const frames = jev.requests.length;
    await send(children[0]);
    expect(await standing()).toEqual(["DONE"]);
    const { view } = await run.decide({ approved: true });
    expect((await send(view.children[1])).parent.state).toBe("DONE");
    expect(jev.requests).toHaveLength(frames);
  });

  test.each([
    ["preempt", { drift: 1, regime: "unstable" }],
    ["contain", { authority: 1 }],
  ])("%s archives the children", async (output, reading) => {
    const { run, standing } = await supervised(reading, output);
    expect([[...new Set(await standing())], (await run.replay()).matches]).toEqual([["archived"], true]);
  });
});

test("whichever writes fail or are lost, each child starts once and the parent moves once", async () => {
  const w = workspace({ call: ", concurrency: 2" });
  const step = fc.record({
    kind: fc.constantFrom("FINISHED", "FINISHED", "FINISHED", "tick", "resume", "GIVE_UP", "ABANDON"),
    which: fc.nat(3),
  });
  const faults = fc.array(fc.constantFrom("none", "none", "none", "before", "after"), { maxLength: 25, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(step, { maxLength: 3 }), { maxLength: 5 }), faults, async (rounds, planned) => {
      const ledger = await openSqliteLedger(":memory:");
      let left = [];

      for (const method of ["append", "createRun", "archive"]) {
        const write = ledger[method].bind(ledger);
        ledger[method] = async (...args) => {
          const fault = left.shift() ?? "none";
          const result = fault === "before" ? undefined : await write(...args);
          if (fault === "none") return result;
          throw new RsaError("storage", "The connection was lost.");
        };
      }
      const interpreter = w.interpreter({ ledger });
      const run = await interpreter.start("demo");
      const expected = (error) => void expect(["storage", "archived"]).toContain(error.code);
      const plan = () => run.emit({ type: "PLANNED", payload: { tasks: [..."abcd"] } }, { idempotencyKey: "plan" });
      const act = async ({ kind, which }) => {
        if (kind === "tick") return interpreter.tick();
        if (kind === "resume") return run.resume();
        if (kind === "ABANDON") return run.emit({ type: kind });
        const child = (await interpreter.runs("task"))[which];
        return child && (await interpreter.open("task", { job: child.run_id })).emit({ type: kind });
      };
      left = [...planned];
      while (!(await plan().catch(expected)));
      for (const steps of rounds) await Promise.all(steps.map((one) => act(one).catch(expected)));

      // From here on nothing fails, and only a tick mends what was left undone.
      left = [];
      await interpreter.tick();
      for (let view = await run.view(); view.children; view = await run.view()) {
        const { run_id } = view.children.find(({ done }) => !done);
        await (await interpreter.open("task", { job: run_id })).emit({ type: "FINISHED" });
      }
      for (const which of [0, 1, 2, 3]) await act({ kind: "NOTHING", which }).catch(expected);
      const moves = await payloadsOf(run, "STATE_TRANSITION");
      const children = await interpreter.runs("task");
      expect(moves.filter(({ from }) => from === "BUILD")).toHaveLength(1);
      expect(children.filter(({ done, archived }) => !done && !archived)).toEqual([]);
      expect(children.map(({ run_id }) => run_id.at(-1)).join("")).toBe("1234".slice(0, children.length));
      if (moves.at(-1).to === "DONE") expect(summaries(await run.view())).toEqual(["a!", "b!", "c!", "d!"]);
      expect([await interpreter.tick(), (await run.replay()).matches]).toEqual([[], true]);
    }),
    { seed: Number(process.env.RSA_SEED ?? 1), numRuns: Number(process.env.RSA_SKILLS ?? 60) },
  );
});

test("over MCP an agent drives a child by the name and id in the replies", async () => {
  const { call, emit } = await connect(workspace());
  await call("invoke_skill");
  const [{ skill, run_id }] = (await emit("PLANNED", { tasks: ["x"] })).view.children;
  expect((await call("state", { skill })).error).toContain("children that demo has called");
  expect(await call("state", { skill, job_id: run_id })).toMatchObject({ state: "WORK", context: { goal: "x" } });
  const { parent } = await emit("FINISHED", {}, { skill, job_id: run_id });
  expect([parent.skill, parent.state, ...summaries(parent)]).toEqual(["demo", "DONE", "x!"]);
});

test("children with a file gate that run side by side get a note", () => {
  const gated = task().replace("target: DONE,", 'target: DONE, files: { changed: "src/**" },');
  const notesOf = (shape) => readSkill(join(workspace(shape).dir, "skills/demo")).notes.map(({ code }) => code);
  expect(notesOf({ child: gated, call: ", concurrency: 2" })).toContain("shared-tree");
  expect([...notesOf({ child: gated }), ...notesOf({ call: ", concurrency: 2" })]).not.toContain("shared-tree");
});

test("a packed model holds its children packed", () => {
  const { model } = readSkill(join(workspace().dir, "skills/demo"));
  const packed = JSON.parse(JSON.stringify(packModel(model)));
  expect([packed.called[0].projections, unpackModel(JSON.stringify(packed))]).toEqual([undefined, model]);
});

test("an install brings along the skills that a skill calls", async () => {
  const [source, project] = [workspace(), workspaceWith("\n  A:")];
  source.write("skills/plan/skill.yaml", source.read("skills/demo/skill.yaml").replace("parts/task", "../task"));
  source.write("skills/task/skill.yaml", task());
  await installSkill(project.dir, join(source.dir, "skills/plan"), { host: ["claude"] });
  rmSync(join(source.dir, "skills"), { recursive: true });
  const run = await project.interpreter().start("plan");
  expect((await run.emit({ type: "PLANNED", payload: { tasks: ["x"] } })).view.children).toMatchObject([
    { skill: "task" },
  ]);
});
