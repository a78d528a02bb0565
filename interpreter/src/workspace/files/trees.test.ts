import fs from "node:fs";
import { expect, test } from "vitest";
import { at, commit, git, lines, remove, root, useRepository, write } from "../../../../test/support/repository.ts";
import { withTrees } from "./trees.ts";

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
