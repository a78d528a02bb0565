// A whole workspace that commit 5da4042 left in mid-run: see make.mjs beside the fixture.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "../support/workspace.ts";

const snapshot = readFileSync(new URL("../fixtures/released-workspace/workspace.json", import.meta.url), "utf8");

function releasedWorkspace() {
  const w = workspaceWith("");
  for (const [path, content] of Object.entries(JSON.parse(snapshot.replaceAll("<workspace>", w.dir)))) {
    if (content === null) mkdirSync(join(w.dir, path), { recursive: true });
    else if (content.sql) new Database(join(w.dir, path)).exec(content.sql).close();
    else w.write(path, content.base64 ? Buffer.from(content.base64, "base64") : content);
  }
  w.write("out/ready", "");
  return w;
}

test("its export still verifies", async () => {
  const w = releasedWorkspace();
  expect(JSON.parse(w.read("out/run.json"))).toMatchObject({ version: 1 });
  const verify = () => w.launch(process.execPath, [RSA, "verify", "out/run.json", "--skill", "skills/demo"]).ended;
  expect(await verify()).toMatchObject({ code: 0 });
  w.write("src/a.txt", "three\n");
  expect(await verify()).toMatchObject({ code: 1 });
});

test("its baselines, which have digests of raw bytes, decide gates as git would commit the files", async () => {
  const w = releasedWorkspace();
  execFileSync("git", ["config", "core.autocrlf", "true"], { cwd: w.dir });
  const run = await w.interpreter().open("demo", { job: "editing" });
  const refusal = async () => (await run.emit({ type: "EDITED" })).refusal_reason;
  w.write("src/a.txt", "two\r\n");
  w.write("test/b.txt", "");
  expect(await refusal()).toMatch(/^No file in src.*: "test\/b.txt" \(added\)\.$/);
  rmSync(join(w.dir, "test"), { recursive: true });
  w.write("src/a.txt", "three\r\n");
  expect(await refusal()).toMatch(/^These files .*: "test\/a.txt" \(removed\)\.$/);
  w.write("test/a.txt", "one\r\n");
  expect(await refusal()).toBeUndefined();
});

test("its runs go on to their ends, by their sessions and baselines, and replay", async () => {
  const w = releasedWorkspace();
  const mirrored = w.read(".rsa/demo/editing.jsonl");
  const interpreter = w.interpreter();
  expect(await interpreter.tick()).toMatchObject([{ run_id: "building", state: "DONE", notices: [] }]);

  w.env.CLAUDE_CODE_SESSION_ID = "one";
  const edited = async () => (await w.rsa("emit", "EDITED", "--json")).json();
  // `src/a.txt` differs from the commit, but not from the run's baseline.
  expect(await edited()).toMatchObject({ transitioned: false });
  w.write("src/a.txt", "three\n");
  w.write("test/a.txt", "two\n");
  expect(await edited()).toMatchObject({ transitioned: false });
  w.write("test/a.txt", "one\n");
  expect(await edited()).toMatchObject({ transitioned: true, view: { run_id: "editing", state: "DONE" } });

  for (const job of ["exported", "building", "editing"]) {
    const run = await interpreter.open("demo", { job });
    expect((await run.replay()).matches).toBe(true);
    expect(w.read(`reports/jobs/${job}/${job}.md`)).toBe(`${job} is in DONE\n`);
    expect(w.read(`.rsa/demo/${job}.jsonl`).trimEnd().split("\n").map(JSON.parse)).toEqual(await run.events());
  }
  expect(w.read(".rsa/demo/editing.jsonl").startsWith(mirrored)).toBe(true);
  expect(readdirSync(join(w.dir, ".rsa/demo")).filter((name) => name.endsWith(".old"))).toEqual([]);
  expect(readdirSync(join(w.dir, ".rsa/ledger.db-leases"))).toEqual([]);
});
