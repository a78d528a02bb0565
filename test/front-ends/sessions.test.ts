import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Session } from "../../interpreter/src/front-ends/sessions/session.ts";
import { Workspaces } from "../../interpreter/src/front-ends/sessions/workspaces.ts";
import { connect } from "../support/mcp.ts";
import { payloadsOf, RSA, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    tools: [view_file, write_to_file, lint]
    transitions:
      GO: TEST
      STAY: A
      ASK: { target: A, guardFunction: has-fix.cjs }
      EDITED: { target: A, files: { changed: fixed } }
      CALL: { target: A, invoke: skills/child }
  TEST:
    runtime_action: { kind: command, command: test, args: [-e, fixed], timeout_ms: 60000, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: A }
  DONE:`;
const FILES = {
  "has-fix.cjs": 'module.exports = () => require("node:fs").existsSync("fixed")',
  "r.hbs": "{{jobId}}",
  "../child/skill.yaml": "name: child\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: {} }",
};

function repository() {
  const w = workspaceWith(STATES, "deliverable_projections: [{ template: r.hbs, output: r.md }]", FILES);
  const identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: w.dir, env: w.env, stdio: "pipe" });
  git("init");
  git("add", "--all");
  git("commit", "-m", "Start");
  const addTree = (name: string) => {
    git("worktree", "add", "--detach", name);
    return join(w.dir, name);
  };
  /** One call. `ledger` is the workspace of the front end that takes it. */
  function by({ ledger = w.dir, ...caller }) {
    const workspaces = new Workspaces(ledger);
    onTestFinished(() => workspaces.close());
    const session = new Session(workspaces, { dir: w.dir, dirFrom: "command", ...caller });
    return {
      start: async (job?: string) => (await session.start("demo", { job })).view(),
      view: async (job?: string, orStart?: object) => (await session.open("demo", job, "take-up", orStart)).view(),
      emit: async (type: string, job?: string) => (await session.open("demo", job, "act")).emit({ type }),
      open: (job?: string, skill = "demo") => session.open(skill, job, "read"),
      reset: (job?: string) => session.reset("demo", job),
    };
  }
  return { ...w, git, addTree, by };
}

const fix = (dir: string) => writeFileSync(join(dir, "fixed"), "");

describe("a run's tree", () => {
  test("follows its session into a worktree, for commands, modules, file gates, deliverables and children", async () => {
    const { dir, addTree, by, has } = repository();
    const { run_id, tree: named } = await by({ session: "a" }).start();
    expect(named).toBeUndefined();
    const tree = addTree("feature one");
    mkdirSync(join(tree, "deep"));
    const agent = { session: "a", dir: join(tree, "deep"), ledger: tree };
    fix(dir);
    expect((await by(agent).emit("GO")).view).toMatchObject({
      state: "A",
      tree,
      notices: [expect.stringContaining(`now acts in ${tree}`)],
    });
    for (const signal of ["ASK", "EDITED"]) expect((await by(agent).emit(signal)).transitioned).toBe(false);
    fix(tree);
    for (const signal of ["ASK", "EDITED", "CALL"]) expect((await by(agent).emit(signal)).transitioned).toBe(true);
    expect((await (await by({}).open(undefined, "child")).view()).tree).toBe(tree);
    expect((await by(agent).emit("GO")).view.state).toBe("DONE");
    expect([readFileSync(join(tree, "r.md"), "utf8"), has("r.md")]).toEqual([run_id, false]);

    const run = await by({}).open();
    expect(await payloadsOf(run, "TREE_CHANGED")).toEqual([{ tree: "feature one" }]);
    const forked = await run.fork(1);
    expect((await forked.view()).tree).toBe(tree);
    for (const one of [run, forked]) expect((await one.replay()).matches).toBe(true);
  });

  test("is left only on the caller's word, or when it is gone", async () => {
    const { dir, addTree, by, git, interpreter } = repository();
    const [one, two] = [addTree("one"), addTree("two")];
    await by({ session: "a", dir: one }).start();
    for (const caller of [{}, { session: "a" }, { session: "b", dir: two }])
      await expect(by(caller).emit("STAY")).rejects.toMatchObject({ code: "which-tree" });
    await expect(by({ tree: "/" }).emit("STAY")).rejects.toThrow(`Name one of: ${dir}, ${one}, ${two}`);
    await by({ session: "a", tree: "two" }).emit("STAY");
    expect((await by({ session: "a" }).emit("STAY")).view.tree).toBe(two);

    git("worktree", "remove", "--force", "two");
    await expect((await interpreter().open("demo")).emit({ type: "GO" })).rejects.toThrow("which is gone");
    expect((await by({ session: "a" }).emit("STAY")).view.tree).toBeUndefined();
    expect(existsSync(two)).toBe(false);
  });

  test("follows a hook out of a worktree, but is not taken from another session", async () => {
    const { addTree, by } = repository();
    const tree = addTree(".claude/worktrees/one");
    const hooked = { session: "a", dirFrom: "hook", namesAgents: true };
    await by({ ...hooked, dir: tree }).start();
    expect((await by(hooked).emit("STAY")).view.tree).toBeUndefined();
    await expect(by({ session: "b", dir: tree }).emit("STAY")).rejects.toMatchObject({ code: "which-tree" });
    expect((await by({ session: "b", dir: tree }).view()).tree).toBeDefined();
    await expect(by({ session: "b", dir: tree }).emit("STAY")).rejects.toMatchObject({ code: "which-tree" });
  });

  test("is asked for once when another worktree comes into use, and the host cannot tell", async () => {
    const { addTree, by } = repository();
    const tree = addTree("old");
    const blind = { session: "a", dirFrom: "server" };
    await by({ session: "a" }).start();
    expect((await by(blind).emit("STAY")).transitioned).toBe(true);
    fix(tree);
    await expect(by(blind).emit("GO")).rejects.toThrow(`or in ${tree}`);
    await by({ ...blind, tree: "." }).emit("STAY");
    expect((await by(blind).emit("GO")).view.state).toBe("A");
  });

  test("tells apart the runs of subagents that look alike, and each tree gets its deliverable", async () => {
    const { addTree, by } = repository();
    const trees = [addTree("one"), addTree("two")];
    const blind = { session: "a", dirFrom: "server" };
    await by({ ...blind, tree: "." }).start("earlier");
    await by(blind).reset();
    const ids = [];
    for (const tree of trees) {
      ids.push((await by({ ...blind, tree }).start()).run_id);
      if (ids.length === 1) expect((await by(blind).view()).run_id).toBe(ids[0]);
    }
    await expect(by(blind).emit("STAY")).rejects.toThrow("has runs of demo in");
    for (const tree of trees) await by({ ...blind, tree }).emit("STAY");
    expect(trees.map((tree) => readFileSync(join(tree, "r.md"), "utf8"))).toEqual(ids);
  });

  test("is the workspace that a command or a program's server names", async () => {
    const { dir, env, addTree, rsa } = repository();
    const tree = addTree("one");
    fix(tree);
    await rsa("invoke", "--workspace", tree);
    expect((await rsa("emit", "GO", "--workspace", tree, "--json")).json().view.state).toBe("DONE");
    const args = ["-c", 'cd "$0" && exec "$@"', dir, process.execPath, RSA, "mcp", "--workspace", tree];
    const { call, emit } = await connect({ dir, env }, { launcher: { command: "sh", args } });
    await call("invoke_skill");
    expect((await emit("GO")).view.state).toBe("DONE");
  });
});

describe("a session's run", () => {
  test("is the one that it started, switched to or forked, whatever others start", async () => {
    const { by } = repository();
    const [a, b] = [{ session: "a" }, { session: "../b" }];
    const first = await by(a).start();
    await by(b).start("named");
    const latest = await by({}).start();
    expect(await Promise.all([a, b, {}].map(async (one) => (await by(one).view()).run_id))).toEqual([
      first.run_id,
      "named",
      latest.run_id,
    ]);
    await by(a).emit("STAY", "named");
    expect((await by(a).view()).run_id).toBe(first.run_id);
    await (await by(a).open(latest.run_id)).activate();
    expect((await by(a).view()).run_id).toBe(latest.run_id);
    await (await by(a).open()).fork(1, { job: "forked" });
    expect((await by(a).view()).run_id).toBe("forked");
  });

  test("may be the active one, which it is told about once", async () => {
    const { by } = repository();
    const { run_id } = await by({ host: "codex", session: "a" }).start();
    expect((await by({ session: "b" }).view()).notices).toEqual([expect.stringContaining("the Codex session a,")]);
    await by({}).start();
    expect(await by({ session: "b" }).view()).toSatisfy((view) => view.run_id === run_id && !view.notices);
  });

  test("is the only one that its reset ends, and the next starts afresh", async () => {
    const { by } = repository();
    const own = await by({ session: "a" }).start();
    const other = await by({ session: "b" }).start();
    await expect(by({ session: "c" }).reset()).rejects.toMatchObject({ code: "not-yours" });
    expect(await by({ session: "a" }).reset()).toBe(own.run_id);
    expect(await by({ session: "a" }).reset()).toBeUndefined();
    await expect(by({ session: "a" }).emit("STAY")).rejects.toMatchObject({ code: "no-run" });
    expect([own.run_id, other.run_id]).not.toContain((await by({ session: "a" }).view(undefined, {})).run_id);
  });

  test("goes on when the session cannot be written down", async () => {
    const { by, write } = repository();
    write(".rsa/.sessions", "in the way");
    expect((await by({ session: "a" }).start()).notices).toEqual([expect.stringContaining("cannot remember")]);
    expect((await by({ session: "a" }).emit("STAY")).transitioned).toBe(true);
  });

  test("shows the tools under its host's names", async () => {
    const { by } = repository();
    expect((await by({}).start()).tools).toEqual(["view_file", "write_to_file", "lint"]);
    expect((await by({ host: "claude" }).view()).tools).toEqual(["Read", "Edit", "Write", "lint"]);
  });
});
