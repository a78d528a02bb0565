import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { RSA, repository, workspaceWith } from "./workspace.ts";

export const CART = "// Prices.\n\n\n\nexports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n";
export const COUNT = "exports.count = (prices) => prices.length;\n";
export const cartTest = (name: string, expression: string) =>
  `require("node:test")("${name}", () => require("node:assert").ok(require("../src/cart.js").${expression}));\n`;

/** A repository whose `main` requires a run for `src/` and `test/`, checked out on the branch `work`. */
export async function team({
  skill = "ship-change",
  states = "\n  A:",
  top = "",
  settings = {},
  files = {},
  flags = [],
} = {}) {
  const w = workspaceWith(states, top);
  const outside = workspaceWith("").dir;
  w.env.HOME = outside;
  const rsa = (...args: string[]) => w.launch(process.execPath, [RSA, ...args]).ended;
  const git = repository(w, {
    "rsa.config.json": JSON.stringify({ commands: { test: ["node", "--test"] }, ...settings }),
    "src/cart.js": CART,
    "test/cart.test.js": cartTest("adds prices", "total([2, 3]) === 5"),
    ...files,
  });
  const commit = (edits: Record<string, string | null> = {}) => {
    for (const [file, text] of Object.entries(edits)) text === null ? rmSync(join(w.dir, file)) : w.write(file, text);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", "Change the cart");
  };
  git("branch", "-M", "main");
  expect(await rsa("install", skill, "--host", "claude", ...flags, "--require", "src/**", "test/**")).toMatchObject({
    code: 0,
  });
  commit();
  git("switch", "-qc", "work");

  let clones = 0;
  /** Returns the folder of a fresh clone of `work`. */
  function clone(...options: string[]) {
    const dir = join(outside, `clone-${clones++}`);
    git("clone", "-q", ...options, `file://${w.dir}`, dir);
    return dir;
  }
  return {
    w,
    git,
    rsa,
    commit,
    clone,
    outside,
    gitIn: (cwd: string, ...args: string[]) => git("-C", cwd, ...args),
    receipts: () => (w.has(".changes") ? readdirSync(join(w.dir, ".changes")).map((name) => `.changes/${name}`) : []),
    onMain(edits: Record<string, string | null>) {
      git("switch", "-q", "main");
      commit(edits);
      git("switch", "-q", "work");
    },
    /** Commits these edits with the receipt that `rsa receipt` gives them. */
    async shipped(edits: Record<string, string | null>) {
      commit(edits);
      const result = await rsa("receipt");
      expect(result.code, result.stdout + result.stderr).toBe(0);
      commit();
    },
    async verify(dir = clone(), ...more: string[]) {
      const { code, stdout, stderr } = await rsa("verify", "--workspace", dir, "--base", "origin/main", ...more);
      return `${code}\n${stdout}${stderr}`;
    },
  };
}
