import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { at, commit, git, lines, remove, root, useRepository, write } from "../../../../test/support/repository.ts";
import { takeBaseBaseline, takeBaseline } from "./baseline.ts";
import { collect } from "./collect.ts";
import { forgetBaselines } from "./forget.ts";
import { LARGEST_COPY } from "./objects.ts";
import { scopeOf } from "./patterns.ts";
import { withTrees } from "./trees.ts";
import { withFiles } from "./working-files.ts";

useRepository();

const inTrees = (use, folder = root()) => withTrees({ workspace: folder, tree: folder }, use);
const head = () => git("rev-parse", "HEAD").trim();
const text = (path) => fs.readFileSync(at(path), "utf8");

test("a snapshot is the tree that git would commit", async () => {
  write({ ".gitattributes": "*.txt text\n", "a.txt": "a\r\n", "run.sh": "", "build/out": "" });
  fs.chmodSync(at("run.sh"), 0o755);
  fs.symlinkSync("src", at("link"));
  remove("test/a.js");
  const snapshot = await inTrees((trees) => trees.snapshot());
  commit();
  expect(snapshot).toBe(git("rev-parse", "HEAD^{tree}").trim());
  await inTrees(async (trees) => {
    expect([await trees.snapshot(), await trees.ofCommit(head())]).toEqual([snapshot, snapshot]);
    write({ "a.txt": "b\r\n" });
    expect(await trees.read(await trees.snapshot(), "a.txt")).toBe("b\n");
    expect(await trees.paths(await trees.ofCommit(undefined))).toEqual([]);
  });
});

test.each([".", "src"])("in %s, a clean snapshot equals HEAD, with submodules and without receipts", async (folder) => {
  git("clone", "-q", ".", "../library");
  git("submodule", "add", "-q", at("../library"), "src/sub");
  write({ [`${folder}/.changes/one.json`]: "{}" });
  commit();
  write({ [`${folder}/.changes/two.json`]: "{}" });
  await inTrees(async (trees) => {
    const tree = await trees.snapshot();
    expect(await trees.ofCommit(head())).toBe(tree);
    const paths = await trees.paths(tree);
    expect(paths).toContain(folder === "." ? "src/sub/test/a.js" : "sub/test/a.js");
    expect(paths.join()).not.toContain(".changes");
  }, at(folder));
});

test("trees are compared, edited and shown as a patch, whatever the user's diff settings", async () => {
  write({ "test/long.js": "1\n2\n3\n4\n5\n6\n", ".gitattributes": "*.js -diff\n" });
  commit();
  git("config", "--global", "diff.noprefix", "true");
  remove("test/long.js");
  write({ "spec/lóng.js": "1\n2\n3\n4\n5\n6\n7\n", "src/a.js": "twö\n" });
  await inTrees(async (trees) => {
    const [base, now] = [await trees.ofCommit(head()), await trees.snapshot()];
    expect(lines(await trees.diff(base, now))).toEqual([
      "added spec/lóng.js",
      "modified src/a.js",
      "removed test/long.js",
    ]);
    expect([...(await trees.renames(base, now))]).toEqual([["test/long.js", "spec/lóng.js"]]);
    expect(await trees.patch(base, now, ["src/a.js"])).toMatch(
      /^diff --git .*\nindex .*\n--- a\/src\/a.js\n\+\+\+ b\/src\/a.js\n@@ -1 \+1 @@\n-one\n\+twö\n$/,
    );
    const edits = {
      "test/long.js": { from: base },
      "spec/lóng.js": { from: base },
      "test/a.js": undefined,
      b: { text: "é" },
    };
    const edited = await trees.edit(now, new Map(Object.entries(edits)));
    expect(lines(await trees.diff(base, edited))).toEqual(["added b", "modified src/a.js", "removed test/a.js"]);
    expect([await trees.read(edited, "b"), await trees.read(edited, "test/a.js")]).toEqual(["é", undefined]);
  });
});

test.each([".", "src"])("a checkout of %s has the user's line ends, links and modes", async (folder) => {
  write({ ".gitattributes": "*.txt eol=crlf\n", "src/same.txt": "a\r\n", "src/deep/old.txt": "a\r\n", "src/run": "1" });
  fs.chmodSync(at("src/run"), 0o755);
  fs.symlinkSync("a.js", at("src/link"));
  commit();
  write({ "src/deep/old.txt": "b\r\n", "src/new": "" });
  remove("src/run");
  const lacking = await inTrees(
    async (trees) => trees.checkout(await trees.ofCommit(head()), at("../out")),
    at(folder),
  );
  const out = folder === "." ? "../out/src" : "../out";
  expect([lacking, fs.readdirSync(at(out))]).toEqual([[], ["a.js", "deep", "link", "run", "same.txt"]]);
  expect([text(`${out}/same.txt`), text(`${out}/deep/old.txt`)]).toEqual(["a\r\n", "a\r\n"]);
  expect([fs.readlinkSync(at(`${out}/link`)), fs.statSync(at(`${out}/run`)).mode & 0o100]).toEqual(["a.js", 0o100]);
});

