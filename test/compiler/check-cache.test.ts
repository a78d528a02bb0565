import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

const ROOT = join(import.meta.dirname, "../..");
const CHILD = "name: child\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: }";

/** A caller and its child, and a copy of the package whose cache is the test's own. */
function project() {
  const w = workspaceWith(
    "\n  A: { call: { skill: ../child, on_success: OK, on_failure: NO }, transitions: { OK: DONE, NO: DONE } }\n  DONE:",
  );
  w.write("skills/child/skill.yaml", CHILD);
  for (const part of ["bin", "commands"])
    fs.cpSync(join(ROOT, "dist", part), join(w.dir, "package/dist", part), { recursive: true });
  fs.mkdirSync(join(w.dir, "package/node_modules"));
  fs.symlinkSync(join(ROOT, "node_modules/fast-check"), join(w.dir, "package/node_modules/fast-check"));
  const cache = join(w.dir, "package/node_modules/.cache/rsa-statecharts/checks");
  const entry = () => join(cache, fs.readdirSync(cache)[0]);
  /** Its output, and whether it was worked out anew, which replaces the entry. */
  function check() {
    const before = fs.existsSync(cache) && fs.statSync(entry()).ino;
    const args = ["package/dist/bin/rsa-compile.js", "--check", "--format", "json", "skills/demo"];
    const [{ diagnostics, notes }] = JSON.parse(
      spawnSync(process.execPath, args, { cwd: w.dir, encoding: "utf8" }).stdout,
    ).skills;
    return { codes: [...diagnostics, ...notes].map(({ code }) => code), anew: fs.statSync(entry()).ino !== before };
  }
  return { ...w, check, entry };
}

test("a check is recalled until the skill, one of its files, its child or the compiler changes", () => {
  const w = project();
  const KEPT = { codes: ["rests-on-claims"], anew: false };
  expect([w.check().anew, w.check().anew, w.check()]).toEqual([true, true, KEPT]);
  expect(fs.statSync(w.entry()).mode & 0o777).toBe(0o600);

  const child = join(w.dir, "skills/child/skill.yaml");
  const { atime, mtime } = fs.statSync(child);
  w.write("skills/child/skill.yaml", CHILD.replaceAll("DONE", "GONE"));
  fs.utimesSync(child, atime, mtime);
  expect(w.check().codes).toContain("dead-transition");
  w.write("skills/child/skill.yaml", CHILD);
  w.write("skills/demo/skill.machine.ts", "");
  expect(w.check().codes).toEqual(["stale-output", "rests-on-claims"]);
  fs.rmSync(join(w.dir, "skills/demo/skill.machine.ts"));
  expect([w.check().anew, w.check()]).toEqual([true, KEPT]);

  fs.appendFileSync(join(w.dir, "package/dist/commands/rsa-compile.cjs"), "\n");
  expect(w.check()).toEqual({ codes: ["rests-on-claims"], anew: true });
  fs.writeFileSync(w.entry(), fs.readFileSync(w.entry(), "utf8").replace('"diagnostics":[]', '"diagnostics":[{}]'));
  expect(w.check()).toEqual({ codes: ["rests-on-claims"], anew: true });
});
