// A project with a small skill, set up by the built `rsa install` and nothing else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runHost, tempDir, tempProject, writeFiles } from "./rig/rig.mjs";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const RSA = join(CHECKOUT, "dist/bin/rsa.js");

const SKILL = `name: fix
description: Puts the answer right.
initial_state: PLAN
deliverable_projections: [{ template: report.hbs, output: report.md }]
states:
  PLAN:
    description: Think before you touch anything.
    tools: [view_file]
    transitions: { PLANNED: BUILD }
  BUILD:
    description: Make the answer 42.
    tools: [write_to_file]
    transitions: { BUILT: VERIFY }
  VERIFY:
    runtime_action: { kind: command, command: sh, args: [test.sh], timeout_ms: 60000, on_success: PASSED, on_failure: FAILED }
    transitions: { PASSED: REVIEW, FAILED: BUILD }
  REVIEW:
    human_gate: { type: approval }
    transitions: { USER_APPROVED: DONE }
  DONE: {}
`;

const env = () => ({ PATH: process.env.PATH, HOME: tempDir() });
export const git = (cwd, ...args) => execFileSync("git", args, { cwd, env: env(), stdio: "pipe" });
export const rsa = (cwd, ...args) =>
  execFileSync(process.execPath, [RSA, ...args], { cwd, env: env(), encoding: "utf8" });

export const newProject = (files) =>
  tempProject({
    "skills/fix/skill.yaml": SKILL,
    "skills/fix/report.hbs": "In {{currentState}}",
    "test.sh": "grep -q 42 answer.txt\n",
    "answer.txt": "41\n",
    ...files,
  });

export function installed(host, flags = ["--allow", "--enforce"], files = {}) {
  const project = newProject(files);
  rsa(project, "install", "fix", "--host", host, ...flags);
  return project;
}

export function commit(project) {
  git(project, "add", "--all");
  git(project, "commit", "--message", "Set the agent up");
}

/** Editing and the shell are for a user to allow, and Copilot takes its approval only as a flag. */
const USERS_OWN = {
  claude: ["--allowedTools=Edit,Write,Bash,EnterWorktree,ExitWorktree"],
  gemini: ["--allowed-tools=write_file,replace,run_shell_command"],
  copilot: ["--allow-tool=rsa", "--allow-tool=write", "--allow-tool=shell", "--allow-all-paths"],
};

/** Runs a host after a person has done what `rsa install` left for them. `steps` are also kept by their `as`. */
export async function drive(host, project, script, { args = [], ...options } = {}) {
  const personal = { trust: true, trustHooks: true, args: [...(USERS_OWN[host] ?? []), ...args] };
  const run = await runHost({ host, project, script, ...personal, ...options });
  assert.equal(run.code, 0, run.output);
  if (!options.plugin) assert.deepEqual(run.refused, [], "the host asks for nothing but its model");
  const named = Object.fromEntries(run.steps.filter(({ step }) => step.as).map((one) => [one.step.as, one]));
  return { ...run, ...named, turns: run.requests.filter(({ aside }) => !aside) };
}

export const call = (tool, args, as) => ({ mcp: `reactive_${tool}`, args: { skill: "fix", ...args }, as });
export const emit = (signal, as, args) => call("emit_signal", { signal, ...args }, as);
export const STOP = { say: "That is all." };

/** A step that first does something behind the agent's back. */
export const behind = (work, step) => async (steps) => {
  await work(steps);
  return step;
};

export const stateAfter = ({ json, result }) => json?.view?.state ?? json?.state ?? result;
export const answer42 = (dir) => writeFiles(dir, { "answer.txt": "42\n" });
