import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { says, startModel } from "../support/model-server.ts";
import { payloadsOf, repository, workspaceWith } from "../support/workspace.ts";

const GO = { type: "GO" };

/** A run whose judge says no to a diff that holds "fault". */
async function judged(keys = "diff: true", files = {}, top = "") {
  const w = workspaceWith(
    `
  A:
    transitions:
      GO: { target: DONE, judgment: { type: predicate, criterion: Is it sound?, ${keys} } }
      AGAIN: A
  DONE:`,
    top,
    { "note.hbs": "a deliverable" },
  );
  const git = repository(w, { "a.txt": "one\n", "gone.txt": "old\n", "same.txt": "untouched\n", ...files });
  const judge = { seen: [], isDown: false };
  const adapter = {
    name: "jev",
    samples: true,
    async judge(request) {
      if (judge.isDown) return { declined: "it is down" };
      const { evidenceOf } = await import("@rsa/adapters");
      const evidence = evidenceOf(request);
      judge.seen.push(evidence);
      return { answers: { verdict: { verdict: !evidence.diff?.includes("fault"), confidence: 1 } } };
    },
  };
  const start = () => w.interpreter({ adapters: [adapter] }).start("demo");
  return { w, git, judge, start };
}

test("the judge reads what changed, committed or not, and the ledger keeps only a digest", async () => {
  const projection = "deliverable_projections: [{ template: note.hbs, output: note.md }]";
  const { w, git, judge, start } = await judged("diff: true", { ".gitattributes": "*.txt -diff\n" }, projection);
  git("switch", "-qc", "work");
  w.write("a.txt", "one\ncommitted before the run\n");
  git("commit", "-qam", "work");
  const run = await start();
  await run.emit({ type: "AGAIN" });
  rmSync(join(w.dir, "gone.txt"));
  w.write("né w.env", "DB_PASSWORD=hunter2\n");
  w.write("sub/yarn.lock", "locked\n");
  w.write("logo.png", Buffer.from("\0pixels"));
  expect((await run.emit(GO)).view.state).toBe("DONE");

  const [{ diff }] = judge.seen;
  for (const shown of ["+committed before the run", "-old", "+DB_PASSWORD=[REDACTED]", "sub/yarn.lock", "logo.png"])
    expect(diff).toContain(shown);
  expect(diff).not.toMatch(/hunter2|locked\n|pixels|untouched|note\.md/);
  expect((await payloadsOf(run, "GUARD_EVALUATED")).at(-1).judgment.diff).toMatch(/^[0-9a-f]{64}$/);
  expect(JSON.stringify(await run.events())).not.toContain("committed before");
  expect((await run.replay()).matches).toBe(true);
});

test("a NUL in a comment does not hide code from the judge", async () => {
  const { w, judge, start } = await judged();
  const run = await start();
  w.write("a.txt", "one\na fault // \0\n");
  w.write("b.txt", "plain\n");
  expect((await run.emit(GO)).transitioned).toBe(false);
  expect(judge.seen[0].diff).toMatch(/\+a fault \/\/ \\0\n.*\+plain/s);
});

test("since and paths narrow it", async () => {
  const { w, judge, start } = await judged('diff: { since: "#start", paths: ["*.txt"] }');
  w.write("a.txt", "a fault from before\n");
  const run = await start();
  w.write("b.txt", "new\n");
  w.write("c.md", "a fault elsewhere\n");
  expect((await run.emit(GO)).transitioned).toBe(true);
  expect(judge.seen[0].diff).toContain("+new");
});

test("a large diff is judged in parts that lose no line, and past the limit not even the script decides", async () => {
  const { w, judge, start } = await judged("diff: true, script: payload.ok");
  const run = await start();
  const lines = Array.from({ length: 6000 }, (_, index) => `line "${index}" é`);
  w.write("long.txt", `${lines.join("\n")}\n${"x".repeat(50_000)}\nfault\n`);
  expect((await run.emit(GO)).refusal_reason).toMatch(/On part \d of \d of the diff \(long.txt\)/);
  expect(judge.seen.flatMap(({ diff }) => diff.match(/line "\d+" é/g) ?? [])).toEqual(lines);
  for (const evidence of judge.seen) expect(Buffer.byteLength(JSON.stringify(evidence))).toBeLessThanOrEqual(32768);

  w.write("long.txt", "a line of text\n".repeat(50_000));
  expect((await run.emit({ ...GO, payload: { ok: true } })).refusal_reason).toContain("more than 16 parts");
  w.write("long.txt", lines.join("\n"));
  expect((await run.emit(GO)).transitioned).toBe(true);
  expect((await run.replay()).matches).toBe(true);
});

test("a no stands through a recorded verdict and a reworded payload, until the diff changes", async () => {
  const { w, judge, start } = await judged("diff: true, include_payload: false, record_as: review, fallback_target: A");
  const run = await start();
  w.write("a.txt", "fault\n");
  await run.emit({ ...GO, payload: { summary: "one" } });
  expect((await run.emit({ ...GO, payload: { summary: "two" } })).fallback_reason).toContain("That answer stands");
  expect(judge.seen).toHaveLength(1);
  w.write("a.txt", "mended\n");
  expect((await run.emit(GO)).view.state).toBe("DONE");
  expect((await run.replay()).matches).toBe(true);
});

test("a person's yes is to the diff that they were asked about", async () => {
  const { w, judge, start } = await judged();
  const run = await start();
  judge.isDown = true;
  await run.emit(GO);
  w.write("a.txt", "an edit meanwhile\n");
  expect((await run.decide({ approved: true })).transitioned).toBe(false);
  expect((await run.decide({ approved: true })).view.state).toBe("DONE");
});

test("an optional judgment passes with no judge, but not once the run has had one", async () => {
  const { w } = await judged("diff: true, optional: true");
  await w.rsa("invoke");
  expect((await w.rsa("emit", "GO")).code).toBe(0);

  await w.rsa("invoke");
  Object.assign(w.env, (await startModel(says(false))).env);
  expect((await w.rsa("emit", "GO")).code).toBe(1);
  for (const name of Object.keys(w.env)) if (name.startsWith("RSA_JUDGE")) delete w.env[name];
  w.write("a.txt", "another try\n");
  expect(await w.rsa("emit", "GO")).toMatchObject({ code: 1, stdout: expect.stringContaining("there is no key") });
});

test.each([
  ["the base", true],
  ["the run's start", false],
])("removing the judge that %s had does not switch the review off", async (_, isCommitted) => {
  const settings = { "rsa.config.json": '{"judge": "model"}' };
  const { w } = await judged("diff: true, optional: true", isCommitted ? settings : {});
  w.write("rsa.config.json", isCommitted ? "{}" : settings["rsa.config.json"]);
  await w.rsa("invoke");
  w.write("rsa.config.json", "{}");
  expect(await w.rsa("emit", "GO")).toMatchObject({ code: 1, stdout: expect.stringContaining("no model is named") });
});

test.each([
  ["{}", 0],
  ['{"judge": "jev"}', 1],
])("with the settings %s and no key, the reply says that the script decided", async (settings, failures) => {
  const { w } = await judged("script: payload.ok", { "rsa.config.json": settings });
  await w.rsa("invoke");
  const { stdout } = await w.rsa("emit", "GO", "--payload", '{"ok": true}');
  expect(stdout).toMatch(/the skill's script decided.*TYPESAFE_API_KEY/);
  expect((await w.rsa("stats", "--json")).json().states.A.adapter_fallbacks).toBe(failures);
});
