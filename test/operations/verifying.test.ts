import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RunHandle } from "../../interpreter/src/api/run-handle.ts";
import { exportRun } from "../../interpreter/src/operations/export/export.ts";
import { verify } from "../../interpreter/src/operations/export/verify.ts";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const GATED = `
  A:
    transitions:
      FIXED: { target: DONE, guard: payload.ok === true, files: { changed: "src/**" } }
      SHIP: { target: SHIPPED, files: { changed: "src/**" } }
      QUIT: ABORTED
  DONE:
  SHIPPED:
  ABORTED:`;

const DELIVERABLE = "deliverable_projections: [{ template: report.md.hbs, output: report.md }]";

function project(states = GATED, top = "") {
  const w = workspaceWith(states, top, { "report.md.hbs": "In {{currentState}}" });
  const git = repository(w, { "src/a.js": "1", "src/b.js": "1" });
  const file = join(w.dir, "run.json");
  const exported = async (run) => {
    const { store, head } = await RunHandle.stored(run);
    return exportRun(store, head, file);
  };
  async function faults(options = {}) {
    const { checks } = await verify(file, { dir: join(w.dir, "skills/demo"), workspace: w.dir, ...options });
    return Object.fromEntries(checks.filter(({ passed }) => !passed).map(({ name, message }) => [name, message]));
  }
  async function finish(type = "FIXED") {
    const run = await w.start();
    w.write("src/a.js", `${w.read("src/a.js")}1`);
    await run.emit({ type, payload: { ok: true } });
    return run;
  }
  return { w, git, file, exported, faults, finish };
}

test("a clone verifies the run that its commit went through, with no ledger and no SQLite", async () => {
  const { w, git, finish } = project(GATED, DELIVERABLE);
  w.write("run.json", '{"format":"rsa-run","of":"an earlier change"}');
  w.write(".cache/.gitignore", "*");
  await finish();
  expect(await w.rsa("export", "--out", "run.json")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Wrote .* It holds every payload[^\n]*\n$/),
  });
  git("add", "-A");
  git("commit", "-qm", "fix");
  const clone = join(mkdtempSync(join(tmpdir(), "rsa-clone-")), "clone");
  onTestFinished(() => rmSync(join(clone, ".."), { recursive: true }));
  execFileSync("git", ["clone", "-q", w.dir, clone]);
  const args = ["--no-addons", RSA, "verify", join(clone, "run.json"), "--skill", "demo", "--workspace", clone];
  const verified = () => w.launch(process.execPath, args).ended;
  expect(await verified()).toMatchObject({ code: 0, stdout: expect.stringContaining("not a forged file") });
  expect(existsSync(join(clone, ".rsa"))).toBe(false);

  writeFileSync(join(clone, "src/b.js"), "2");
  writeFileSync(join(clone, "new.js"), "");
  expect(await verified()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('"new.js" (added), "src/b.js" (modified)'),
  });
});

test("the files are those of the run's end, not of the export", async () => {
  const { w, exported, faults, finish } = project();
  const run = await finish();
  w.write("src/b.js", "late");
  expect(await exported(run)).toEqual([expect.stringContaining('"src/b.js" (modified)')]);
  expect(Object.keys(await faults())).toEqual(["files"]);
  w.write("src/b.js", "1");
  expect(await faults()).toEqual({});
});

test("only a run that finished in a success, of a skill with a file gate, verifies", async () => {
  const { w, exported, faults, finish } = project();
  await exported(await w.start());
  expect(await faults()).toMatchObject({ success: "The run is not finished: it is in A." });
  await exported(await finish("QUIT"));
  expect(Object.keys(await faults())).toEqual(["success"]);
  await exported(await finish("SHIP"));
  expect((await faults()).success).toContain("--succeeds-in SHIPPED");
  expect(await faults({ succeedsIn: ["SHIPPED"] })).toEqual({});

  const plain = project("\n  A: { transitions: { FIXED: DONE } }\n  DONE:");
  await plain.exported(await plain.finish());
  expect(await plain.faults()).toEqual({ files: expect.stringContaining("no file gate") });
});

test("a run of a weaker skill does not verify, nor does one that was migrated from it", async () => {
  const { w, exported, faults } = project();
  const strict = w.read("skills/demo/skill.yaml");
  w.write("skills/demo/skill.yaml", strict.replace("payload.ok === true", "payload.ok !== 0"));
  const [weak, migrated] = [await w.start({ job: "weak" }), await w.start({ job: "migrated" })];
  w.write("skills/demo/skill.yaml", strict);
  w.write("src/a.js", "2");
  await migrated.migrate("demo");
  for (const run of [weak, migrated]) await run.emit({ type: "FIXED", payload: { ok: true } });
  await exported(weak);
  expect(await faults()).toEqual({ skill: expect.stringContaining("another skill") });
  await exported(migrated);
  expect((await faults()).skill).toContain("migrated");
});

