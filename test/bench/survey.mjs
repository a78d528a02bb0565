// Times every command and MCP tool in three workspaces: a small one, one as large as a large real project, and one of
// ten times that. A time that grows more than tenfold between the last two grows faster than its job.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createInterpreter } from "../../dist/lib/interpreter.js";
import { fileAt, git, writeFiles } from "./files.mjs";
import { node, ROOT, RSA, RSA_COMPILE, sideBySide, times } from "./measure.mjs";
import { mesh, next, writeSkill } from "./skills.mjs";

const SIZES = {
  small: { files: 20, changed: 2, tests: 10, skills: 1, states: 3, runs: 2, events: 10 },
  large: { files: 5000, changed: 100, tests: 2000, skills: 17, states: 30, runs: 200, events: 1000 },
  tenfold: { files: 50_000, changed: 1000, tests: 20_000, skills: 170, states: 300, runs: 2000, events: 10_000 },
};

/** A test command that costs nothing, so that the time is that of reading and comparing its results. */
const SETTINGS = {
  commands: { test: ["cp", "results.txt", "results.tap"] },
  tests: { report: "results.tap" },
  require: [{ paths: ["src/**"], skills: ["ship-change"] }],
};
const tapOf = (tests) =>
  `TAP version 13\n1..${tests}\n${Array.from({ length: tests }, (_, n) => `ok ${n + 1} - test ${n}\n`).join("")}`;

function skillOf(name, states) {
  const skill = { ...mesh(states), name };
  Object.assign(skill.states.S0.transitions, { AGAIN: "S0", ASK: "ASK", STOP: `S${states - 1}` });
  skill.states.ASK = {
    human_gate: { type: "approval", prompt: "Go on?" },
    transitions: { USER_APPROVED: "S0", USER_REJECTED: "S0" },
  };
  return { ...skill, deliverable_projections: [{ template: "report.hbs", output: `.docs/${name}.md` }] };
}

async function prepare(cwd, size) {
  const write = (file, text) => writeFileSync(join(cwd, file), text);
  writeFiles(size.files, cwd);
  for (let n = 0; n < size.skills; n++) {
    const name = n === 0 ? "main" : `other-${n}`;
    writeSkill(cwd, skillOf(name, n === 0 ? size.states : Math.min(size.states, 30)));
    write(`skills/${name}/report.hbs`, "{{currentState}}\n");
    write(`skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Does job ${n}.\n---\n`);
    write(`skills/${name}/skill.test.yaml`, "- { name: Stays, steps: [{ emit: AGAIN, expect: S0 }] }\n");
  }
  write("rsa.config.json", JSON.stringify(SETTINGS));
  write("results.txt", tapOf(size.tests));
  write(".gitignore", "results.tap\n*.out\n");
  git(cwd, "init", "-qb", "main");
  node([RSA, "install", "ship-change", "--host", "claude"], { cwd });
  node([RSA_COMPILE, "skills"], { cwd });
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "all");
  git(cwd, "switch", "-qc", "work");

  const interpreter = createInterpreter({ workspace: cwd });
  await times(size.runs, async (n) => {
    const run = await interpreter.start("main", { job: `run-${n}` });
    await run.emit(next(n));
    await run.emit({ type: "BACK" });
    await run.emit({ type: n % 2 ? "STOP" : "ASK" });
  });
  const long = await interpreter.start("main", { job: "long" });
  while ((await long.emit({ type: "AGAIN" })).view.seq < size.events);
  await interpreter.close();
  // Git does not trust the times of a file that was written in this very second.
  await setTimeout(1100);
  git(cwd, "status");
}

