import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import {
  at,
  commit,
  git,
  lines,
  nextSecond,
  remove,
  root,
  useRepository,
  write,
} from "../../../../test/support/repository.ts";
import * as baselines from "./baseline.ts";
import { readBaseline } from "./baseline-file.ts";
import { editsMatterTo, scopeOf } from "./patterns.ts";
import { checkWorkTree } from "./repository.ts";
import { uncommitted as uncommittedIn } from "./uncommitted.ts";
import { withFiles } from "./working-files.ts";

useRepository();

const scanning =
  (use) =>
  (folder, ...args) =>
    withFiles({ workspace: folder, tree: folder }, async (files) => use(files, ...args));
const takeBaseline = scanning(async (files, scope) => (await baselines.takeBaseline(files, scope)).id);
const differences = scanning((files, ids, ...rest) =>
  baselines.differences(
    files,
    ids.map((id) => readBaseline(files.site.store, id)),
    ...rest,
  ),
);
const unmatchedPatterns = scanning(baselines.unmatchedPatterns);
const uncommitted = scanning(async (files, scope) => uncommittedIn(files, await files.snapshot(), scope));

const ALL = scopeOf([], []);

/** Takes a baseline, and gives a function for what differs from it. */
async function watch(scope = ALL, workspace = root()) {
  const baseline = await takeBaseline(workspace, scope);
  return async (rule?) => lines((await differences(workspace, [baseline], scope, rule && editsMatterTo([rule])))[0]);
}

