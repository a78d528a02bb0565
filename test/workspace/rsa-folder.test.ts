import { appendFileSync, chmodSync, linkSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSource } from "../../interpreter/src/workspace/evidence/source.ts";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const GATED = '\n  A: { transitions: { GO: { target: DONE, files: { unchanged: "**" } } } }\n  DONE: {}';

function project() {
  const w = workspaceWith(GATED);
  const git = repository(w, { "sub [1]/a.js": "1", ".gitignore": "ignored/\n" });
  const rsaIn = (folder: string, ...args: string[]) =>
    w.launch("sh", ["-c", 'cd "$0" && exec "$@"', folder, process.execPath, RSA, ...args]).ended;
  return { w, git, rsaIn };
}

test.each([".", "sub [1]", "ignored/linked"])(
  "runs in %s are private, and git neither sees nor removes them",
  async (folder) => {
    const { w, git, rsaIn } = project();
    if (folder.endsWith("linked")) git("worktree", "add", "-q", folder);
    w.write(`${folder}/.rsa/.gitignore`, "*\n");
    chmodSync(join(w.dir, folder, ".rsa"), 0o755);
    await rsaIn(folder, "invoke", join(w.dir, "skills/demo"));
    expect(statSync(join(w.dir, folder, ".rsa")).mode & 0o777).toBe(0o700);
    const checkout = folder.endsWith("linked") ? folder : ".";
    for (const args of ["add -A", "clean -fdx", "clean -fdX", "stash --all"]) {
      git("-C", checkout, ...args.split(" "));
      expect(git("-C", checkout, "status", "--porcelain")).toBe("");
    }
    git("-C", `${folder}/.rsa`, "fsck");
    expect(await rsaIn(folder, "emit", "demo", "GO")).toMatchObject({ code: 0 });
  },
);

test.each([
  [".gitignore", "*\n!*/\n!*.yaml\n!.gitignore\n"],
  [".rsa/.gitkeep", ""],
])("doctor tells when %s lets git see .rsa, and its advice mends that", async (file, text) => {
  const w = workspaceWith(GATED);
  const git = repository(w, { [file]: text });
  await w.rsa("invoke");
  const doctor = async () => (await w.launch(process.execPath, [RSA, "doctor"]).ended).stdout;
  expect(await doctor()).toContain("Git does not ignore .rsa");
  git("add", "-A");
  git("commit", "--allow-empty", "-qm", "all");
  appendFileSync(join(w.dir, ".gitignore"), ".rsa/\n");
  git(..."rm -r --cached --ignore-unmatch .rsa".split(" "));
  git("add", "-A");
  git("clean", "-fdx");
  expect([git("ls-files", ".rsa"), (await w.rsa("state")).code]).toEqual(["", 0]);
  expect(await doctor()).toContain("Runs can be stored.");
});

test("without a real repository, .rsa stays a plain folder", async () => {
  const w = workspaceWith("\n  A: {}");
  await w.start();
  expect([w.has(".rsa/.git"), readdirSync(join(w.dir, ".git"))]).toEqual([false, []]);
});

test.runIf(process.platform === "linux")(
  "neither evidence nor a scan drops the ledger's locks through a hard link",
  async () => {
    const { w } = project();
    const run = await w.start();
    linkSync(join(w.dir, ".rsa/ledger.db"), join(w.dir, "notes.txt"));
    expect(() => readSource(w.dir, "notes.txt", "text/plain")).toThrow("has it open");
    expect(JSON.stringify(await run.emit({ type: "GO" }))).toContain("notes.txt");
    expect(readFileSync("/proc/locks", "utf8")).toContain(`:${statSync(join(w.dir, "notes.txt")).ino} `);
  },
);

test("the scratch folder of a scan whose process has ended is swept", async () => {
  const { w } = project();
  await w.rsa("invoke");
  w.write("bin/git", "#!/bin/sh\nkill -9 $PPID\n");
  chmodSync(join(w.dir, "bin/git"), 0o755);
  const scans = () => readdirSync(join(w.dir, ".rsa/files")).filter((name) => name.startsWith("scan-"));
  await w.launch("env", [`PATH=${join(w.dir, "bin")}`, process.execPath, RSA, "emit", "demo", "GO"]).ended;
  expect(scans()).toHaveLength(1);
  await w.rsa("emit", "GO");
  expect(scans()).toEqual([]);
});

test("a call from what is left of a worktree is refused, and one from another ignored folder is not", async () => {
  const { w, git, rsaIn } = project();
  git("worktree", "add", "-q", "ignored/task");
  rmSync(join(w.dir, "ignored/task/.git"));
  git("worktree", "prune");
  mkdirSync(join(w.dir, "ignored/build"));
  expect(await rsaIn("ignored/build", "invoke", "demo")).toMatchObject({ code: 0 });
  expect((await rsaIn("ignored/task/skills", "emit", "demo", "GO")).stderr).toContain("left of a git worktree");
  expect((await rsaIn("ignored/task", "emit", "demo", "GO", "--tree", ".")).stderr).toContain("is no worktree");
});