/** Returns the milliseconds of each command and tool, by name. */
async function timeAll(cwd, size) {
  const ms = {};
  let count = 0;
  const time = async (name, work, rounds = 3) =>
    Object.assign(ms, await sideBySide({ [name]: work }, { rounds, warmUp: rounds > 1 ? 1 : 0 }));
  const run = (program, line, exits) => node([program, ...line.replace("#", count++).split(" ")], { cwd, exits });
  const rsa = (name, line = name, { rounds, exits } = {}) => time(`rsa ${name}`, () => run(RSA, line, exits), rounds);
  const once = { rounds: 1 };
  const forgetChecks = () =>
    rmSync(join(ROOT, "node_modules/.cache/rsa-statecharts/checks"), { recursive: true, force: true });

  await time("rsa-compile", () => run(RSA_COMPILE, "skills"), 1);
  await time("rsa-compile --check", () => [forgetChecks(), run(RSA_COMPILE, "--check skills")], 1);
  await time("rsa-compile --check, again", () => run(RSA_COMPILE, "--check skills"));
  await time("rsa-compile --check --against", () => run(RSA_COMPILE, "--check --against main skills"), 1);
  await rsa("validate", "validate main");
  await rsa("test", "test skills", once);
  for (const name of ["bootloader", "preflight", "inspect", "jobs", "stats"]) await rsa(name, `${name} main`);
  for (const name of ["capabilities", "tick"]) await rsa(name);
  await rsa("invoke", "invoke main --job new-#");
  for (const name of ["state", "events", "render", "replay"]) await rsa(name, `${name} main --job long`);
  await rsa("emit", "emit main AGAIN --job long");
  await rsa("evidence", "evidence main import results.txt --media-type text/plain --job long", { exits: [0, 2] });
  await rsa("resume", "resume main --job long", { exits: [0, 2] });
  await rsa("migrate", "migrate main --job long");
  await rsa("replay --all", "replay main --all", once);
  await rsa("fork", `fork main --job long --at ${size.events} --as fork-#`);
  await rsa("export", "export main --job long --out run.out");
  await rsa("verify FILE", "verify run.out --skill skills/main", { exits: [0, 1] });
  await rsa("reset", "reset main --job run-0");

  await rsa("invoke ship-change", "invoke ship-change", once);
  await rsa("emit, at a file gate", 'emit ship-change PLAN_READY {"plan":["x"]}', once);
  for (let n = 0; n < size.changed; n++) writeFileSync(fileAt(cwd, n), "changed\n");
  writeFileSync(join(cwd, "results.txt"), tapOf(size.tests + 1));
  await rsa("emit, into the tests", "emit ship-change IMPLEMENTED", once);
  await rsa("emit, to a receipt", 'emit ship-change DELIVERED {"summary":"x"}', once);
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "work");
  await rsa("verify --base", "verify --base main", once);
  writeFileSync(fileAt(cwd, 0), "changed again\n");
  await rsa("receipt", "receipt", once);
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd,
    tool_name: "Write",
    tool_input: { file_path: fileAt(cwd, 0) },
  });
  await time("rsa hook", () => node([RSA, "hook", "claude"], { cwd, input }));

  const client = new Client({ name: "survey", version: "1.0.0" });
  const server = new StdioClientTransport({ command: process.execPath, args: [RSA, "mcp"], cwd });
  await time("rsa mcp, to its first reply", () => client.connect(server), 1);
  const call = async (name, args) => {
    const { isError, content } = await client.callTool({ name: `reactive_${name}`, arguments: args });
    assert(!isError, `${name}: ${content[0].text}`);
  };
  const tool = (name, args = {}, rounds = 3) => time(`reactive_${name}`, () => call(name, args), rounds);
  const long = { skill: "main", job_id: "long" };
  for (const name of ["capabilities", "list_skills"]) await tool(name);
  await tool("bootloader", { skill_name: "main" });
  await tool("context_prepare", { user_message: "Do job 7." });
  for (const name of ["inspect", "list_jobs", "invoke_skill"]) await tool(name, { skill: "main" });
  for (const name of ["state", "query_events", "switch_job"]) await tool(name, long);
  await tool("emit_signal", { ...long, signal: "AGAIN" });
  await call("emit_signal", { ...long, signal: "ASK" });
  await tool("respond_human", { ...long, choice: "approve" }, 1);
  await tool("archive_job", long, 1);
  await tool("reset", { skill: "main", job_id: "run-1" }, 1);
  await client.close();

  await rsa("purge", "purge main --finished-before 0d --yes", once);
  await rsa("init", "init new-#");
  mkdirSync(join(cwd, "plain"));
  cpSync(join(cwd, "skills/main/SKILL.md"), join(cwd, "plain/SKILL.md"));
  run(RSA, "init ./plain");
  await rsa("rules", "rules ./plain", { exits: [0, 1] });
  await rsa("install", "install main --host claude --enforce");
  await rsa("doctor", "doctor", { rounds: 1, exits: [0, 1] });
  await rsa("uninstall", "uninstall", once);
  return ms;
}

/** Returns the rows of a table of its own. */
export async function survey(folder) {
  const columns = [];
  for (const [name, size] of Object.entries(SIZES)) {
    await prepare(join(folder, name), size);
    columns.push(await timeAll(join(folder, name), size));
  }
  const rows = Object.keys(columns[0]).map((name) => [`\`${name}\``, ...columns.map((ms) => Math.round(ms[name]))]);
  return [["Milliseconds", "Small", "Large", "Ten times that"], ["---", "---", "---", "---"], ...rows];
}
