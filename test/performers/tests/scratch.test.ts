import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { execute, project } from "./project.ts";

const read = (...path: string[]) => fs.readFileSync(join(...path), "utf8");

test("no write in the copy reaches the user's files, or the next copy", async () => {
  const p = project({ "src/a.js": "tracked" });
  const ignored = {
    "dist/a.js": "built",
    ".env": "KEY=1",
    "node_modules/dep/index.js": "dep",
    "packages/a/node_modules/x.js": "x",
  };
  p.write({ ...ignored, "node_modules/.cache/old": "cache" });
  p.link("latest", join(p.root, "dist/a.js"));
  const paths = ["dist/", ".env", "latest", "node_modules/", "packages/a/node_modules/"];
  for (let turn = 0; turn < 2; turn++)
    await p.inCopy(paths, {}, async ({ dir }) => {
      expect(fs.readdirSync(join(dir, "node_modules"))).toEqual(["dep"]);
      for (const [file, text] of Object.entries(ignored)) {
        expect(read(dir, file)).toBe(text);
        fs.writeFileSync(join(dir, file), "new");
      }
      p.write({ latest: "new", "node_modules/added.js": "" }, dir);
    });
  for (const [file, text] of Object.entries(ignored)) expect(p.read(file)).toBe(text);
});

test("dependencies are copied once, and again where the user changed them", async () => {
  const p = project({ "a.js": "" });
  p.write({ "node_modules/same.js": "1", "node_modules/changed.js": "1" });
  fs.utimesSync(join(p.root, "node_modules/changed.js"), 1, 1);
  const look = () =>
    p.inCopy(["node_modules/"], {}, async ({ dir }) => {
      return {
        written: fs.statSync(join(dir, "node_modules/same.js")).ctimeMs,
        changed: read(dir, "node_modules/changed.js"),
      };
    });
  await look();
  const { written } = await look();
  // Some installers give every file the same time.
  p.write({ "node_modules/changed.js": "2" });
  fs.utimesSync(join(p.root, "node_modules/changed.js"), 1, 1);
  expect(await look()).toEqual({ written, changed: "2" });
});

test("workspace links and launchers lead into the copy, also from inside a dependency", async () => {
  const p = project({ "packages/a/index.js": "console.log('tree')" });
  p.write({
    "node_modules/plugin/index.js": "require('absolute')",
    "node_modules/.bin/start": `node "${p.root}/packages/a"`,
  });
  p.link("node_modules/relative", "../packages/a");
  p.link("node_modules/absolute", join(p.root, "packages/a"));
  for (const word of ["first", "second"])
    await p.inCopy(["node_modules/"], { "packages/a/index.js": `console.log('${word}')` }, async ({ dir, env }) => {
      const line = "node -r relative -e 0; node -r plugin -e 0; sh node_modules/.bin/start";
      expect((await execute(["sh", "-c", line], { cwd: dir, env })).output).toBe(`${word}\n`.repeat(3));
    });
});

test("the copy has a repository of its own, and leaves out an ignored one", async () => {
  const p = project({ "a.js": "" });
  p.git("init", "-q");
  p.git("add", "-A");
  p.git("commit", "-qm", "first");
  p.write({ "worktrees/other/.git": "gitdir: elsewhere" });
  await p.inCopy(["worktrees/"], {}, async ({ dir, env, leftOut }) => {
    const { output } = await execute(["sh", "-c", "git log --format=%s; git ls-files; git tag made"], {
      cwd: dir,
      env,
    });
    expect([output, leftOut]).toEqual(["first\na.js\n", ["worktrees"]]);
  });
  expect(p.git("tag")).toBe("");
});

test("the copy is private and goes after an error, and one that a dead process left goes too", async () => {
  const p = project({ "a.js": "" });
  const home = await p.inCopy([], {}, async ({ dir }) => dirname(dirname(dir)));
  const [living, dead] = [home, home.replace(`-${process.pid}-`, `-${spawnSync("true").pid}-`)];
  for (const folder of [living, dead]) p.write({ "tree/a.js": "" }, folder);
  await expect(p.inCopy([], {}, () => Promise.reject(new Error("stopped")))).rejects.toThrow("stopped");
  expect(fs.readdirSync(dirname(home)).map((name) => join(dirname(home), name))).toEqual([living]);
  expect(fs.statSync(dirname(home)).mode & 0o777).toBe(0o700);
});
