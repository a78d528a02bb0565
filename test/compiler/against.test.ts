import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A: { transitions: { GO: { target: DONE, files: { unchanged: "test/**" }, guardFunction: gate.cjs } } }
  DONE:`;

function committed(states = STATES, files = {}) {
  const w = workspaceWith(states, "", { "gate.cjs": "require('node:fs').writeFileSync('ran', '');" });
  repository(w, files);
  const compile = RSA.replace(/rsa\.js$/, "rsa-compile.js");
  return {
    w,
    against: (ref) => w.launch(process.execPath, [compile, "--check", "--against", ref, "--format", "github"]).ended,
  };
}

test("a skill that has moved is held against its earlier folder, and none of its code runs", async () => {
  const { w, against } = committed();
  renameSync(join(w.dir, "skills/demo"), join(w.dir, "skills/moved"));
  expect((await against("HEAD")).code).toBe(0);
  w.write("skills/moved/skill.yaml", w.read("skills/moved/skill.yaml").replace("test/**", "test/unit/**"));
  const { code, stdout } = await against("HEAD");
  expect([code, w.has("ran")]).toEqual([1, false]);
  expect(stdout).toMatch(
    /^::error file=skills\/moved\/skill.yaml,line=5,.*title=weakened::.*now lets more through.*test\/unit/,
  );
});

test("a weaker setting is an error in its own file, until a new reason says that it is meant", async () => {
  const settings = (fixed, weakened) => `\uFEFF${JSON.stringify({ weakened, paths: { fixed } }, null, 1)}`;
  const old = ["paths.fixed: an earlier edit"];
  const { w, against } = committed(STATES.replace('"test/**"', "{ use: fixed }"), {
    "rsa.config.json": settings(["test/**"], old),
  });
  w.write("rsa.config.json", settings(["test/unit/**"], old));
  expect((await against("HEAD")).stdout).toMatch(
    /^::error file=rsa.config.json,line=6,.*`paths.fixed` was .*lets more through/,
  );
  w.write("rsa.config.json", settings(["test/unit/**"], ["paths.fixed: the others have moved"]));
  expect((await against("HEAD")).code).toBe(0);
});

test("a revision that is not there is an error of the call", async () => {
  expect(await committed().against("origin/main")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("fetch-depth"),
  });
});

test("`rsa inspect` opens with what success rests on", async () => {
  const { stdout } = await committed().w.rsa("inspect");
  expect(stdout).toContain(
    "Every way to DONE passes these gates.\n  Fact, on GO in A: no file in test/** was changed since A",
  );
});
