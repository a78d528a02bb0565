// npm run test:windows. The built package on Windows Node under Wine, and the hooks' commands in PowerShell.
// README.md in this folder says what RSA_WINDOWS_DIR has to hold, and what this does not cover.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, cpSync, existsSync, mkdirSync, openSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { CHECKOUT, newProject, rsa as rsaHere } from "./project.mjs";
import { tempDir, tempProject, writeFiles } from "./rig/rig.mjs";

const TOOLS = resolve(process.env.RSA_WINDOWS_DIR ?? "");
for (const file of ["node.exe", "npm.cmd", "git.exe", "node_modules/better-sqlite3/prebuilds/win32-x64.node"])
  assert.ok(existsSync(join(TOOLS, file)), `RSA_WINDOWS_DIR has no ${file}. See "Windows" in test/hosts/README.md.`);

const onWindows = (path) => `Z:${path.replaceAll("/", "\\")}`;
const read = (...path) => readFileSync(join(...path), "utf8");

const PACKAGE = join(tempDir(), "Zoë's tools");
for (const part of ["package.json", "dist", "schemas", "skills"])
  cpSync(join(CHECKOUT, part), join(PACKAGE, part), { recursive: true });
cpSync(join(TOOLS, "node_modules/better-sqlite3"), join(PACKAGE, "node_modules/better-sqlite3"), { recursive: true });

const WINE = {
  PATH: process.env.PATH,
  HOME: tempDir(),
  LANG: "C.UTF-8",
  WINEPREFIX: join(TOOLS, "wine"),
  WINEPATH: onWindows(TOOLS),
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mscoree,mshtml=",
  npm_config_update_notifier: "false",
  npm_config_offline: "true",
};
if (!existsSync(WINE.WINEPREFIX)) spawnSync("wine", ["winecfg", "-v", "win10"], { env: WINE, stdio: "ignore" });

/** Node under Wine cannot use the pipes of a Linux process, so it gets files. */
function rsa(cwd, args, input = "") {
  const dir = tempDir({ in: input });
  const stdio = [openSync(join(dir, "in")), ...Array(2).fill(openSync(join(dir, "out"), "w"))];
  const words = [join(TOOLS, "node.exe"), onWindows(join(PACKAGE, "dist/bin/rsa.js")), ...args];
  const { status, error } = spawnSync("wine", words, { cwd, env: WINE, stdio });
  for (const file of new Set(stdio)) closeSync(file);
  assert.ifError(error);
  return { status, text: read(dir, "out") };
}