test("an edited or damaged file does not verify, and a reformatted one does", async () => {
  const { w, file, exported, faults, finish } = project();
  await exported(await finish());
  const text = readFileSync(file, "utf8");
  const as = (other) => {
    writeFileSync(file, other);
    return faults();
  };
  expect(await as(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual({});
  expect(await as(JSON.stringify(JSON.parse(text), null, 2))).toEqual({});
  expect(await as(text.replace('"payload":{"ok":true', '"payload":{"ok":false'))).toEqual({
    replay: expect.stringContaining("refuses it"),
  });
  expect((await as(text.split("\n").toSpliced(2, 1).join("\n"))).replay).toContain("has no event 2");
  for (const damaged of [text.slice(0, -10), text.slice(0, -3), "", "null", "{}"])
    await expect(as(damaged)).rejects.toMatchObject({ code: "bad-export" });
  expect(await w.rsa("export", "--out", "src/b.js")).toMatchObject({ code: 2 });
  expect(w.read("src/b.js")).toBe("1");
});

test("a parent verifies on its children's file gates, and says what it takes on trust", async () => {
  const { w, file, exported } = project(`
  A:
    call: { skill: ../child, on_success: BUILT, on_failure: LOST }
    transitions: { BUILT: DONE, LOST: ABORTED }
  DONE:
  ABORTED:`);
  w.write("skills/child/skill.yaml", `name: child\ninitial_state: A\nstates:${GATED}`);
  const interpreter = w.interpreter();
  const run = await interpreter.start("demo");
  const [{ skill, run_id }] = (await run.view()).children;
  w.write("src/a.js", "2");
  await (await interpreter.open(skill, { job: run_id })).emit({ type: "FIXED", payload: { ok: true } });
  await exported(run);
  expect(await verify(file, { dir: join(w.dir, "skills/demo"), workspace: w.dir })).toMatchObject({
    verified: true,
    notes: [expect.stringMatching(/called 1 child run\..*not replayed/)],
  });
});

test("a run's evidence travels with it", async () => {
  const top = "evidence: { signals: { FIXED: { /notes: { media_type: text/plain, projection: utf8 } } } }";
  const { w, exported, faults } = project(GATED.replace("payload.ok === true", 'payload.notes === "2"'), top);
  const run = await w.start();
  w.write("src/a.js", "2");
  const notes = await run.importEvidence({ path: "src/a.js", media_type: "text/plain" });
  await run.emit({ type: "FIXED", payload: { notes } });
  await exported(run);
  expect(await faults()).toEqual({});
});

test("a history of many pages is listed, replayed, forked and exported whole", async () => {
  const { w, file, exported } = project("\n  A: { transitions: { NOTE: A, END: DONE } }\n  DONE:");
  const run = await w.start();
  for (let count = 0; count < 45; count++)
    await run.emit({ type: "NOTE", payload: { count, text: "x".repeat(250_000) } });
  const events = await run.events();
  expect((await w.rsa("events", "--json")).json()).toEqual(events);
  await exported(run);
  expect(JSON.parse(readFileSync(file, "utf8")).events).toEqual(events);

  const fork = await run.fork(events.length - 2);
  const copies = await fork.events();
  const causes = (all) => all.map(({ causation_id }) => all.findIndex(({ id }) => id === causation_id));
  expect(copies.map(({ payload }) => payload)).toEqual(events.slice(0, -2).map(({ payload }) => payload));
  expect(causes(copies)).toEqual(causes(events.slice(0, -2)));
  expect((await (await w.interpreter().open("demo")).emit({ type: "END" })).view).toMatchObject({
    run_id: fork.id,
    state: "DONE",
  });
  expect(await fork.replay()).toMatchObject({ matches: true });
});

test("an export hides secrets and still verifies, or names the one that its replay needs", async () => {
  const { w, exported, faults } = project(
    GATED.replace("payload.ok === true", "\"payload.password !== '[REDACTED]'\""),
    "context_keys: [note]",
  );
  async function finish(type, payload) {
    const run = await w.start({ input: { note: `with ghp_${"a1".repeat(18)}` } });
    w.write("src/a.js", type);
    await run.emit({ type, payload });
    return run;
  }
  await exported(await finish("SHIP", { password: "hunter2" }));
  expect(w.read("run.json")).not.toMatch(/hunter2|ghp_/);
  expect(await faults({ succeedsIn: ["SHIPPED"] })).toEqual({});
  await expect(exported(await finish("FIXED", { password: "hunter2" }))).rejects.toThrow(
    /payload\.password of event 2/,
  );
});
