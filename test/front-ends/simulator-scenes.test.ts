import { openSqliteLedger } from "@rsa/adapters";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkModel } from "../../compiler/src/3-check/check.ts";
import { chartOf } from "../../compiler/src/machine/model/chart.ts";
import { controlsOf } from "../../interpreter/src/front-ends/simulator/controls.ts";
import { scenarioOf } from "../../interpreter/src/front-ends/simulator/counterexample.ts";
import { lastMoveOf } from "../../interpreter/src/front-ends/simulator/last-move.ts";
import { sceneOf } from "../../interpreter/src/front-ends/simulator/scene.ts";
import { simulate } from "../../interpreter/src/front-ends/simulator/simulation.ts";
import { StoredRuns } from "../../interpreter/src/front-ends/simulator/stored-runs.ts";
import { modelOf } from "../support/printed.ts";
import { randomManifests, randomSignals, SMALL_FILES, smallManifests } from "../support/random-skills.ts";
import { workspaceWith } from "../support/workspace.ts";

const skill = (states, top = "") =>
  modelOf(`name: demo\ninitial_state: A\n${top}\nstates:${states}`, { "guards/check.cjs": "" });
const send = (signal, payload = {}, more = {}) => ({ signal, payload: JSON.stringify(payload), ...more });

async function play(model, ...plays) {
  const simulated = await simulate("demo", model, { input: "{}", plays });
  const scene = await sceneOf(simulated, {});
  return {
    ...scene,
    ...controlsOf({ model, witnesses: [] }, simulated),
    played: simulated.plays.length,
    titles: scene.findings.map(({ title }) => title),
    outcomes: Object.fromEntries(simulated.question?.outcomes.map((one) => [one.label, one.consequence]) ?? []),
    lastMove: lastMoveOf(chartOf(model), simulated.events),
  };
}

test("a simulation moves as a real run of the same signals does", async () => {
  const ledger = await openSqliteLedger(":memory:");
  const interpreter = workspaceWith("\n  A:").interpreter({ ledger });
  const movesIn = (events) =>
    events
      .filter(({ type }) => type === "STATE_TRANSITION" || type === "SIGNAL_REFUSED")
      .map(({ payload }) => [payload.signal, payload.to, payload.contextUpdates]);
  let compared = 0;

  await fc.assert(
    fc.asyncProperty(randomManifests(false), randomSignals, async (manifest, signals) => {
      const model = modelOf(manifest);
      const run = await interpreter.start({ name: "demo", definition: JSON.stringify({ model }) }).catch(() => {});
      fc.pre(run !== undefined);
      for (const signal of signals) await run.emit(signal);
      const real = await run.events();
      // A real run pauses an endless row of actions. In a simulation the person does.
      fc.pre(!real.some(({ payload }) => /actions ran in a row/.test(String(payload.reason))));

      const plays = [];
      const unsent = [...signals];
      for (;;) {
        const { question, events } = await simulate("demo", model, { input: "{}", plays });
        const signal = question ? undefined : unsent.shift();
        if (question) plays.push({ outcome: question.outcomes.at(-1).label });
        else if (signal) plays.push(send(signal.type, signal.payload));
        else {
          expect(movesIn(events)).toEqual(movesIn(real));
          break;
        }
      }
      for (const { seq } of real.filter(({ type }) => type === "STATE_TRANSITION")) {
        expect(lastMoveOf(chartOf(model), real.slice(0, seq))).toBeDefined();
        compared++;
      }
    }),
    { seed: 8, numRuns: 40 },
  );
  await ledger.close();
  expect(compared).toBeGreaterThan(40);
});

test("the run of each diagnostic plays to its end, and reaches the state that an invariant forbids", async () => {
  let played = 0;
  for (const manifest of fc.sample(smallManifests, { seed: 5, numRuns: 12 })) {
    const ends = Object.keys(manifest.states).filter((state) => state !== "A");
    const invariants = ends.map((state) => ({ state, only_after: { signal: "FAILED" } }));
    const model = modelOf(JSON.stringify({ ...manifest, invariants }), SMALL_FILES);
    for (const { run, message } of checkModel(model).findings.filter((finding) => finding.run)) {
      const { misfit, events } = await simulate("demo", model, scenarioOf(run));
      expect(misfit, message).toBeUndefined();
      const reached = /^`(\w+)` can be reached without/.exec(message)?.[1];
      const visited = events.map(({ type, payload }) => type === "STATE_TRANSITION" && payload.to.split(".")[0]);
      if (reached) expect(visited, message).toContain(reached);
      played++;
    }
  }
  expect(played).toBeGreaterThan(20);
});

