// Runners are found through the environment, so that it does not matter which scripts lie between the command and
// them. Node processes load preload.cjs, pytest finds a plugin, and `go` and `cargo` have stand-ins on the PATH.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { quote } from "shell-quote";
import { readJunit } from "./reports.ts";
import type { RunnerLog } from "./results.ts";
import cargo from "./runners/cargo.cjs?raw";
import go from "./runners/go.cjs?raw";
import jest from "./runners/jest.cjs?raw";
import mocha from "./runners/mocha.cjs?raw";
import nodeTest from "./runners/node-test.cjs?raw";
import preload from "./runners/preload.cjs?raw";
import pytest from "./runners/rsa_pytest.py?raw";
import shared from "./runners/shared.cjs?raw";
import vitest from "./runners/vitest.cjs?raw";

const FILES = {
  "shared.cjs": shared,
  "preload.cjs": preload,
  "node-test.cjs": nodeTest,
  "vitest.cjs": vitest,
  "vitest.mjs": `import { createRequire } from "node:module";\nexport default createRequire(import.meta.url)("./vitest.cjs");`,
  "jest.cjs": jest,
  "jest-filter.cjs": `module.exports = require("./jest.cjs").filter;`,
  "mocha.cjs": mocha,
  "mocha-attach.cjs": `require("./mocha.cjs").attach();`,
  "rsa_pytest.py": pytest,
  "rsa_pytest-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: rsa-pytest\nVersion: 1\n",
  "rsa_pytest-1.dist-info/entry_points.txt": "[pytest11]\nrsa_pytest = rsa_pytest\n",
  "go.cjs": go,
  "cargo.cjs": cargo,
  "package.json": "{}",
};
const WRAPPED = ["go", "cargo"];
const PYTEST_REPORT = "pytest.xml";

/** A stand-in takes its own folder off the PATH, so that a version manager cannot lead back to it. */
const standIn = (bin: string, last: string): string => `#!/bin/sh
set -f; IFS=:; rest=
for entry in $PATH; do [ "$entry" = ${quote([bin])} ] || rest=\${rest:+$rest:}$entry; done
PATH=$rest; unset IFS
${last}
`;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Writes the hooks into `folder`, and returns the command and the variables with which runners will find them. */
export function installHooks(
  folder: string,
  { root, command, only, env }: { root: string; command: string[]; only?: string[]; env: NodeJS.ProcessEnv },
): { command: string[]; env: NodeJS.ProcessEnv } {
  const bin = join(folder, "bin");
  const nodeOption = `--require ${JSON.stringify(join(folder, "preload.cjs"))}`;
  const wrapperOf = (name: string): string[] => [process.execPath, join(folder, `${name}.cjs`)];
  const isOnPath = (name: string): boolean =>
    (env.PATH ?? "").split(delimiter).some((entry) => isFile(join(entry, name)));
  const standIns = [
    ["node", `NODE_OPTIONS=${quote([nodeOption])}" $NODE_OPTIONS" exec node "$@"`],
    ...WRAPPED.map((name) => [name, `exec ${quote([...wrapperOf(name), name])} "$@"`]),
  ].filter(([name]) => isOnPath(name as string));
  const files = {
    ...FILES,
    ...Object.fromEntries(standIns.map(([name, last]) => [`bin/${name}`, standIn(bin, last as string)])),
    "run.json": JSON.stringify({ nodeOption, only: only?.map((file) => resolve(root, file)) ?? null }),
  };
  mkdirSync(join(folder, "logs"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o700 });
  }

  // A command such as `PYTHONPATH=src pytest` hides the plugin, and leaves only pytest's own report.
  const report = quote([join(folder, PYTEST_REPORT)]);
  const pytestOptions = ` --continue-on-collection-errors --maxfail=0 -o junit_family=xunit1 --junitxml ${report}`;
  const [program = ""] = command;
  const bypassesPath = WRAPPED.includes(basename(program)) && program.includes("/") && isFile(resolve(root, program));
  return {
    command: bypassesPath ? [...wrapperOf(basename(program)), ...command] : command,
    env: {
      PATH: [bin, env.PATH].filter(Boolean).join(delimiter),
      NODE_OPTIONS: `${nodeOption} ${env.NODE_OPTIONS ?? ""}`,
      PYTHONPATH: [env.PYTHONPATH, folder].filter(Boolean).join(delimiter),
      PYTEST_ADDOPTS: (env.PYTEST_ADDOPTS ?? "") + pytestOptions,
      RSA_PYTEST_OPTIONS: pytestOptions,
    },
  };
}

function readLog(file: string): RunnerLog {
  const log: RunnerLog = { runner: "", cwd: "", tests: [] };
  // What follows the last line break was cut short by a kill.
  for (const line of readFileSync(file, "utf8").split("\n").slice(0, -1)) {
    const { test, ...fields } = JSON.parse(line);
    if (test) log.tests.push(test);
    else Object.assign(log, fields);
  }
  return log;
}

/** Returns what the runners logged, in the order of their starts. `pytestCwd` is where the command starts pytest. */
export function readLogs(folder: string, pytestCwd: string): RunnerLog[] {
  const logs = readdirSync(join(folder, "logs"))
    .sort()
    .map((name) => readLog(join(folder, "logs", name)));
  const report = join(folder, PYTEST_REPORT);
  if (existsSync(report))
    logs.push({
      runner: "pytest",
      cwd: pytestCwd,
      tests: readJunit(readFileSync(report, "utf8"), "."),
      isComplete: true,
    });
  return logs.filter(({ runner }) => runner !== "");
}
