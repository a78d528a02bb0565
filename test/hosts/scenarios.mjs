// npm run test:hosts. Real agents, with a scripted model, on what a fresh `rsa install` writes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  answer42,
  behind,
  CHECKOUT,
  call,
  commit,
  drive,
  emit,
  git,
  installed,
  newProject,
  RSA,
  rsa,
  STOP,
  stateAfter,
} from "./project.mjs";
import { installedHosts, tempDir, tempProject, writeFiles } from "./rig/rig.mjs";

const HOSTS = installedHosts();
assert.ok(HOSTS.length > 0, "No host is installed. Run `npm run test:hosts`.");

const BOTH = ["claude", "codex"];
const read = (...path) => readFileSync(join(...path), "utf8");
const replaceIn = (file, from, to) => writeFileSync(file, read(file).replace(from, to));
const START = [call("invoke_skill", {}, "started"), emit("PLANNED")];

function on(hosts, name, scenario) {
  for (const host of hosts.filter((one) => HOSTS.includes(one))) test(`${host}: ${name}`, () => scenario(host));
}

describe("real hosts", { concurrency: 3 }, () => {
  on(HOSTS, "hooks hold a session to its run, and leave it alone before", async (host) => {
    const project = installed(host);
    const canBlock = host !== "opencode";
    const run = await drive(host, project, [
      { write: "before.txt", text: "No run yet.\n" },
      call("invoke_skill", {}, "started"),
      { write: "early.txt", text: "Too early.\n", as: "denied" },
      { read: "answer.txt", as: "reading" },
      ...(canBlock ? [STOP] : []),
      emit("PLANNED", "planned"),
      emit("BUILT", "failed"),
      { edit: "answer.txt", from: "41", to: "42" },
      emit("BUILT", "passed"),
      STOP,
      { say: "A run that waits for a person was kept going.", as: "nagged" },
    ]);
    assert.ok(existsSync(join(project, "before.txt")));
    assert.ok(!existsSync(join(project, "early.txt")));
    assert.match(run.denied.result, /fix is in PLAN, which does not allow.*PLANNED → BUILD/s);
    assert.match(run.reading.result, /41/);
    if (canBlock) assert.match(run.turns[5].text, /is not done.*Think before you touch anything/s);
    assert.ok(
      run.planned.json.view.tools.includes({ claude: "Edit", codex: "apply_patch", gemini: "replace" }[host] ?? "edit"),
    );
    assert.deepEqual([run.failed, run.passed].map(stateAfter), ["BUILD", "REVIEW"]);
    assert.equal(run.nagged, undefined);
    const doctor = spawnSync(process.execPath, [RSA, "doctor"], {
      cwd: project,
      env: { HOME: run.home },
      encoding: "utf8",
    });
    assert.equal(doctor.status, 0, doctor.stdout);
    if (host !== "copilot") assert.match(JSON.stringify(run.turns[0].body), /Runs reactive skills one state at a time/);
  });

  on(HOSTS, "each session has its own run, across a resume and in the shell", async (host) => {
    const project = installed(host);
    const first = await drive(host, project, [...START, STOP, STOP, { say: "Blocked twice.", as: "looped" }]);
    assert.equal(first.looped, undefined);
    const second = await drive(host, project, [
      call("state", {}, "found"),
      call("invoke_skill", {}, "own"),
      STOP,
      STOP,
    ]);
    assert.match(second.found.json.notices.join(), RegExp(`belongs to .* ${first.sessionId}`));
    assert.doesNotMatch(second.turns[0].text, /Make the answer 42/);

    const compacts = BOTH.includes(host);
    const script = [
      call("state", {}, "resumed"),
      { shell: `node ${RSA} state fix`, as: "shell", compact: compacts },
      call("state", {}, "compacted"),
    ];
    // Claude Code's server is told a wrong id after `--continue`.
    const how = host === "claude" ? { home: first.home, args: ["--continue"] } : { resume: first };
    const third = await drive(host, project, script, how);
    const { run_id } = first.started.json;
    const reminder = /in the middle of a run of fix.*Make the answer 42/s;
    assert.match(third.turns[0].text, reminder);
    assert.deepEqual([third.resumed.json.run_id, third.compacted.json.run_id], [run_id, run_id]);
    if (host !== "gemini")
      assert.match(third.shell.result ?? third.requests.find(({ aside }) => aside).text, RegExp(run_id));
    if (!compacts) return;
    assert.doesNotMatch(third.turns[2].text, /"run_id"/, "the earlier replies are gone");
    assert.match(third.turns[2].text, reminder);
  });

  on(HOSTS, "a session that starts in a worktree is tested there", async (host) => {
    const project = installed(host, ["--allow"]);
    answer42(project);
    // Git ignores one person's settings, and a worktree has a server only if they are committed.
    git(project, "add", "--force", ".");
    commit(project);
    const tree = join(tempDir(), "feature");
    git(project, "worktree", "add", tree);
    writeFiles(tree, { "answer.txt": "41\n" });
    const script = [...START, emit("BUILT", "failed"), behind(() => answer42(tree), emit("BUILT", "passed"))];
    const run = await drive(host, BOTH.includes(host) ? project : tree, script, { cwd: tree, trustHooks: false });
    assert.equal(run.started.json.tree, tree);
    assert.deepEqual([run.failed, run.passed].map(stateAfter), ["BUILD", "REVIEW"]);
    assert.deepEqual(
      [tree, project].map((dir) => existsSync(join(dir, "report.md"))),
      [true, false],
    );
  });

  for (const [name, flags] of [
    ["hooks", ["--allow", "--enforce"]],
    ["roots", ["--allow"]],
  ]) {
    on(["claude"], `the run follows into a worktree in mid-session, by ${name}`, async (host) => {
      const project = installed(host, flags);
      const tree = join(project, ".claude/worktrees/feature");
      const run = await drive(host, project, [
        ...START,
        { tool: "EnterWorktree", args: { name: "feature" } },
        { shell: `node ${RSA} state fix`, as: "shell" },
        behind(() => answer42(project), emit("BUILT", "failed")),
        behind(() => answer42(tree), emit("BUILT", "passed")),
      ]);
      assert.match(run.shell.result, /fix: BUILD/);
      assert.deepEqual([run.failed, run.passed].map(stateAfter), ["BUILD", "REVIEW"]);
      assert.equal(run.failed.json.view.tree, tree);
    });
  }

  const SUBAGENT = {
    tool: "Agent",
    args: { description: "Fix", prompt: "Fix it.", isolation: "worktree", run_in_background: false },
  };

  on(["claude"], "a subagent has its own run in its own worktree", async (host) => {
    const project = installed(host);
    answer42(project);
    const run = await drive(host, project, [
      ...START,
      SUBAGENT,
      call("invoke_skill", {}, "own"),
      emit("PLANNED"),
      STOP,
      emit("BUILT", "failed"),
      STOP,
      emit("BUILT", "passed"),
    ]);
    assert.match(run.own.json.tree, /\.claude\/worktrees\//);
    assert.deepEqual([run.failed, run.passed].map(stateAfter), ["BUILD", "REVIEW"]);
    assert.equal(run.failed.json.view.run_id, run.own.json.run_id);
    assert.equal(run.passed.json.view.run_id, run.started.json.run_id);
  });

  on(["claude"], "without hooks, a subagent in a worktree is asked where it is", async (host) => {
    const project = installed(host, ["--allow"]);
    answer42(project);
    const named = (steps) => emit("BUILT", "failed", { tree: /or in (\S+),/.exec(steps.at(-1).result)?.[1] });
    // One person's settings need no trust.
    const run = await drive(host, project, [...START, SUBAGENT, emit("BUILT", "asked"), named, STOP], { trust: false });
    assert.match(run.asked.result, /Do you work in .* Nothing was done/);
    assert.equal(stateAfter(run.failed), "BUILD");
  });

  on(["codex"], "a subagent is held to its parent's state, and then to a run of its own", async (host) => {
    const collaborate = (tool, args) => ({ tool, args, namespace: "collaboration" });
    const parent = [
      call("invoke_skill", {}, "started"),
      collaborate("spawn_agent", { task_name: "helper", message: "Fix it." }),
      collaborate("wait_agent", {}),
      call("state", {}, "parents"),
    ];
    const child = [
      { write: "early.txt", text: "No.\n", as: "denied" },
      call("invoke_skill", {}, "own"),
      STOP,
      call("state", {}, "kept"),
    ];
    const next = (_, { headers }) => {
      const { thread_id, session_id } = JSON.parse(headers["x-codex-turn-metadata"]);
      return (thread_id === session_id ? parent : child).shift() ?? STOP;
    };
    const run = await drive(host, installed(host), Array(11).fill(next));
    assert.match(run.denied.result, /fix is in PLAN/);
    assert.deepEqual(
      [run.kept, run.parents].map(({ json }) => json.run_id),
      [run.own, run.started].map(({ json }) => json.run_id),
    );
  });

  on(["codex"], "two subagents drive two children at once, and the parent moves on", async (host) => {
    const project = installed(host, undefined, {
      "skills/fix/skill.yaml": `name: fix
initial_state: WAIT
states:
  WAIT:
    call: { skill: part, for_each: "['a', 'b']", input: { name: item }, concurrency: 2, record_as: parts, on_success: JOINED, on_failure: FAILED }
    transitions: { JOINED: DONE, FAILED: ERROR }
  DONE:
  ERROR:`,
      "skills/fix/part/skill.yaml": `name: part
initial_state: WORK
variables: { name: { type: string, input: true, output: true } }
states: { WORK: { transitions: { FINISHED: DONE } }, DONE: }`,
    });
    const collaborate = (tool, args) => ({ tool, args, namespace: "collaboration" });
    const spawn = (task_name) => collaborate("spawn_agent", { task_name, message: "Drive one child." });
    const parent = [call("invoke_skill", {}, "started"), spawn("one"), spawn("two")];
    const scripts = new Map();
    let bothAtWork;
    const together = new Promise((resolve) => {
      bothAtWork = resolve;
    });
    const next = async (steps, { headers }) => {
      const { thread_id, session_id } = JSON.parse(headers["x-codex-turn-metadata"]);
      if (thread_id === session_id) {
        const hasMoved = steps.some(({ json }) => json?.parent?.done);
        if (parent.length > 0 || !hasMoved) return parent.shift() ?? collaborate("wait_agent", {});
        return steps.some(({ step }) => step.as === "joined") ? STOP : call("state", {}, "joined");
      }
      if (!scripts.has(thread_id)) {
        const { skill, run_id: job_id } = steps[0].json.children[scripts.size];
        scripts.set(thread_id, [call("state", { skill, job_id }), emit("FINISHED", undefined, { skill, job_id })]);
        if (scripts.size === 2) bothAtWork();
      }
      await together;
      return scripts.get(thread_id).shift() ?? STOP;
    };
    const { joined } = await drive(host, project, Array(16).fill(next));
    assert.equal(joined.json.state, "DONE");
    assert.deepEqual(
      joined.json.context.parts.map(({ output }) => output.name),
      ["a", "b"],
    );
  });

  on(["codex"], "a worktree that is used by its path is asked about, and commands run in the sandbox", async (host) => {
    const test = 'node -p "6 * 7 + 1000"; touch "$(git rev-parse --git-common-dir)/escaped"; grep -q 42 answer.txt\n';
    const project = installed(host, ["--allow"], { "test.sh": test });
    answer42(project);
    const tree = join(project, "feature");
    const run = await drive(
      host,
      project,
      [
        ...START,
        behind(() => git(project, "worktree", "add", tree), emit("BUILT", "asked")),
        emit("BUILT", "failed", { tree: "feature" }),
        behind(() => answer42(tree), emit("BUILT", "passed")),
      ],
      { trustHooks: false },
    );
    assert.match(run.asked.result, /Do you work in .* Nothing was done/);
    assert.deepEqual([run.failed, run.passed].map(stateAfter), ["BUILD", "REVIEW"]);
    assert.match(run.failed.result, /1042/);
    assert.ok(!existsSync(join(project, ".git/escaped")));
  });

  on(BOTH, "a host's time limit loses no outcome", async (host) => {
    const project = installed(host, ["--allow"], {
      "test.sh": "echo once >> runs; until [ -e go ]; do sleep 0.1; done\n",
    });
    if (host === "codex") replaceIn(join(project, ".codex/config.toml"), "3600", "3");
    else replaceIn(join(project, ".mcp.json"), '"command"', '"timeout": 3000, "command"');
    const script = [
      ...START,
      emit("BUILT", "late"),
      behind(() => writeFiles(project, { go: "" }), call("state", { resume: true }, "ended")),
    ];
    const run = await drive(host, project, script, { trustHooks: false });
    assert.match(run.late.result, /timed out/);
    assert.equal(stateAfter(run.ended), "REVIEW");
    assert.equal(read(project, "runs"), "once\n");
  });

  on(HOSTS, "a team's settings work in another clone", async (host) => {
    // As pnpm lays a package out: a link to a folder elsewhere.
    const addPackage = (dir) => {
      mkdirSync(join(dir, "node_modules"));
      symlinkSync(CHECKOUT, join(dir, "node_modules/rsa-statecharts"));
    };
    const origin = newProject({ ".gitignore": "node_modules\n" });
    addPackage(origin);
    rsa(origin, "install", "fix", "--host", host, "--shared", "--allow", "--enforce");
    commit(origin);
    const project = tempDir();
    git(project, "clone", origin, ".");
    rmSync(origin, { recursive: true });
    addPackage(project);
    const run = await drive(host, project, [call("invoke_skill"), { write: "early.txt", text: "No.\n", as: "denied" }]);
    assert.match(run.denied.result, /fix is in PLAN/);
  });

  on(HOSTS, "a package that has gone locks nobody out", async (host) => {
    const project = newProject();
    mkdirSync(join(project, "node_modules/rsa-statecharts"), { recursive: true });
    rsa(project, "install", "fix", "--host", host, "--shared", "--allow", "--enforce");
    const run = await drive(host, project, [{ write: "a.txt", text: "Free.\n" }, STOP, { ...STOP, as: "nagged" }]);
    assert.equal(read(project, "a.txt"), "Free.\n");
    assert.equal(run.nagged, undefined);
  });

  on(HOSTS, "ship-change reaches DONE, and not before the tests pass", async (host) => {
    const project = tempProject({
      "package.json": { scripts: { test: "node --test" } },
      "answer.mjs": "export default 41;\n",
      "answer.test.mjs":
        'import assert from "node:assert";\nimport answer from "./answer.mjs";\nassert.equal(answer, 42);\n',
    });
    rsa(project, "install", "ship-change", "--host", host, "--allow", "--enforce");
    const skill = "ship-change";
    const run = await drive(host, project, [
      { mcp: "reactive_bootloader", args: { skill_name: skill } },
      call("invoke_skill", { skill, payload: { goal: "The answer is 42." } }),
      emit("PLAN_READY", "planned", { skill, payload: { plan: ["Change the answer."] } }),
      { write: "NOTES.md", text: "It is off by one.\n" },
      emit("IMPLEMENTED", "failed", { skill }),
      { edit: "answer.mjs", from: "export default 41;", to: "export default 42;" },
      emit("IMPLEMENTED", "passed", { skill }),
      emit("DELIVERED", "delivered", { skill, payload: { summary: "It was off by one." } }),
    ]);
    assert.deepEqual([run.failed, run.passed, run.delivered].map(stateAfter), ["BUILD.IMPLEMENT", "DELIVER", "DONE"]);
    assert.match(read(project, ".docs/ship-change.md"), /It was off by one/);
  });

  on(HOSTS, "a required run is started from a denial alone, and its branch verifies in a fresh clone", async (host) => {
    const project = tempProject({
      "package.json": { scripts: { test: "node --test" } },
      "src/answer.mjs": "export default 41;\n",
      "test/answer.test.mjs":
        'import assert from "node:assert";\nimport answer from "../src/answer.mjs";\nassert(answer > 0);\n',
    });
    rsa(project, "install", "ship-change", "--host", host, "--allow", "--require");
    commit(project);
    const base = git(project, "branch", "--show-current").toString().trim();
    git(project, "switch", "--create", "work");
    const edit = { edit: "src/answer.mjs", from: "export default 41;", to: "export default 42;" };
    const asTheReasonSays = (steps) => {
      const [, mcp, args] = /call (\w+) .*? with (\{.*?\}\})/.exec(steps[0].result.replaceAll('\\"', '"'));
      return { mcp, args: JSON.parse(args) };
    };
    const skill = "ship-change";
    const run = await drive(host, project, [
      edit,
      asTheReasonSays,
      emit("PLAN_READY", undefined, { skill, payload: { plan: ["Change the answer."] } }),
      { write: ".codex/hooks.json", text: "{}\n", as: "protected" },
      edit,
      emit("IMPLEMENTED", undefined, { skill }),
      emit("DELIVERED", "delivered", { skill, payload: { summary: "It was off by one." } }),
    ]);
    assert.match(run.protected.result, /hooks or the servers that enforce/);
    assert.match(run.delivered.result, /receipt is \.changes\/.* Commit it/);
    commit(project);
    const clone = tempDir();
    git(clone, "clone", project, ".");
    assert.match(rsa(clone, "verify", "--base", `origin/${base}`), /1 governed file.*The change verifies/s);
  });

  on(BOTH, "a rule that cannot be read locks nobody out", async (host) => {
    const project = installed(host, undefined, { "rsa.config.json": '{"require": [{"paths": ["**"],' });
    await drive(host, project, [{ write: "a.txt", text: "Free.\n" }]);
    assert.equal(read(project, "a.txt"), "Free.\n");
  });

  on(BOTH, "a plugin from a team's marketplace brings the skill, the server and the hooks", async (host) => {
    const marketplace = newProject({
      ".claude-plugin/marketplace.json": {
        name: "team",
        owner: { name: "Team" },
        plugins: [{ name: "fixer", source: "./plugins/fixer" }],
      },
    });
    rsa(marketplace, "install", "fix", "--plugin", "plugins/fixer");
    const bin = tempDir();
    symlinkSync(RSA, join(bin, "rsa"));
    const project = tempProject({ "test.sh": "grep -q 42 answer.txt\n", "answer.txt": "42\n" });
    const server = host === "claude" ? "plugin_fixer_rsa" : "rsa";
    const script = [
      call("invoke_skill", { skill: "fixer:fix" }, "started"),
      { write: "early.txt", text: "No.\n", as: "denied" },
      emit("PLANNED"),
      emit("BUILT", "passed"),
    ].map((step) => ({ ...step, server }));
    const run = await drive(host, project, script, {
      plugin: { marketplace, id: "fixer@team" },
      path: bin,
      args:
        host === "claude"
          ? ["--allowedTools=mcp__plugin_fixer_rsa"]
          : ["-c", 'plugins.fixer@team.mcp_servers.rsa.default_tools_approval_mode="approve"'],
    });
    assert.match(run.turns[0].text, /fixer:fix/);
    assert.match(run.denied.result, /fix is in PLAN/);
    assert.deepEqual([run.started, run.passed].map(stateAfter), ["PLAN", "REVIEW"]);
    assert.ok(existsSync(join(project, ".rsa")));
  });

  on(HOSTS, "a command gets the variables that the settings name, and none that is not set", async (host) => {
    const env = { DATABASE_URL: "postgres://me:word@db/app", NODE_ENV: "test", TYPESAFE_API_KEY: "stand-in" };
    const test = "printenv DATABASE_URL NODE_ENV TYPESAFE_API_KEY APP_TOKEN RSA_JUDGE_MODEL > seen";
    const project = installed(host, ["--allow", "--env", "DATABASE_URL", "NODE_ENV", "APP_TOKEN"], { "test.sh": test });
    await drive(host, project, [...START, emit("BUILT")], { env });
    if (host === "copilot") delete env.NODE_ENV;
    assert.equal(read(project, "seen"), `${Object.values(env).join("\n")}\n`);
  });

  on(
    HOSTS.filter((host) => host !== "opencode"),
    "a Node that has gone locks nobody out",
    async (host) => {
      const project = installed(host);
      const file = {
        claude: ".claude/settings.local.json",
        codex: ".codex/hooks.json",
        gemini: ".gemini/settings.json",
      };
      const hooks = join(project, file[host] ?? ".github/hooks/rsa.json");
      writeFileSync(hooks, read(hooks).replaceAll(`"${process.execPath} `, '"/gone/node '));
      const run = await drive(host, project, [{ write: "a.txt", text: "Free.\n" }]);
      assert.equal(read(project, "a.txt"), "Free.\n");
      if (host === "claude") assert.match(run.output, /rsa enforces nothing/);
    },
  );
});
