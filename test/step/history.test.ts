import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { payloadsOf, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A: { transitions: { GO: { target: B, guard: payload.n > 1 } } }
  B: { on_enter: [{ emit_signal: ON }], transitions: { ON: C } }
  C: { transitions: { ASK: { target: D, judgment: { type: predicate, criterion: Is it fine?, min_probability: 0.8 } } } }
  D:`;

async function recorded() {
  const w = workspaceWith(STATES, "context_keys: [n]");
  const judge = async () => ({ answers: { verdict: { verdict: true, confidence: 0.7, probability: 0.85 } } });
  const run = await w.interpreter({ adapters: [{ name: "jev", judge }] }).start("demo");
  for (const n of [1, 2]) await run.emit({ type: "GO", payload: { n } });
  expect((await run.emit({ type: "ASK" })).view.state).toBe("D");
  return { w, run };
}

describe("replay", () => {
  test("asks no judge", async () => {
    const { w } = await recorded();
    expect(await w.rsa("replay")).toMatchObject({ code: 0, stdout: expect.stringContaining("matches") });
  });

  test.each([
    [
      "payload.n > 1",
      "payload.n > 0",
      { signal: "GO", recorded: expect.stringContaining("refuses"), replayed: "moves A → B → C" },
    ],
    [
      "payload.n > 1",
      "payload.n > 2",
      { signal: "GO", recorded: "moves A → B → C", replayed: expect.stringContaining("payload.n is 2") },
    ],
    ["0.8", "0.9", { signal: "ASK", replayed: expect.stringContaining("P(yes) ≥ 0.9") }],
    ["Is it fine?", "Is it good?", { signal: "ASK", replayed: expect.stringContaining("no answer") }],
    ["context_keys: [n]", "", { signal: "GO", recorded: "has context.n 2", replayed: "has context.n unset" }],
    ["initial_state: A", "initial_state: C", { seq: 1, replayed: "is in C" }],
    ["payload.n > 1", "payload.n >= 2", undefined],
  ])("against a skill with %j edited to %j names the first step that differs", async (old, edited, difference) => {
    const { w } = await recorded();
    w.write("edited/skill.yaml", w.read("skills/demo/skill.yaml").replace(old, edited));
    const result = await w.rsa("replay", "--against", "./edited", "--json");
    expect([result.code, result.json().difference]).toMatchObject([difference ? 1 : 0, difference]);
  });

  test("finds a checkpoint that the history does not bear out", async () => {
    const { w } = await recorded();
    const database = new Database(join(w.dir, ".rsa/ledger.db"));
    database.exec(`UPDATE runs SET checkpoint = replace(checkpoint, '"n":2', '"n":3')`);
    database.close();
    expect(await w.rsa("replay")).toMatchObject({ code: 1, stdout: expect.stringContaining("checkpoint") });
  });
});

test("a fork at any event is a run at rest that replays, and leaves its source alone", async () => {
  const { w, run } = await recorded();
  const events = await run.events();
  const states = [];
  for (const { seq } of events) {
    const fork = await run.fork(seq, { job: `at-${seq}` });
    states.push((await fork.view()).state);
    expect((await fork.replay()).matches).toBe(true);
  }
  expect([...new Set(states)]).toEqual(["A", "C", "D"]);
  expect(states.indexOf("C") + 1).toBe(events.find(({ type }) => type === "STATE_TRANSITION").seq);
  expect((await w.rsa("fork", "--at", "1", "--json")).json().state).toBe("A");
  expect((await w.rsa("emit", "GO", "--payload", '{"n": 5}')).code).toBe(0);
  expect(await run.events()).toEqual(events);
  expect((await w.rsa("fork", "--at", "99")).code).toBe(2);
});

test("jobs are listed, switched and archived, and no history is lost", async () => {
  const w = workspaceWith(STATES);
  const { run_id: first } = (await w.rsa("invoke", "--json")).json();
  await w.rsa("invoke", "--job", "named");
  const status = async (...args) =>
    (await w.rsa("jobs", ...args, "--json")).json().map(({ run_id, active, archived }) => [run_id, active, archived]);
  expect(await status()).toEqual([
    [first, true, false],
    ["named", false, false],
  ]);
  expect((await w.rsa("invoke", "--job", "named")).code).toBe(2);
  await w.rsa("reset");
  expect((await w.rsa("state")).code).toBe(2);
  expect((await w.rsa("reset")).code).toBe(0);
  expect((await w.rsa("emit", "GO", "--job", first)).stderr).toContain("archived");
  expect((await w.rsa("events", "--job", first, "--json")).json()).toHaveLength(1);
  expect(await status("switch", "named")).toEqual([
    [first, false, true],
    ["named", true, false],
  ]);
  w.env.REACTIVE_JOB_ID = first;
  expect((await w.rsa("state", "--json")).json().run_id).toBe(first);
});

describe("a transition's invoke", () => {
  const parent = () =>
    workspaceWith("\n  A: { transitions: { GO: { target: B, invoke: skills/child } } }\n  B:", "context_keys: [goal]");

  test("starts a child with the parent's context and a link to it", async () => {
    const w = parent();
    w.write("skills/child/skill.yaml", "name: child\ninitial_state: X\nstates: { X: { transitions: { GO: Y } }, Y: }");
    const run = await w.start();
    expect((await run.emit({ type: "GO", payload: { goal: "g" } })).view.state).toBe("B");
    const [{ child_run_id }] = await payloadsOf(run, "CHILD_RUN_STARTED");
    const child = await w.interpreter().open("child");
    expect(await child.view()).toMatchObject({ run_id: child_run_id, state: "X", context: { goal: "g" } });
    expect((await child.events())[0].parent_run_id).toBe(run.id);
    expect((await run.replay()).matches).toBe(true);
  });

  test("leaves the child skill's unfinished run the active one", async () => {
    const w = parent();
    w.write("skills/child/skill.yaml", "name: child\ninitial_state: X\nstates: { X: { transitions: { GO: Y } }, Y: }");
    const own = await w.interpreter().start("child");
    await (await w.start()).emit({ type: "GO" });
    expect((await w.interpreter().runs("child")).map(({ run_id, active }) => [run_id === own.id, active])).toEqual([
      [true, true],
      [false, false],
    ]);
  });

  test("of a missing skill moves nothing", async () => {
    const run = await parent().start();
    await expect(run.emit({ type: "GO" })).rejects.toThrow("no skill.yaml");
    expect((await run.view()).state).toBe("A");
  });
});

describe("a deliverable", () => {
  const delivering = (output, template, triggers = "[]") =>
    workspaceWith(
      "\n  A: { transitions: { GO: B } }\n  B: { transitions: { END: C } }\n  C:",
      `context_keys: [text, a, b, where]\ndeliverable_projections: [{ template: templates/t.hbs, output: "${output}", trigger_on: ${triggers} }]`,
      { "templates/t.hbs": template },
    );
  const text = '<b> & "q" \\ {{a}}\n';

  test.each([
    ["r.md", "{{text}}|{{a}}{{b}}|{{missing}}", `${text}|12|`],
    [
      "r.html",
      "{{text}}|{{{a}}}|{{json text}}",
      "&lt;b&gt; &amp; &quot;q&quot; \\ {{a}}\n|1|&quot;&lt;b&gt; &amp; \\&quot;q\\&quot; \\\\ {{a}}\\n&quot;",
    ],
    ["r.json", '["{{text}}",{{toJson text}},{{json missing}}]', JSON.stringify([text, text, null])],
    [
      "r.md",
      "{{#each transitions}}\n{{from}}>{{to}}:{{signal}}\n{{/each}}\n{{#if (gt b a)}}{{formatDate 0}}{{/if}}",
      "A>B:GO\n1970-01-01T00:00:00.000Z",
    ],
    ["r.md", "{{#each events}}{{seq}} {{/each}}{{skillName}} {{current_state}} {{text.constructor}}", "1 2 3 demo B "],
  ])("%s from %j", async (output, template, rendered) => {
    const w = delivering(`out/${output}`, template);
    const run = await w.start();
    await run.emit({ type: "GO", payload: { text, a: 1, b: 2 } });
    expect([w.read(`out/${output}`), w.read(`out/jobs/${run.id}/${output}`)]).toEqual([rendered, rendered]);
  });

  test("waits for its trigger, and comes out the same from history", async () => {
    const w = delivering("out/r.md", "{{currentState}} {{lastUpdated}}", "[END]");
    const run = await w.start({ job: "named" });
    await run.emit({ type: "GO" });
    expect(w.has("out")).toBe(false);
    await run.emit({ type: "END" });
    const first = w.read("out/jobs/named/r.md");
    rmSync(join(w.dir, "out"), { recursive: true });
    await w.rsa("render", "--job", "named");
    expect([w.read("out/jobs/named/r.md"), w.has("out/r.md")]).toEqual([first, false]);
  });

  test("is rendered again as the run stood at its trigger, and not as it stands now", async () => {
    const w = delivering("r.md", "{{a}} {{currentState}} {{#each transitions}}{{signal}}{{/each}}", "[GO]");
    const run = await w.start();
    await run.emit({ type: "GO", payload: { a: 1 } });
    await run.emit({ type: "END", payload: { a: 2 } });
    expect([(await run.render()).written.length, w.read("r.md")]).toEqual([2, "1 B GO"]);
  });

  test.each(["../out", "link", ".rsa", ".git/hooks"])(
    "is not written to %s, and the transition stands",
    async (where) => {
      const w = delivering("{{where}}/r.md", "x");
      const elsewhere = workspaceWith("");
      mkdirSync(join(w.dir, ".git/hooks"));
      symlinkSync(elsewhere.dir, join(w.dir, "link"));
      const run = await w.start();
      expect((await run.emit({ type: "GO", payload: { where } })).view).toMatchObject({
        state: "B",
        notices: [expect.stringContaining("not written")],
      });
      expect([await payloadsOf(run, "PROJECTION_FAILED"), w.has(`${where}/r.md`)]).toMatchObject([
        [{ template: "templates/t.hbs" }],
        false,
      ]);
    },
  );
});
