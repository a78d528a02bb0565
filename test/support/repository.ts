// A small git repository for each test, with none of the machine's git settings.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterEach, beforeEach, vi } from "vitest";

const LONG_AGO = new Date("2020-01-01");
let home = "";

export const root = () => join(home, "project");
export const at = (path) => join(root(), path);
export const remove = (path) => fs.rmSync(at(path), { recursive: true, force: true });
export const lines = (found) => found.map(({ path, kind }) => `${kind} ${path}`);
/** The cache trusts a file's times only once the second of its last change is over. */
export const nextSecond = () => setTimeout(1020 - (Date.now() % 1000));

export function git(...args) {
  const settings = ["user.name=t", "user.email=t@example.invalid", "protocol.file.allow=always"];
  const all = [...settings.flatMap((setting) => ["-c", setting]), ...args];
  return execFileSync("git", all, { cwd: root(), encoding: "utf8", stdio: "pipe" });
}

/** All files get the same time, so that an edit of the same size is as hard to see as it can be. */
export function write(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), text);
    fs.utimesSync(at(path), LONG_AGO, LONG_AGO);
  }
}

export function commit(folder = ".", message = "work") {
  git("-C", folder, "add", "-A");
  git("-C", folder, "commit", "-qm", message);
}

export function useRepository() {
  beforeEach(() => {
    home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "rsa-files-")));
    const env = { HOME: home, XDG_CONFIG_HOME: "", GIT_CONFIG_NOSYSTEM: "1", GIT_CEILING_DIRECTORIES: dirname(home) };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    write({ "src/a.js": "one\n", "test/a.js": "one\n", ".gitignore": "build/\n" });
    git("init", "-qb", "main");
    commit();
  });

  afterEach(() => {
    vi.unstubAllEnvs();
    fs.rmSync(home, { recursive: true });
  });
}
