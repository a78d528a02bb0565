import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { CHECKOUT, Folder, pack } from "../support/packed.ts";
import { projectWith } from "../support/sum-project.ts";

/** A Node installation, with `bin/` and `include/`. */
const NODE = process.env.RSA_NEWEST_NODE;

const EXAMPLE = readFileSync(join(CHECKOUT, "README.md"), "utf8").split(/^## A gate.*/m)[1];
const blockOf = (language: string) => RegExp(`^\`\`\`${language}.*\n([^]*?)^\`\`\``, "m").exec(EXAMPLE)[1];

describe.runIf(NODE)("on the newest LTS of Node, the README's example works from the tarball", () => {
  test.concurrent.each([13, 12])("with better-sqlite3 %i", { timeout: 900_000 }, async (major) => {
    const tools = new Folder();
    const PATH = [tools.path("node_modules/.bin"), `${NODE}/bin`, process.env.PATH].join(delimiter);
    const env = { PATH, npm_config_update_notifier: "false" };
    // Where the driver has to be compiled, it is against this Node's headers, and without the minutes of optimising.
    const building = {
      npm_config_nodedir: NODE,
      CFLAGS: "-O0",
      CXXFLAGS: "-O0",
      NODE_EXTRA_CA_CERTS: process.env.RSA_REGISTRY_CA_CERTS,
    };
    tools.write("package.json", JSON.stringify({ overrides: { "better-sqlite3": `${major}` } }));
    await tools.output("npm", ["install", "--no-audit", "--no-fund", (await pack()).tarball], { ...env, ...building });
    expect(JSON.parse(tools.read("node_modules/better-sqlite3/package.json")).version).toMatch(RegExp(`^${major}\\.`));

    const project = new Folder();
    const shell = (line: string) => project.run("sh", ["-c", line], env);
    expect(Number.parseInt((await shell("node -p process.versions.node")).stdout, 10)).toBeGreaterThanOrEqual(24);
    for (const [file, text] of Object.entries(projectWith("a - b"))) project.write(file, text);
    await shell(
      "git init -b main && git add . && git -c user.name=test -c user.email=test commit --no-gpg-sign -m Start",
    );
    project.write("skills/fix-bug/skill.yaml", blockOf("yaml"));
    const steps = blockOf("console").split(/^\$ /m).slice(1);
    expect(steps.at(-1)).toContain("DONE");
    for (const step of steps) {
      const [line, ...shown] = step.trimEnd().split("\n");
      const { stdout, stderr } = await shell(line);
      for (const output of shown) expect(stdout + stderr, line).toContain(output);
    }
  });
});
