import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** A package whose one command prints a word. */
function installed() {
  const root = fs.mkdtempSync(join(tmpdir(), "rsa launcher "));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const folder of ["bin", "commands"]) fs.mkdirSync(join(root, "dist", folder), { recursive: true });
  fs.copyFileSync(new URL("../../compiler/src/cli/launcher.cjs", import.meta.url), join(root, "dist/bin/say.js"));
  const write = (code) => fs.writeFileSync(join(root, "dist/commands/say.cjs"), code);
  const say = (word) => write(`process.stdout.write("${word}")`);
  say("one");
  const run = (...args) =>
    execFileSync(process.execPath, [join(root, "dist/bin/say.js"), ...args], { encoding: "utf8" });
  const entries = join(root, `node_modules/.cache/rsa-statecharts/${process.version}-${process.arch}/say.cjs`);
  return {
    root,
    write,
    say,
    entry: `${entries}.say`,
    emitEntry: `${entries}.emit`,
    run,
  };
}

test("a command's code is cached once", () => {
  const { run, entry } = installed();
  expect(run()).toBe("one");
  const { ino } = fs.statSync(entry);
  expect([run(), fs.statSync(entry).ino]).toEqual(["one", ino]);
});

test("changed code of the same length is not served from the cache", () => {
  const { run, say } = installed();
  run();
  say("two");
  expect(run()).toBe("two");
});

test("a frequent call has an entry of its own, which a call for help does not fill", () => {
  const { run, entry, emitEntry } = installed();
  run("emit", "--help");
  expect([fs.existsSync(entry), fs.existsSync(emitEntry)]).toEqual([true, false]);
  expect([run("emit"), fs.existsSync(emitEntry), run("emit")]).toEqual(["one", true, "one"]);
});

test("a folder of caches that other users could read is closed, even if nothing new is cached", () => {
  const { run, root } = installed();
  const caches = join(root, "node_modules/.cache/rsa-statecharts");
  run();
  expect(fs.statSync(caches).mode & 0o777).toBe(0o700);
  fs.chmodSync(caches, 0o755);
  run();
  expect(fs.statSync(caches).mode & 0o777).toBe(0o700);
});

test("a cut entry is made again", () => {
  const { run, entry } = installed();
  run();
  const cut = fs.statSync(entry).size - 50;
  fs.truncateSync(entry, cut);
  expect(run()).toBe("one");
  expect(fs.statSync(entry).size).toBeGreaterThan(cut);
});

test("an entry of the right length with damaged code is made again", () => {
  const { run, entry } = installed();
  run();
  const damaged = fs.readFileSync(entry);
  fs.writeFileSync(entry, damaged.fill(0xff, damaged.length - 100));
  expect(run()).toBe("one");
  expect(fs.readFileSync(entry).equals(damaged)).toBe(false);
});

test("a command works where no cache can be written", () => {
  const { run, root } = installed();
  fs.writeFileSync(join(root, "node_modules"), "");
  expect(run()).toBe("one");
});

test("under node -e, an argument that is named as a command is no command", () => {
  const rsa = JSON.stringify(join(import.meta.dirname, "../../dist/bin/rsa.js"));
  const help = execFileSync(process.execPath, ["-e", `require(${rsa})`, "validate", "resume", "--help"]);
  expect(String(help)).toMatch(/^Usage: rsa validate/);
});

test("a preload's last work is not cut off", () => {
  const { root } = installed();
  fs.writeFileSync(
    join(root, "flush.cjs"),
    'process.once("beforeExit", () => setTimeout(() => process.stdout.write(" flushed")))',
  );
  const command = ["--require", join(root, "flush.cjs"), join(root, "dist/bin/say.js")];
  expect(execFileSync(process.execPath, command, { encoding: "utf8" })).toBe("one flushed");
});

test("a crash is reported with its stack, and without the line of code", () => {
  const { write, root } = installed();
  write('const minified = 1; setTimeout(function later() { throw new Error("broken"); });');
  const { status, stderr } = spawnSync(process.execPath, [join(root, "dist/bin/say.js")], { encoding: "utf8" });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^Error: broken\n.*later/);
  expect(stderr).not.toContain("minified");
});

test("the module that starts processes is loaded only by a command that uses it", () => {
  const { write, run } = installed();
  write(`const children = require("node:child_process");
    const isLoaded = () => process.moduleLoadList.includes("NativeModule child_process");
    const before = isLoaded();
    const said = children.execFileSync(process.execPath, ["-p", "6 * 7"], { encoding: "utf8" });
    console.log(before, isLoaded(), said.trim());`);
  expect(run()).toBe("false true 42\n");
});