describe("an actor waits for its outcome, and each says where it leads", () => {
  const judged = (judgment) =>
    skill(`\n  A: { transitions: { GO: { target: DONE, judgment: { ${judgment} } } } }\n  B:\n  C:\n  DONE:`);

  test("a predicate", async () => {
    const model = judged(
      "type: predicate, criterion: Is it good, min_probability: 0.9, fallback_target: B, escalate: { min_probability: 0.7, target: C }",
    );
    const asking = await play(model, send("GO"));
    expect(asking).toMatchObject({ state: "A", sendable: [], question: { needs: "P(yes) ≥ 0.9" } });
    expect(asking.outcomes).toEqual({
      Yes: "→ DONE",
      No: "falls back to B",
      "Unsure enough to escalate": "escalates to C",
      "Low confidence": "falls back to B",
      Outage: "falls back to B",
    });
    const escalated = await play(model, send("GO"), { outcome: "Unsure enough to escalate" });
    expect(escalated).toMatchObject({ state: "C", lastMove: { via: "escalate" } });
  });

  test("in an outage the script decides, on the payload", async () => {
    const model = judged("type: predicate, criterion: Is it good, script: payload.ok");
    expect((await play(model, send("GO", { ok: true }))).outcomes.Outage).toBe("→ DONE");
    expect((await play(model, send("GO"))).outcomes.Outage).toBe("refused");
  });

  test("a criterion that is an expression is evaluated, and nobody is asked", async () => {
    const model = judged("type: predicate, criterion: payload.n > 2");
    expect(await play(model, send("GO", { n: 3 }))).toMatchObject({ state: "DONE", outcomes: {} });
  });

  test("two routes to one state are told apart", async () => {
    const model = judged("type: categorical, criterion: Which kind, routes: { x: B, y: B }");
    expect((await play(model, send("GO"), { outcome: "“y”" })).lastMove).toMatchObject({ via: "route", label: "y" });
  });

  test("a module's no goes on to the next transition, and its crash does not", async () => {
    const model = skill(
      "\n  A: { transitions: { GO: [{ target: B, guardFunction: guards/check.cjs }, { target: B }] } }\n  B:",
    );
    expect((await play(model, send("GO"))).outcomes).toEqual({ Passes: "→ B", "Says no": "→ B", Crashes: "refused" });
    expect((await play(model, send("GO"), { outcome: "Passes" })).lastMove.at).toMatch(/\/0$/);
    expect((await play(model, send("GO"), { outcome: "Says no" })).lastMove.at).toMatch(/\/1$/);
  });

  test("a runtime action in the first state", async () => {
    const model = skill(`
  A:
    runtime_action: { kind: command, command: make, timeout_ms: 9, on_success: OK, on_failure: BAD, record_as: made }
    transitions: { OK: DONE, BAD: A }
  DONE:`);
    expect((await play(model)).outcomes).toEqual({ Succeeds: "→ DONE", Fails: "→ A" });
    const done = await play(model, { outcome: "Fails" }, { outcome: "Succeeds" });
    expect(done).toMatchObject({ state: "DONE", context: { made: { exit_code: 0 } }, played: 2 });
  });

  test("an effect, and a preemption", async () => {
    const model = skill(
      "\n  A: { transitions: { GO: { target: DONE, effect: { kind: drop, class: 4 } } } }\n  B: { transitions: { GO: A } }\n  DONE:",
      "context_keys: [goal]\nsupervision: { task: goal, narrowed_tools: [], preempt_target: B }",
    );
    expect((await play(model, send("GO"))).outcomes).toEqual({ Allow: "→ DONE", Deny: "refused" });
    expect((await play(model)).interrupts).toEqual([{ kind: "preempt", to: "B" }]);
    expect(await play(model, { interrupt: "preempt" })).toMatchObject({ state: "B", lastMove: { via: "preempt" } });
  });
});

