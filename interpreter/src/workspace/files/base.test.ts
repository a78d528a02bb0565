import { describe, expect, test } from "vitest";
import { at, commit, git, remove, root, useRepository, write } from "../../../../test/support/repository.ts";
import { chooseBase, resolveBase } from "./base.ts";

useRepository();

const idOf = (ref) => git("rev-parse", ref).trim();

function work(name, folder = ".") {
  write({ [`${folder}/${name}`]: name });
  commit(folder, name);
  return git("-C", folder, "rev-parse", "HEAD").trim();
}

/** Gives the repository a remote and a colleague, and puts it on a branch. Returns the commit of `origin/main`. */
function withRemote() {
  git("clone", "-q", "--bare", ".", "../origin");
  git("clone", "-q", "../origin", "../colleague");
  git("remote", "add", "origin", at("../origin"));
  git("fetch", "-q");
  git("switch", "-qc", "feature");
  return idOf("HEAD");
}

function colleague(name) {
  git("-C", "../colleague", "pull", "-q", "--ff-only");
  const id = work(name, "../colleague");
  git("-C", "../colleague", "push", "-q");
  git("fetch", "-q");
  return id;
}

async function start(ref?, folder = root()) {
  const choice = JSON.parse(JSON.stringify(await chooseBase(folder, ref)));
  const resolved = () => resolveBase(folder, choice);
  return Object.assign(async () => (await resolved()).usual.commit, { resolved });
}

describe("the base", () => {
  test("is where the branch left the default one, so earlier work is a part of the change", async () => {
    const first = withRemote();
    work("early");
    colleague("theirs");
    const base = await start();
    expect(await base.resolved()).toEqual({ usual: { commit: first, name: `origin/main (${first.slice(0, 7)})` } });
    git("switch", "-q", "--detach");
    expect(await (await start())()).toBe(first);
  });

  test.each([["merge"], ["rebase"], ["merge", "--no-commit"]])("moves with git %s %s", async (...command) => {
    withRemote();
    work("early");
    const base = await start();
    work("mine");
    const theirs = colleague("theirs");
    git(...command, "origin/main");
    expect(await base()).toBe(theirs);
  });

  test("has moved while a rebase stands at a conflict", async () => {
    withRemote();
    write({ both: "mine" });
    commit();
    const base = await start();
    const theirs = colleague("both");
    expect(() => git("rebase", "origin/main")).toThrow();
    expect(await base()).toBe(theirs);
  });

  test.each(["before", "in"])("does not take in work that was done %s the run and pushed to it", async (when) => {
    withRemote();
    if (when === "before") work("mine");
    const base = await start();
    if (when === "in") work("mine");
    const theirs = colleague("theirs");
    git("pull", "-q", "--rebase", "origin", "main");
    git("push", "-q", "origin", "HEAD:main");
    expect(await base()).toBe(theirs);
  });

  test("stays at the start on a local default branch, whatever is committed or checked out", async () => {
    const first = idOf("HEAD");
    const base = await start();
    work("mine");
    git("switch", "-qc", "feature");
    expect(await base.resolved()).toEqual({
      usual: { commit: first, name: expect.stringMatching(/^HEAD at the run's start/) },
    });
  });

  test("follows a local default branch, but not onto what the run has put there", async () => {
    git("switch", "-qc", "feature");
    work("early");
    const base = await start();
    git("worktree", "add", "-q", "../other", "main");
    const theirs = work("theirs", "../other");
    git("worktree", "remove", "../other");
    git("merge", "-q", "main");
    expect(await base()).toBe(theirs);
    git("switch", "-q", "main");
    work("mine");
    expect(await base()).toBe(theirs);
    git("merge", "-q", "feature");
    expect(await base()).toBe(theirs);
    git("switch", "-q", "feature");
    git("branch", "-qD", "main");
    expect(await base()).toBe(idOf(`${theirs}^`));
  });

  test("is empty without a commit, and stays so", async () => {
    remove(".git");
    git("init", "-qb", "main");
    const base = await start();
    commit();
    expect(await base.resolved()).toEqual({ usual: { commit: undefined, name: "an empty tree" } });
  });

  test("is named by the default branch's settings, not by the branch's own", async () => {
    withRemote();
    const develop = work("develop");
    git("push", "-q", "origin", "HEAD:develop");
    write({ "rsa.config.json": '{"base": "feature"}' });
    commit();
    expect(await (await start())()).toBe(idOf("origin/main"));
    write({ "../colleague/rsa.config.json": '\uFEFF{"base": "develop"}\r\n' });
    colleague("settings");
    expect(await (await start())()).toBe(develop);
    git("branch", "-qrD", "origin/develop");
    await expect(start()).rejects.toMatchObject({
      code: "bad-settings",
      message: expect.stringMatching(/"develop".*Fetch/),
    });
  });

  test("is an error where a shallow clone cannot tell it", async () => {
    withRemote();
    work("mine");
    git("push", "-q", "origin", "feature");
    git("clone", "-q", "--depth=1", "--no-single-branch", "-b", "feature", `file://${at("../origin")}`, "../shallow");
    const base = await start(undefined, at("../shallow"));
    await expect(base()).rejects.toMatchObject({ code: "no-base", message: expect.stringMatching(/--unshallow/) });
    git("-C", "../shallow", "fetch", "-q", "--unshallow");
    expect(await base()).toBe(idOf("origin/main"));
  });
});

describe("a given base", () => {
  test.each(["feature", "HEAD", "stacked"])(
    "%s tells the commits that it hides, and does not follow new ones",
    async (ref) => {
      withRemote();
      const below = work("below");
      git("switch", "-qc", "stacked");
      const base = await start(ref);
      work("mine");
      expect((await base.resolved()).given).toMatchObject({ commit: below, hides: [`${below.slice(0, 7)} below`] });
    },
  );

  test("cannot go back behind the base branch, but can behind the run's start", async () => {
    const first = idOf("HEAD");
    work("second");
    expect((await (await start("HEAD~1")).resolved()).given).toMatchObject({ commit: first, hides: [] });
    withRemote();
    expect((await (await start("HEAD~1")).resolved()).given).toBeUndefined();
  });

  test.each(["nowhere", "", "--all", "HEAD:src", "HEAD~9", "main@{upstream}"])("%j is an error", async (ref) => {
    await expect(start(ref)).rejects.toMatchObject({ code: "bad-option" });
  });
});
