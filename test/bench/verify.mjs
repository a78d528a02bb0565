// Whole processes of `rsa verify --base` in a large repository. Its test command does nothing and names no runner,
// so the time is verify's own, with no scratch copy.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { FILES, fileAt, git, writeFiles } from "./files.mjs";
import { atMost, node, RSA, sideBySide } from "./measure.mjs";

const SETTINGS = { commands: { test: ["true"] }, require: [{ paths: ["src/**"], skills: ["ship-change"] }] };

const ROUNDS = { rounds: 9, warmUp: 2 };

export async function verify(cwd) {
  const rsa = (...args) => node([RSA, ...args], { cwd });
  const commit = (dir = cwd) => [git(dir, "add", "-A"), git(dir, "commit", "-qm", "all")];
  const works = { status: () => git(cwd, "status", "--porcelain"), verify: () => rsa("verify", "--base", "main") };
  async function measure(what) {
    // Neither side trusts the times of a file that was written in this very second.
    await setTimeout(1100);
    const ms = await sideBySide(works, ROUNDS);
    return atMost(5, `\`rsa verify --base\`, 10 of 50,000 files changed${what}`, ms.verify, "`git status`", ms.status);
  }
  writeFiles(FILES, cwd);
  writeFileSync(join(cwd, "rsa.config.json"), JSON.stringify(SETTINGS));
  git(cwd, "init", "-qb", "main");
  rsa("install", "ship-change", "--host", "claude");
  commit();
  git(cwd, "switch", "-qc", "work");
  for (let n = 0; n < 10; n++) writeFileSync(fileAt(cwd, n), "changed\n");
  rsa("receipt");
  const uncommitted = await measure(", uncommitted");
  commit();
  const committed = await measure("");

  const library = join(cwd, "library");
  writeFiles(100, library);
  git(library, "init", "-q");
  commit(library);
  git(cwd, "submodule", "add", "-q", "./library", "library");
  commit();
  return [committed, uncommitted, await measure(", with a submodule")];
}