test("the ignored files leave out .rsa and other worktrees", async () => {
  write({ "build/out": "", "src/a.log": "", ".agent/notes": "", ".git/info/exclude": "*.log\n.agent/\n" });
  git("worktree", "add", "-q", ".agent/worktrees/one");
  expect(await inTrees((trees) => trees.ignored())).toEqual([".agent/notes", "build/", "src/a.log"]);
});

const takeStart = (folder = root()) =>
  withFiles({ workspace: folder, tree: folder }, async (files) => {
    const baseline = await takeBaseline(files, scopeOf([], []));
    await takeBaseBaseline(files, baseline, head());
    return baseline.id;
  });
const storedBytes = () =>
  fs.readdirSync(at(".rsa/files/objects"), { recursive: true }).reduce((sum, name) => {
    const stats = fs.statSync(at(`.rsa/files/objects/${name}`));
    return sum + (stats.isFile() ? stats.size : 0);
  }, 0);

test("a baseline and the starting commit keep their contents when the history is gone and the project has moved", async () => {
  write({ "test/a.js": "staged\n", "src/loose": "untracked\n" });
  git("add", "test");
  const [id, startedAt] = [await takeStart(), head()];
  for (const path of [".git", "src", "test"]) remove(path);
  git("init", "-q");
  await collect(at(".rsa/files"));
  fs.renameSync(root(), at("../moved"));
  await inTrees(async (trees) => {
    const [start, base] = [await trees.ofBaseline(id), await trees.ofCommit(startedAt)];
    const texts = ["test/a.js", "src/loose", "src/a.js"].map((path) => trees.read(start, path));
    expect(await Promise.all([...texts, trees.read(base, "test/a.js")])).toEqual([
      "staged\n",
      "untracked\n",
      "one\n",
      "one\n",
    ]);
  }, at("../moved"));
});

test("a huge file is compared and checked out, but never copied into the store", async () => {
  fs.writeFileSync(at("data.db"), randomBytes(LARGEST_COPY + 1));
  await inTrees(async (trees) => {
    const first = await trees.snapshot();
    expect([await trees.checkout(first, at("../one")), fs.existsSync(at("../one/data.db"))]).toEqual([[], true]);
    fs.appendFileSync(at("data.db"), "more");
    const second = await trees.snapshot();
    expect(await trees.patch(first, second, ["data.db"])).toBe("Files a/data.db and b/data.db differ\n");
    expect(await trees.checkout(first, at("../two"))).toEqual(["data.db"]);
  });
  expect(storedBytes()).toBeLessThan(20_000);
});

test("an old snapshot goes after a month, and a baseline when it is forgotten", async () => {
  const snapshotOf = (bytes) => {
    fs.writeFileSync(at("noise"), bytes);
    return inTrees((trees) => trees.snapshot());
  };
  await snapshotOf(randomBytes(100_000));
  await snapshotOf(randomBytes(100_000));
  const id = await takeStart();
  expect(storedBytes()).toBeGreaterThan(200_000);
  const marks = fs.readdirSync(at(".rsa/files/kept")).map((tree) => `kept/${tree}`);
  for (const name of ["collected", ...marks]) fs.utimesSync(at(`.rsa/files/${name}`), 1, 1);
  await inTrees(async (trees) => expect(await trees.read(await trees.ofBaseline(id), "src/a.js")).toBe("one\n"));
  expect(Math.floor(storedBytes() / 100_000)).toBe(1);
  await forgetBaselines(root(), new Map([[id, Date.now()]]));
  expect(storedBytes()).toBeLessThan(20_000);
  const again = await inTrees((trees) => trees.snapshot());
  expect(await inTrees((trees) => trees.read(again, "noise"))).toBe(text("noise"));
});

const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;

test.runIf(hasLfs || process.env.RSA_REQUIRE_SERVICES)(
  "Git LFS makes no difference, and its store is only read",
  async () => {
    git("lfs", "install", "--local");
    git("lfs", "track", "*.bin");
    write({ "a.bin": "first", "b.bin": "same", "c.bin": "never fetched" });
    commit();
    const stored = () => fs.readdirSync(at(".git/lfs/objects"), { recursive: true });
    const pointer = git("show", "HEAD:c.bin");
    write({ "c.bin": pointer });
    remove(`.git/lfs/objects/${/sha256:(..)/.exec(pointer)?.[1]}`);
    const before = stored();
    await inTrees(async (trees) => {
      const base = await trees.ofCommit(head());
      expect(await trees.snapshot()).toBe(base);
      write({ "a.bin": "second", "c.bin": "other" });
      expect(lines(await trees.diff(base, await trees.snapshot()))).toEqual(["modified a.bin", "modified c.bin"]);
      expect(await trees.checkout(base, at("../out"))).toEqual(["c.bin"]);
    });
    expect([text("../out/a.bin"), text("../out/b.bin"), stored()]).toEqual(["first", "same", before]);
  },
);
