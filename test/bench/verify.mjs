// Whole processes of `rsa verify --base` in a large repository. Its test command does nothing and names no runner,
// so the time is verify's own, with no scratch copy.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { FILES, fileAt, git, writeFiles } from "./files.mjs";
import { atMost, node, RSA, sideBySide } from "./measure.mjs";

const SETTINGS = { commands: { test: ["true"] }, require: [{ paths: ["src/**"], skills: ["ship-change"] }] };

export async function verify(cwd) {
  const rsa = (...args) => node([RSA, ...args], { cwd });
  const commit = () => [git(cwd, "add", "-A"), git(cwd, "commit", "-qm", "all")];
  writeFiles(FILES, cwd);
  writeFileSync(join(cwd, "rsa.config.json"), JSON.stringify(SETTINGS));
  git(cwd, "init", "-qb", "main");
  rsa("install", "ship-change", "--host", "claude");
  commit();
  git(cwd, "switch", "-qc", "work");
  for (let n = 0; n < 10; n++) writeFileSync(fileAt(cwd, n), "changed\n");
  rsa("receipt");
  commit();
  // Neither side trusts the times of a file that was written in this very second.
  await setTimeout(1100);
  const works = { status: () => git(cwd, "status", "--porcelain"), verify: () => rsa("verify", "--base", "main") };
  const ms = await sideBySide(works, { rounds: 9, warmUp: 2 });
  return [atMost(5, "`rsa verify --base`, 10 of 50,000 files changed", ms.verify, "`git status`", ms.status)];
}