test("an endless row of actions is paused as in a real run, and can be resumed", async () => {
  const states = `
  A:
    runtime_action: { kind: expression, expression: context.n >= 70, on_success: OK, on_failure: AGAIN }
    transitions: { OK: DONE, AGAIN: { target: A, assign: { n: context.n + 1 } } }
  DONE:`;
  const top = "variables: { n: { type: integer, initial: 0 } }";
  const { context, notices } = await (await workspaceWith(states, top).start()).view();
  const paused = await play(skill(states, top));
  expect([paused.context, notices[0]]).toEqual([context, expect.stringContaining(paused.paused)]);
  expect(await play(skill(states, top), { resume: true })).toMatchObject({ state: "DONE", paused: undefined });
});

test("a gate for a person refuses an agent, and takes a person's answer", async () => {
  const model = skill(`
  A:
    human_gate: { type: choice, options: [ship, wait], signals: { ship: SHIP, wait: WAIT }, require_person: true }
    transitions: { SHIP: DONE, WAIT: A }
  DONE:`);
  expect((await play(model)).sendable[0]).toMatchObject({ signal: "SHIP", needsPerson: true, choices: ["ship"] });
  expect((await play(model, send("SHIP"))).titles).toContain("SHIP refused");
  const answered = await play(model, send("SHIP", {}, { asPerson: true, choice: "ship" }));
  expect(answered).toMatchObject({ state: "DONE", context: { user_choice: "ship" } });
});

test("after an edit, the plays stop at the first that no longer fits", async () => {
  const states =
    "\n  A: { transitions: { GO: B } }\n  B: { transitions: { GO: C } }\n  C: { transitions: { GO: DONE } }\n  DONE:";
  const model = skill(states);
  expect(await play(model, send("GO"), { outcome: "Yes" }, send("GO"))).toMatchObject({ state: "B", played: 1 });
  const { plays } = await play(model, send("WRONG"), send("GO"), send("GO"), send("GO"));
  const after = (old, edit) => play(skill(states.replace(old, edit)), ...plays);
  expect(await after("", "")).toMatchObject({ state: "DONE", misfit: undefined });
  expect(await after("GO: B", "GO: C")).toMatchObject({
    state: "C",
    played: 2,
    misfit: expect.stringMatching(/made in B/),
  });
  expect(await after("GO: C", "ON: C")).toMatchObject({
    state: "B",
    played: 2,
    misfit: expect.stringMatching(/refused/),
  });
});

test("time passes through each deadline in order, and no further", async () => {
  const model = skill(`
  A:
    initial_substate: ONE
    after: { delay: 150m, signal: LATE }
    transitions: { LATE: DONE }
    substates:
      ONE: { after: { delay: 1h, signal: FLIP }, transitions: { FLIP: A.TWO } }
      TWO: { after: { delay: 1h, signal: FLIP }, transitions: { FLIP: A.ONE } }
  DONE:`);
  const waits = [
    { signal: "LATE", delay: "20m" },
    { signal: "FLIP", delay: "50m" },
  ];
  expect(await play(model, { wait: "130m" })).toMatchObject({ state: "A.ONE", waits, sendable: [] });
  expect(await play(model, { wait: "9d" })).toMatchObject({ state: "DONE", waits: [] });
  await expect(play(model, { wait: "soon" })).rejects.toThrow("such as `90m`");
});

test("a call waits for its children's ends, unless it has none", async () => {
  const model = modelOf(
    `name: demo\ninitial_state: A\nvariables: { items: { type: array, input: true } }\nstates:
  A:
    call: { skill: child, for_each: context.items, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: FAILED }
  FAILED:
  DONE:`,
    {
      "child/skill.yaml":
        "name: child\ninitial_state: A\nstates: { A: { transitions: { GO: DONE, NO: ABORTED } }, DONE: {}, ABORTED: {} }",
    },
  );
  const run = async (input, ...plays) => {
    const simulated = await simulate("demo", model, { input, plays });
    return { ...(await sceneOf(simulated, {})), ...controlsOf({ model, witnesses: [] }, simulated) };
  };
  const { endings } = await run('{"items": [1, 2]}');
  const ends = endings.map(({ suggestions: [{ payload }] }) =>
    run('{"items": [1, 2]}', { ends: JSON.stringify(payload) }),
  );
  expect((await Promise.all(ends)).map(({ state }) => state)).toEqual(["DONE", "FAILED"]);
  expect((await run('{"items": []}')).state).toBe("DONE");
  await expect(run(undefined, { ends: '{"ends": [{"state": "DOEN"}]}' })).rejects.toThrow("has no leaf DOEN");
  await expect(run(undefined, { ends: '{"ends": 1}' })).rejects.toThrow("Write the ends as");
});