function json(cwd, ...args) {
  const { text } = rsa(cwd, [...args, "--json"]);
  assert.match(text, /^\{/);
  return JSON.parse(text);
}

const payload = (value) => ["--payload", JSON.stringify(value)];

test("ship-change runs `npm test`, and reaches DONE only once it passes", () => {
  const project = tempProject({
    "package.json": { scripts: { test: "node --test" } },
    "answer.mjs": "export default 41;\n",
    "answer.test.mjs":
      'import assert from "node:assert";\nimport answer from "./answer.mjs";\nassert.equal(answer, 42);\n',
  });
  assert.equal(rsa(project, ["install", "ship-change", "--host", "claude", "--enforce"]).status, 0);
  const emit = (signal, ...more) => json(project, "emit", "ship-change", signal, ...more);
  const reaches = (state, reply) => assert.equal(reply.view?.state, state, JSON.stringify(reply));
  json(project, "invoke", "ship-change", ...payload({ goal: "The answer is 42." }));
  emit("PLAN_READY", ...payload({ plan: ["Change the answer."] }));
  writeFiles(project, { "answer.mjs": "export default 43;\n" });
  const failed = emit("IMPLEMENTED");
  reaches("BUILD.IMPLEMENT", failed);
  assert.match(JSON.stringify(failed), /43 == 42/);
  writeFiles(project, { "answer.mjs": "export default 42;\n" });
  reaches("DELIVER", emit("IMPLEMENTED"));
  reaches("DONE", emit("DELIVERED", ...payload({ summary: "It was off by one." })));
  assert.match(read(project, ".docs/ship-change.md"), /It was off by one/);
});

const ECHO = `name: echo
initial_state: WAIT
variables: { word: { type: string, initial: "" } }
states:
  WAIT: { transitions: { GO: { target: RUN, assign: { word: payload.word } } } }
  RUN:
    runtime_action: { kind: command, command: tool, args: [{ from: context.word }], timeout_ms: 60000, on_success: OK, on_failure: BAD }
    transitions: { OK: WAIT, BAD: DONE }
  DONE:
`;

test("an argument from the agent reaches a batch file as text, or not at all", () => {
  const project = tempProject({
    "skills/echo/skill.yaml": ECHO,
    "tool.cmd": "@node tool.cjs %*\r\n",
    "tool.cjs": 'require("fs").writeFileSync("seen", process.argv.slice(2).join("|"));',
  });
  json(project, "invoke", "echo");
  const word = "a b & echo x> stray";
  const reply = json(project, "emit", "echo", "GO", ...payload({ word }));
  assert.equal(reply.view?.state, "WAIT", JSON.stringify(reply));
  assert.equal(read(project, "seen"), word);
  assert.match(
    JSON.stringify(json(project, "emit", "echo", "GO", ...payload({ word: `"${word}` }))),
    /is a batch file/,
  );
  assert.ok(!existsSync(join(project, "stray")));
});

test("runs never share their files", () => {
  const project = newProject();
  const start = (job) => rsa(project, ["invoke", "fix", "--job", job]);
  assert.deepEqual([start("Fix").status, start("nul").status], [0, 0]);
  assert.match(start("fix").text, /only in letter case/);
  assert.match(read(project, ".rsa/fix/%6E%75%6C.jsonl"), /SKILL_INITIALIZED/);
});

const HOOK_FILES = {
  claude: [".claude/settings.local.json", ".claude/settings.json"],
  codex: [".codex/hooks.json"],
  gemini: [".gemini/settings.json"],
  copilot: [".github/hooks/rsa.json"],
  cursor: [".cursor/hooks.json"],
};

function hookOf(project, host) {
  const file = HOOK_FILES[host].find((name) => existsSync(join(project, name)));
  const handlers = Object.values(JSON.parse(read(project, file)).hooks)
    .flat()
    .flatMap((entry) => entry.hooks ?? entry);
  const [command, ...others] = new Set(handlers.map((handler) => handler.command));
  assert.deepEqual(others, []);
  return command;
}

function powerShell(cwd, command) {
  const input = JSON.stringify({ hook_event_name: "Probe" });
  const env = {
    PATH: process.env.PATH,
    HOME: WINE.HOME,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_ROOT: process.env.DOTNET_ROOT,
  };
  const { status, stdout, error } = spawnSync("pwsh", ["-NoProfile", "-Command", command], {
    cwd,
    env,
    input,
    encoding: "utf8",
  });
  assert.ifError(error);
  return [status, stdout.trim()];
}

const ALIVE = [0, '{"alive":true}'];
const EVERY_HOST = ["--host", Object.keys(HOOK_FILES).join(), "--enforce"];

test("each hook that is written on Windows runs in PowerShell, and fails open", () => {
  const project = newProject();
  assert.equal(rsa(project, ["install", "fix", ...EVERY_HOST]).status, 0);
  for (const host of Object.keys(HOOK_FILES)) {
    // This PowerShell is a Linux program, so it gets the same files by their Linux paths, and Linux's Node.
    const command = hookOf(project, host).replaceAll("\\", "/").replaceAll("'Z:", "'");
    const withNode = (node) => command.replace(join(TOOLS, "node.exe"), node);
    assert.deepEqual(powerShell(project, withNode(process.execPath)), ALIVE, command);
    const [status, said] = powerShell(project, withNode("/gone/node"));
    if (host === "cursor") assert.deepEqual([status, said], [1, ""]);
    else assert.deepEqual([status, Object.keys(JSON.parse(said))], [0, ["systemMessage"]]);
  }
});

test("each of a team's hooks runs in PowerShell", () => {
  const project = newProject();
  mkdirSync(join(project, "node_modules"));
  symlinkSync(CHECKOUT, join(project, "node_modules/rsa-statecharts"));
  rsaHere(project, "install", "fix", "--shared", ...EVERY_HOST);
  for (const host of Object.keys(HOOK_FILES)) assert.deepEqual(powerShell(project, hookOf(project, host)), ALIVE);
  assert.deepEqual(powerShell(tempDir(), hookOf(project, "copilot")), [0, ""]);
});
