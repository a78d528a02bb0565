import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Execute, SuiteRun } from "../../../interpreter/src/performers/tests/results.ts";
import { withScratchCopy } from "../../../interpreter/src/performers/tests/scratch.ts";
import { runSuite } from "../../../interpreter/src/performers/tests/suite.ts";

const MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));

/** Whether a program is missing, so that its tests are skipped. With `RSA_REQUIRE_SERVICES=1` it throws instead. */
export function lacks(program: string, ...args: string[]): boolean {
  if (spawnSync(program, args).status === 0) return false;
  if (process.env.RSA_REQUIRE_SERVICES === "1")
    throw new Error(`${program} is missing, and RSA_REQUIRE_SERVICES is set.`);
  return true;
}

export const execute: Execute = ([program, ...args], { cwd, env }) =>
  new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
    let [output, stdout] = ["", ""];
    child.stdout.on("data", (text) => (stdout += text));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    child.on("error", (error) => resolve({ code: null, error: error.message, output, stdout }));
    child.on("close", (code) => resolve({ code, output, stdout }));
  });

/** One sorted line for each test: its file, its name, and its status or its kind of failure. */
export const linesOf = ({ tests }: SuiteRun) =>
  tests
    .map((test) => `${test.file}: ${test.isWholeFile ? "(file)" : test.name}: ${test.failure?.kind ?? test.status}`)
    .sort();

export const scripts = (scripts: object, more = {}) => JSON.stringify({ name: "shop", scripts, ...more });

/** A project with a space in its path. Its temporary files, and those that are kept between runs, go beside it. */
export function project(files: Record<string, string>, runner?: string) {
  const before = tmpdir();
  const home = fs.realpathSync(fs.mkdtempSync(join(before, "rsa runner ")));
  const root = join(home, "shop");
  process.env.TMPDIR = home;
  onTestFinished(() => {
    process.env.TMPDIR = before;
    fs.rmSync(home, { recursive: true, force: true });
  });
  function write(more: Record<string, string>, folder = root) {
    for (const [file, text] of Object.entries(more)) {
      fs.mkdirSync(dirname(join(folder, file)), { recursive: true });
      fs.writeFileSync(join(folder, file), text);
    }
  }
  function link(file: string, target: string) {
    fs.mkdirSync(dirname(join(root, file)), { recursive: true });
    fs.symlinkSync(target, join(root, file));
  }
  write(files);
  if (runner) {
    link(`node_modules/${runner}`, join(MODULES, runner));
    link(`node_modules/.bin/${runner}`, fs.readlinkSync(join(MODULES, ".bin", runner)));
  }
  return {
    home,
    root,
    write,
    link,
    read: (file: string) => fs.readFileSync(join(root, file), "utf8"),
    has: (file: string) => fs.existsSync(join(root, file)),
    git: (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], {
        cwd: root,
        encoding: "utf8",
      }),
    run: (command = ["npm", "test"], options = {}) => runSuite({ root, command, execute, ...options }),
    /** Works in a scratch copy whose tracked files are the first ones, with these edits. */
    inCopy: <T>(ignored: string[], edits: Record<string, string>, work: Parameters<typeof withScratchCopy<T>>[1]) =>
      withScratchCopy({ root, ignored, fill: async (dir) => write({ ...files, ...edits }, dir) }, work),
  };
}