test("a refusal is blamed on the condition that failed", async () => {
  const model = skill(`
  A: { transitions: { GO: { target: DONE, guard: payload.n > 2, payload_contract: { fields: { n: { type: number, required: true } } } } } }
  DONE:`);
  expect((await play(model, send("GO", { n: "3" }))).findings[1]).toMatchObject({
    title: "Payload contract failed in A",
    subject: undefined,
  });
  expect((await play(model, send("GO", { n: 1 }))).findings[1]).toMatchObject({
    title: "Guard failed in A",
    subject: "payload.n > 2",
  });
});

test("a fallback does not read as a judgment that passed", async () => {
  const judged = (judgment) => skill(`\n  A: { transitions: { GO: { ${judgment} } } }\n  B:\n  DONE:`);
  const unrouted = judged(
    "judgment: { type: categorical, criterion: Which, options: [x, y], routes: { x: DONE }, fallback_target: B }",
  );
  const { state, findings, ledger } = await play(unrouted, send("GO"), { outcome: "“y”" });
  expect(state).toBe("B");
  expect(findings[1]).toMatchObject({ tone: "doubt", title: 'Judgment chose "y", which has no route in A' });
  expect(ledger[2]).toMatchObject({ tone: "doubt", summary: expect.stringContaining("no route") });
  const scripted = judged("target: DONE, judgment: { type: predicate, criterion: Is it good, script: payload.ok }");
  expect((await play(scripted, send("GO", { ok: true }), { outcome: "Outage" })).titles).toContain(
    "The fallback judge, script, passed in A",
  );
});

test("a child that `invoke` started is linked to its own parent, whoever else has that name", async () => {
  const w = workspaceWith("\n  A: { transitions: { GO: { target: DONE, invoke: skills/child } } }\n  DONE:");
  w.write(
    "skills/child/skill.yaml",
    "name: child\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: {} }",
  );
  await w.interpreter().start("child", { job: "nightly" });
  await (await w.start({ job: "nightly" })).emit({ type: "GO" });
  const runs = new StoredRuns(w.dir);
  onTestFinished(() => runs.close());
  const { children } = await runs.family("demo", "nightly");
  expect(children).toMatchObject([{ skill: "child", state: "A" }]);
  expect((await runs.family("child", children[0].id)).parent).toMatchObject({ skill: "demo", id: "nightly" });
});

test("a guard that nothing passes in this context says so", async () => {
  const model = skill("\n  A: { transitions: { GO: { target: DONE, guard: context.ready === true } } }\n  DONE:");
  expect((await play(model)).sendable[0].suggestions).toEqual([{ leadsTo: "DONE", payload: {}, passes: false }]);
});

test("a chart too large for Mermaid is drawn around its active state, and a long ledger around its event", async () => {
  const name = (index) => (index === 0 ? "A" : `S${index}`);
  const states = Array.from({ length: 600 }, (_, i) => `\n  ${name(i)}: { transitions: { GO: ${name(i + 1)} } }`);
  const plays = Array(300).fill(send("GO"));
  const history = await simulate("demo", skill(`${states.join("")}\n  S600:`), { input: "{}", plays });
  const { state, drawing, ledger } = await sceneOf(history, { at: 301, scope: "whole" });
  expect(state).toBe("S150");
  expect(drawing).toMatchObject({
    fitsWhole: false,
    nearby: { came: { from: "S149" }, ways: [{ targets: [{ to: "S151" }] }] },
  });
  expect([ledger[0].seq, ledger.at(-1).seq]).toEqual([201, 400]);
});
