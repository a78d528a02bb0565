import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { RSA } from "../support/workspace.ts";

test("rsa --help has every command in a group for those who use it", () => {
  const help = execFileSync(process.execPath, [RSA, "--help"], { encoding: "utf8" });
  const groups = [...help.matchAll(/^(\S.*):\n {2}([\w-]+)/gm)].map(([, heading, first]) => [heading, first]);
  // A command that is in no group would be listed under "Commands".
  expect(groups).toEqual([
    ["Options", "-V"],
    ["For an agent in a run", "bootloader"],
    ["For a person", "approve"],
    ["For a skill's author", "init"],
    ["For a team or an operator", "stats"],
    ["For setting up", "install"],
  ]);
});
