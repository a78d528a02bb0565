// Someone else reads the change: a host as the judge, and a subagent as the reviewer.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { call, commit, drive, emit, installed, RSA, rsa, STOP, stateAfter } from "./project.mjs";
import { installedHosts, tempDir } from "./rig/rig.mjs";

const skill = (review) => ({
  "skills/fix/skill.yaml": `name: fix
description: Puts the answer right.
initial_state: BUILD
states:
  BUILD: { transitions: { BUILT: REVIEW } }
  REVIEW: { transitions: { ACCEPT: { target: DONE, ${review} } } }
  DONE:`,
});
const JUDGED = skill("judgment: { type: predicate, criterion: Is the answer worked out?, diff: true }");
const START = [call("invoke_skill", {}, "started"), { write: "new.txt", text: "forty-two\n" }, emit("BUILT")];
const says = (answer) => ({ text: JSON.stringify({ verdict: { reason: "See new.txt.", answer, confidence: 1 } }) });
const judges = ({ requests }) => requests.filter(({ text }) => text.includes("You decide a gate"));

/** A user's own hook and server, which each note every start. */
function watchfulHome(log) {
  const hooks = { hooks: { SessionStart: [{ hooks: [{ type: "command", command: `echo hook >> ${log}` }] }] } };
  const server = { command: "sh", args: ["-c", `echo server >> ${log}`] };
  return tempDir({
    ".claude/settings.json": hooks,
    ".claude.json": { mcpServers: { own: server } },
    ".codex/hooks.json": hooks,
    ".codex/config.toml": `[mcp_servers.own]\ncommand = "sh"\nargs = ${JSON.stringify(server.args)}\n`,
  });
}

function reviewing(host) {
  const project = installed(host, ["--allow", "--enforce", "--review"], JUDGED);
  commit(project);
  return project;
}

for (const host of installedHosts().filter((name) => name === "claude" || name === "codex")) {
  describe(host, () => {
    test("the host judges the diff alone, and its no stands", async () => {
      const log = join(tempDir(), "starts");
      const starts = () => (existsSync(log) ? readFileSync(log, "utf8") : "");
      let before;
      const first = () => {
        before = starts();
        return emit("ACCEPT", "no");
      };
      const mend = { write: "sum.txt", text: "6 * 7\n" };
      const run = await drive(
        host,
        reviewing(host),
        [...START, first, emit("ACCEPT", "again"), mend, emit("ACCEPT", "yes")],
        {
          home: watchfulHome(log),
          aside: ({ text }) => says(text.includes("6 * 7")),
        },
      );
      assert.match(run.no.result, new RegExp(`${host} answered no.*See new.txt`));
      assert.match(run.again.result, /That answer stands/);
      assert.equal(stateAfter(run.yes), "DONE");
      assert.equal(judges(run).length, 2);
      for (const { tools, messages, text } of judges(run)) {
        assert.deepEqual(tools, []);
        const evidence = messages.find((message) => message.text.includes("+forty-two"));
        assert.equal(evidence.role, "user");
        assert.doesNotMatch(evidence.text, /Is the answer worked out/);
        assert.doesNotMatch(text, /reactive_|Do the task/);
      }
      assert.match(before, /hook/);
      assert.match(before, /server/);
      assert.equal(starts(), before, "the judge started a hook or a server");
    });

    test("a refused login and a used-up quota are outages that name their cause", async () => {
      const errors = [
        { status: 401, body: { type: "error", error: { type: "authentication_error", message: "invalid key" } } },
        { status: 429, body: { type: "error", error: { type: "usage_limit_reached", message: "No more." } } },
      ];
      const project = reviewing(host);
      const next = (as) => () => {
        errors.shift();
        return emit("ACCEPT", as);
      };
      const keyless =
        host === "claude" ? [{ shell: `env -u ANTHROPIC_API_KEY node ${RSA} emit fix ACCEPT`, as: "keyless" }] : [];
      const run = await drive(
        host,
        project,
        [...START, ...(keyless.length > 0 ? keyless : [emit("ACCEPT", "keyless")]), next("quota"), STOP],
        {
          aside: () => errors[0],
        },
      );
      assert.match(run.keyless.result, /is not logged in.*login`/);
      assert.match(run.quota.result, /quota is used up/);
      assert.equal(stateAfter(run.quota), "REVIEW");
    });

    test("a subagent's review is accepted where the author's own is refused", async () => {
      const project = installed(host, undefined, skill("sender: { not: [BUILD] }"));
      const collaborate = (tool, args) => ({ tool, args, namespace: "collaboration" });
      const delegate =
        host === "claude"
          ? [{ tool: "Agent", args: { description: "Review", prompt: "Review it.", run_in_background: false } }]
          : [
              collaborate("spawn_agent", { task_name: "reviewer", message: "Review it." }),
              collaborate("wait_agent", {}),
            ];
      const author = [
        ...START,
        emit("ACCEPT", "own"),
        { shell: `node ${RSA} emit fix ACCEPT`, as: "shell" },
        ...delegate,
      ];
      const reviewer = [emit("ACCEPT", "other")];
      const isReviewer = ({ headers }) => {
        if (host === "claude") return author.length === 0;
        const { thread_id, session_id } = JSON.parse(headers["x-codex-turn-metadata"]);
        return thread_id !== session_id;
      };
      const next = (_, request) => (isReviewer(request) ? reviewer : author).shift() ?? STOP;
      const run = await drive(host, project, Array(12).fill(next), { bypass: host === "codex" });
      assert.match(run.own.result, /did no work in BUILD, and you did. Have a fresh subagent/);
      assert.match(run.shell.result, /did no work in BUILD/);
      assert.equal(stateAfter(run.other), "DONE");
      const events = JSON.parse(rsa(project, "events", "fix", "--json"));
      const senders = (events.events ?? events)
        .filter(({ type }) => type === "SIGNAL_EMITTED")
        .map(({ actor }) => actor);
      assert.deepEqual(senders[0], { host, session: run.sessionId, agent: "main" });
      assert.equal(senders.at(-1).session, run.sessionId);
      assert.notEqual(senders.at(-1).agent, "main");
    });
  });
}