describe("a difference", () => {
  test("is an addition, a removal, other bytes, another link target or another executable bit", async () => {
    write({ "run.sh": "", plain: "src" });
    fs.symlinkSync("src", at("link"));
    const since = await watch();
    write({ "src/a.js": "two\n", "src/.new": "", "build/out": "" });
    for (const path of ["test/a.js", "link", "plain"]) remove(path);
    fs.symlinkSync("test", at("link"));
    fs.symlinkSync("src", at("plain"));
    fs.chmodSync(at("run.sh"), 0o755);
    const edits = ["link", "plain", "run.sh"].map((path) => `modified ${path}`);
    expect(await since()).toEqual([...edits, "added src/.new", "modified src/a.js", "removed test/a.js"]);
  });

  test("is not a commit, a change to the index, a touch or an edit that was undone", async () => {
    write({ "notes.txt": "before" });
    const since = await watch();
    write({ "src/a.js": "two\n" });
    commit();
    write({ "src/a.js": "one\n" });
    git("rm", "-q", "--cached", "test/a.js");
    fs.utimesSync(at("notes.txt"), new Date(), new Date());
    expect(await since()).toEqual([]);
  });

  test("is seen within the second of the baseline, with the same size and time", async () => {
    await nextSecond();
    write({ "test/a.js": "one\n" });
    const since = await watch();
    write({ "test/a.js": "two\n" });
    expect(await since()).toEqual(["modified test/a.js"]);
  });

  test("is seen whatever the index and the settings tell git to overlook", async () => {
    write({ "test/b.js": "one\n", "test/c.js": "one\n", "../monitor": "#!/bin/sh\nprintf 'token\\0'\n" });
    fs.chmodSync(at("../monitor"), 0o755);
    commit();
    const settings = { trustctime: "false", checkStat: "minimal", fsmonitor: at("../monitor"), untrackedCache: "true" };
    for (const [key, value] of Object.entries(settings)) git("config", "--global", `core.${key}`, value);
    git("update-index", "--assume-unchanged", "test/b.js");
    git("update-index", "--skip-worktree", "test/c.js");
    git("config", "--global", "core.ignoreStat", "true");
    await nextSecond();
    git("status");
    const since = await watch();
    write({ "test/a.js": "two\n", "test/b.js": "two\n", "test/c.js": "two\n", "test/d.js": "" });
    const expected = ["modified test/a.js", "modified test/b.js", "modified test/c.js", "added test/d.js"];
    expect(await since()).toEqual(expected);
    expect(lines(await uncommitted(root(), ALL))).toEqual(expected);
  });

  test("is in what git would commit, not in line ends, a mode that git overlooks or what a filter hides", async () => {
    git("config", "--global", "filter.upper.clean", "tr a-z A-Z");
    write({ ".gitattributes": "*.up filter=upper\n", "a.up": "a", "crlf.txt": "a\r\n" });
    commit();
    git("config", "core.autocrlf", "true");
    git("config", "core.fileMode", "false");
    const since = await watch();
    fs.chmodSync(at("test/a.js"), 0o755);
    // Git leaves the line ends of a file that was committed with CRLF.
    write({ "src/a.js": "one\r\n", "a.up": "A", "crlf.txt": "a\r\n" });
    expect([await since(), await uncommitted(root(), ALL)]).toEqual([[], []]);
    write({ "src/a.js": "two\r\n", "a.up": "b", "crlf.txt": "a\n" });
    expect(await since()).toEqual(["modified a.up", "modified crlf.txt", "modified src/a.js"]);
    await nextSecond();
    const later = await watch();
    git("update-index", "--chmod=+x", "test/a.js");
    expect(await later()).toEqual(["modified test/a.js"]);
  });

  test.each(["--sparse-index", "--no-cone"])(
    "is not a file that a sparse checkout takes away, with %s",
    async (kind) => {
      const since = await watch();
      git("sparse-checkout", "set", kind, "src", ...(kind === "--no-cone" ? [".gitignore"] : []));
      expect([fs.existsSync(at("test/a.js")), await since()]).toEqual([false, []]);
      remove(".rsa/files/caches");
      const whileSparse = await watch();
      expect(await uncommitted(root(), ALL)).toEqual([]);
      git("sparse-checkout", "disable");
      expect(await whileSparse()).toEqual([]);
    },
  );

  test.each([false, true])(
    "is a file that was marked skip-worktree and removed, also if sparse: %s",
    async (isSparse) => {
      if (isSparse) git("sparse-checkout", "set", "test");
      const since = await watch();
      git("update-index", "--skip-worktree", "test/a.js");
      remove("test/a.js");
      expect(await since()).toEqual(["removed test/a.js"]);
    },
  );

  test("is seen during a conflict", async () => {
    git("switch", "-qc", "other");
    write({ "src/a.js": "theirs\n" });
    commit();
    git("switch", "-q", "main");
    write({ "src/a.js": "ours\n" });
    commit();
    const since = await watch();
    expect(() => git("merge", "other")).toThrow();
    remove(".rsa/files/caches");
    expect([await since(), await (await watch())()]).toEqual([["modified src/a.js"], []]);
  });

  test("is not a file under a name that git refuses, until it changes", async () => {
    write({ "src/.GIT/x": "one" });
    fs.symlinkSync("a.js", at("src/.gitmodules"));
    await nextSecond();
    const since = await watch();
    expect(await since()).toEqual([]);
    write({ "src/.GIT/x": "two", "src/.Git/y": "" });
    expect(await since()).toEqual(["modified src/.GIT/x", "added src/.Git/y"]);
  });

  test("is found without reading a file that no rule asks about, or a new one, or a large one twice", async () => {
    git("config", "filter.spy.clean", `echo %f >> ${at("../read")}; cat`);
    write({ ".gitattributes": "* filter=spy\n", "../read": "", large: "one" });
    await nextSecond();
    const since = await watch();
    write({ "src/a.js": "two\n", "test/a.js": "two\n", "test/new.js": "", large: "x".repeat(5 << 20), "../read": "" });
    await nextSecond();
    expect(await since({ unchanged: ["test"] })).toEqual(["modified test/a.js", "added test/new.js"]);
    for (const _ of [1, 2, 3]) expect(await since({ only: ["src", "test"] })).toContain("modified large");
    expect(fs.readFileSync(at("../read"), "utf8")).toBe("test/a.js\nlarge\n");
  });

  test("is a folder swapped for a link to its copy", async () => {
    await nextSecond();
    const since = await watch();
    fs.renameSync(at("test"), at("../copy"));
    fs.symlinkSync("../copy", at("test"));
    expect(await since()).toEqual(["added test", "removed test/a.js"]);
    expect(await (await watch())()).toEqual([]);
  });

  test("is seen under any name", async () => {
    const names = ["\nline\n", '"q\\', "-rf", ":(glob)*", "__proto__", "a\tb ", "git~1", "é😀"];
    const notUtf8 = Buffer.concat([Buffer.from(at("z")), Buffer.of(0xff)]);
    const writeAll = (text) => {
      for (const file of [...names.map(at), notUtf8]) fs.writeFileSync(file, text);
    };
    writeAll("one");
    await nextSecond();
    const since = await watch();
    expect(await since()).toEqual([]);
    writeAll("two");
    expect(await since()).toEqual([...names, "z\uFFFD"].sort().map((name) => `modified ${name}`));
  });

  test("agrees with a plain record of the files, for several baselines at once", async () => {
    const step = fc.tuple(fc.constantFrom("a", "a/b", "a/c", "d"), fc.constantFrom("1", "2", null), fc.boolean());
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
      remove("p");
      const [files, taken] = [new Map(), []];
      for (const [name, text, isTaken] of steps) {
        const path = `p/${name}`;
        const overlaps = (other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`);
        for (const other of [...[...files.keys()].filter(overlaps), path]) {
          remove(other);
          files.delete(other);
        }
        if (text) write({ [path]: text });
        if (text) files.set(path, text);
        if (isTaken) taken.push({ before: new Map(files), baseline: await takeBaseline(root(), ALL) });
      }
      const expected = taken.map(({ before }) =>
        [...new Set([...before.keys(), ...files.keys()])]
          .filter((path) => before.get(path) !== files.get(path))
          .sort()
          .map((path) => `${before.has(path) ? (files.has(path) ? "modified" : "removed") : "added"} ${path}`),
      );
      const ids = taken.map(({ baseline }) => baseline);
      expect((await differences(root(), ids, ALL)).map(lines)).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });
});

describe("the files", () => {
  test("include those of the baseline that are ignored by now, until the next baseline", async () => {
    write({ "loose.js": "one", "idle.js": "one" });
    await nextSecond();
    const since = await watch();
    write({ ".gitignore": "loose.js\nidle.js\n", "loose.js": "two" });
    expect(await since()).toEqual(["modified .gitignore", "modified loose.js"]);
    const later = await watch();
    write({ "loose.js": "three" });
    expect([await since(), await later()]).toEqual([["modified .gitignore", "modified loose.js"], []]);
  });

  test("include a tracked file that is ignored, and a .gitignore that hides itself", async () => {
    write({ "build/kept": "one" });
    git("add", "-f", "build/kept");
    const since = await watch();
    write({ "build/kept": "two", "build/.gitignore": "", "test/.gitignore": "*\n", "test/hidden.js": "" });
    expect(await since()).toEqual(["modified build/kept", "added test/.gitignore"]);
  });

  test("leave out a cache that ignores itself, as it comes, changes and goes, and receipts", async () => {
    write({ ".ruff_cache/.gitignore": "*\n", "src/.mypy_cache/.gitignore": "*\n" });
    const since = await watch(scopeOf([{ unchanged: [".changes/a.json"] }], []));
    remove(".ruff_cache");
    write({
      "src/.mypy_cache/.gitignore": "# new\n*\n",
      "test/.cache/.gitignore": "*\n",
      "test/.cache/a": "",
      ".changes/a.json": "",
    });
    expect(await since()).toEqual([]);
  });

  test("tell a tool's folder that ignores itself from a new package that does", async () => {
    const since = await watch();
    write({ "htmlcov/.gitignore": "# Created by coverage.py\n*\n", "venv/.gitignore": "*", "venv/pyvenv.cfg": "" });
    write({ "dist/.gitignore": "*", "pkg/.gitignore": "*", "pkg/conftest.py": "" });
    expect(await since()).toEqual(["added pkg/.gitignore"]);
  });

  test("include those of a repository that a new rule hides", async () => {
    const since = await watch();
    git("init", "-q", "test/nested");
    write({ "test/nested/conftest.py": "", ".git/info/exclude": "nested\n" });
    expect(await since()).toEqual(["added test/nested/conftest.py"]);
  });

  test.each([".git/info/exclude", "../.config/git/ignore"])(
    "follow %s, but no rule added to it since",
    async (file) => {
      write({ [file]: "*.log\n" });
      const since = await watch();
      write({ [file]: "*.log\nconftest.py\n", "a.log": "", "test/conftest.py": "", "build/out": "" });
      expect(await since()).toEqual(["added test/conftest.py"]);
      expect(await (await watch())()).toEqual([]);
    },
  );

  test("include one that a newly chosen file of rules hides", async () => {
    const since = await watch();
    write({ "../rules": "conftest.py\n", "conftest.py": "" });
    git("config", "core.excludesFile", "~/rules");
    expect(await since()).toEqual(["added conftest.py"]);
  });

  test("include those that a pattern names, and leave out deliverables and .rsa", async () => {
    write({ "build/old": "one", "../shared/x": "one" });
    fs.symlinkSync("../shared", at("linked"));
    const named = ["build/old", "build/new", "build/never", "linked/x", "src/a.js", "src/a.js/below", "src"];
    const since = await watch(scopeOf([{ unchanged: named }], ["out/a.md"]));
    remove(".rsa/.gitignore");
    write({ "build/old": "two", "build/new": "", "../shared/x": "two", "src/a.js": "two", ".rsa/.gitignore": "" });
    write({ "out/a.md": "", "out/jobs/1/a.md": "", "out/a.js": "", ".rsa/log": "" });
    const expected = ["added build/new", "modified build/old", "modified linked/x", "added out/a.js"];
    expect(await since()).toEqual([...expected, "modified src/a.js"]);
  });

  test("include submodules and nested repositories, by their own rules, but no other worktree", async () => {
    git("clone", "-q", ".", "../library");
    git("submodule", "add", "-q", at("../library"), "sub");
    commit();
    git("init", "-q", "nested");
    write({ "nested/a": "one", "nested/.gitignore": "*.log\n" });
    await nextSecond();
    const since = await watch();
    git("worktree", "add", "-q", "other");
    git("init", "-q", "sub/deep");
    write({ "sub/test/a.js": "two\n", "sub/deep/a": "", "nested/a": "two", "nested/a.log": "", "nested/build/b": "" });
    const expected = ["modified nested/a", "added nested/build/b", "added sub/deep/a", "modified sub/test/a.js"];
    expect(await since()).toEqual(expected);
    commit("nested");
    commit("sub/deep");
    expect(await since()).toEqual(expected);
    expect(lines(await uncommitted(root(), ALL))).toEqual(["modified sub/test/a.js"]);
    const inWorktree = await watch(ALL, at("other"));
    write({ "other/src/a.js": "two\n" });
    expect(await inWorktree()).toEqual(["modified src/a.js"]);
  });

  test("are those under a workspace that is below the repository's root", async () => {
    write({ "src/gone.js": "" });
    commit();
    const since = await watch(ALL, at("src"));
    write({ "src/a.js": "two\n", "src/build/out": "", "test/a.js": "two\n", "src/b.js": "" });
    write({ ".git/info/exclude": "/src/b.js\n" });
    remove("src/gone.js");
    expect(await since()).toEqual(["modified a.js", "added b.js", "removed gone.js"]);
    expect(lines(await uncommitted(at("src"), ALL))).toEqual(["modified a.js", "removed gone.js"]);
    write({ ".gitignore": "src\n" });
    await expect(since()).rejects.toThrow(/git ignores/);
  });

  test.each(["sha1", "sha256"])("need no commit, in a %s repository", async (format) => {
    for (const path of [".git", "src", "test", ".gitignore"]) remove(path);
    git("init", "-q", `--object-format=${format}`);
    const since = await watch();
    write({ a: "" });
    expect([await since(), lines(await uncommitted(root(), ALL))]).toEqual([["added a"], ["added a"]]);
    commit();
    expect([await since(), await uncommitted(root(), ALL)]).toEqual([["added a"], []]);
  });

  test("do not depend on git's variables", async () => {
    const since = await watch();
    write({ "test/a.js": "two\n", new: "" });
    const names = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];
    for (const name of names) vi.stubEnv(name, at("../elsewhere"));
    expect(await since()).toEqual(["added new", "modified test/a.js"]);
  });

  test("tell which patterns match nothing", async () => {
    write({ "build/a": "", "build/b": "", "out.md": "" });
    const unmatched = [["spec/**"], ["test/**", "!**/*.js"], ["build/b*"], ["out.md"], ["tests"]];
    const patterns = [["spec/**", "test/**"], ["build/a"], ["test"], ...unmatched];
    const scope = scopeOf(
      patterns.map((unchanged) => ({ unchanged })),
      ["out.md"],
    );
    expect(await unmatchedPatterns(root(), patterns, scope)).toEqual(unmatched);
  });
});

describe("a baseline", () => {
  test("writes only the rule that ignores .rsa to the user's repository, and outlasts its history", async () => {
    const contents = () =>
      fs
        .readdirSync(at(".git"), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && entry.name !== "exclude")
        .map(({ parentPath, name }) => [
          name,
          fs.readFileSync(join(parentPath, name), "hex"),
          !name.startsWith("sharedindex") && fs.statSync(join(parentPath, name)).mtimeMs,
        ]);
    write({ "src/a.js": "staged" });
    git("add", "-A");
    git("update-index", "--split-index");
    const [status, before] = [git("status", "--porcelain"), contents()];
    const since = await watch();
    await Promise.all([since(), uncommitted(root(), ALL)]);
    expect([contents(), git("status", "--porcelain")]).toEqual([before, status]);
    write({ "test/a.js": "two\n" });
    git("commit", "-qa", "--amend", "-m", "again");
    git("reflog", "expire", "--expire=now", "--all");
    git("gc", "-q", "--prune=now");
    expect(await since()).toEqual(["modified test/a.js"]);
  });

  test("still answers after a gate has saved the cache", async () => {
    const many = (text) => write(Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`many/${n}`, text])));
    many("one");
    const first = await takeBaseline(root(), ALL);
    many("two");
    await nextSecond();
    const [found] = await differences(root(), [first], ALL);
    expect(found).toHaveLength(600);
    expect(await differences(root(), [first], ALL)).toEqual([found]);
  });

  test("is taken while files vanish", async () => {
    write(Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`tmp/${n}`, `${n}`])));
    write({
      "../bin/git": `#!/bin/sh\nrm -f "${at("tmp")}/$(ls "${at("tmp")}" | head -n 1)"\nPATH=\${PATH#*:} exec git "$@"\n`,
    });
    fs.chmodSync(at("../bin/git"), 0o755);
    await nextSecond();
    vi.stubEnv("PATH", `${at("../bin")}:${process.env.PATH}`);
    const since = await watch();
    write({ "test/a.js": "two\n" });
    expect((await since()).filter((line) => !line.startsWith("removed tmp/"))).toEqual(["modified test/a.js"]);
    expect(fs.readdirSync(at("tmp")).length).toBeLessThan(55);
  });

  test("can be taken by several callers at once", async () => {
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => takeBaseline(root(), ALL)));
    expect(others).toEqual([first, first]);
  });

  test("outlasts a damaged cache, and says so when it is lost", async () => {
    const since = await watch();
    const cache = fs.readdirSync(at(".rsa/files/caches"), { recursive: true }).at(-1);
    write({ [`.rsa/files/caches/${cache}`]: "damaged", "src/a.js": "two\n" });
    await expect(since()).rejects.toMatchObject({ code: "scan-failed" });
    expect(await since()).toEqual(["modified src/a.js"]);
    write({ [`.rsa/files/baselines/${fs.readdirSync(at(".rsa/files/baselines"))[0]}`]: "{}" });
    await expect(since()).rejects.toMatchObject({ code: "baseline-lost" });
    remove(".rsa");
    await expect(since()).rejects.toMatchObject({ code: "baseline-lost", message: expect.stringMatching(/new run/) });
  });

  test.each([
    ["the index is damaged", () => write({ ".git/index": "damaged" })],
    ["the repository is gone", () => remove(".git")],
    ["git is gone", () => vi.stubEnv("PATH", at(".."))],
  ])("gives no answer when %s", async (_, damage) => {
    const since = await watch();
    damage();
    await expect(since()).rejects.toMatchObject({ code: "scan-failed" });
  });
});

test("a workspace must be in a work tree, and not ignored", async () => {
  write({ "build/deep/a": "", "kept/a": "", ".git/info/exclude": "kept/*\n" });
  for (const folder of [".", "src", "kept"]) await checkWorkTree(at(folder));
  for (const folder of ["..", ".git", "build", "build/deep"]) {
    const error = { code: "not-configured", message: expect.stringMatching(/git init/) };
    await expect(checkWorkTree(at(folder))).rejects.toMatchObject(error);
  }
});
