// A whole run must cost an agent fewer bytes than reading the skill as one page. RSA_PRINT_BYTES=1 prints the figures.
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { expect, test } from "vitest";
import { flatText } from "../support/flat-text.ts";
import { sensors, startJev } from "../support/jev-server.ts";
import { connect } from "../support/mcp.ts";
import { repository, workspaceWith } from "../support/workspace.ts";

const SKILLS = join(import.meta.dirname, "../../skills");
const PROJECT = {
  "rsa.config.json": JSON.stringify({
    commands: {
      test: ["sh", "-c", "for file in test/*.sh; do sh $file || exit 1; done"],
      scan: ["true"],
      migrate_staging: ["true"],
      migrate_production: ["true"],
    },
  }),
  "test/old.sh": "[ ! -e broken.txt ]",
  "code.txt": "",
  "plain/SKILL.md": "---\nname: plain\ndescription: Write notes.\n---\n\nAlways give a summary.\n",
};

// A step is a signal, its payload, and the files that the agent writes first. Runs with tests fail them once.
const FAILING_TEST = ["TEST_WRITTEN", {}, { "test/new.sh": "[ -e feature.txt ]" }];
const TDD = [
  FAILING_TEST,
  ["IMPLEMENTED", {}, { "code.txt": "first try" }],
  ["IMPLEMENTED", {}, { "feature.txt": "" }],
  ["FINISHED", { summary: "text" }],
];
const withRule = (text) => text.replace("[]", "[{ says: Always give a summary., gate: WORK.FINISHED }]");
const RUNS = {
  debug: [
    { symptom: "text" },
    FAILING_TEST,
    ["CAUSE_FOUND", { cause: "a guess" }],
    ["FIXED", {}, { "code.txt": "first try" }],
    ["CAUSE_FOUND", { cause: "text" }],
    ["FIXED", {}, { "feature.txt": "" }],
  ],
  "enforce-skill": [{ skill: "plain" }, ["DRAFTED", {}, { "plain/skill.yaml": withRule }], ["USER_APPROVED"]],
  "execute-plan": [{ goal: "text" }, ["PLANNED", { tasks: ["text"] }], ...TDD, ["APPROVED"]],
  "guarded-migration": [
    { goal: "text" },
    ["APPLY_TO_STAGING", { staged_sql: "text", rollback_sql: "text" }, { "migrations/1.sql": "text" }],
    ["APPLY_TO_PRODUCTION", { sql: "text", backup: "text" }],
  ],
  "security-review": [
    {},
    ["SCOPED", { intent: "text", base: "HEAD" }, { "code.txt": "more" }],
    ["SECURITY_CLEAN", { reviewed_files: ["code.txt"], findings: [] }],
    ["SPEC_CHECKED", { gaps: [] }],
  ],
  "ship-change": [
    {},
    ["PLAN_READY", { plan: ["text"] }],
    ["IMPLEMENTED", {}, { "broken.txt": "" }],
    ["IMPLEMENTED", {}, { "broken.txt": null, "code.txt": "mended" }],
    ["DELIVERED", { summary: "text" }],
  ],
  tdd: [{ goal: "text" }, ...TDD],
  "triage-issue": [
    {},
    ["ISSUE_READ", { title: "It crashes", body: "text", labels: [] }],
    ["REPORT_WRITTEN", { steps: ["text"], reproduced: true, expected: "text", actual: "text", version: "1.0" }],
    ["REPLY_DRAFTED", { reply: "text" }],
  ],
};

const agree = ({ requestedSchema }) => ({
  action: "accept",
  content: { answer: requestedSchema.properties.answer.enum.find((one) => /approve|yes/i.test(one)) },
});

test.each(readdirSync(SKILLS).filter((name) => existsSync(join(SKILLS, name, "SKILL.md"))))("%s", async (skill) => {
  const w = workspaceWith("");
  rmSync(join(w.dir, "skills"), { recursive: true });
  cpSync(SKILLS, join(w.dir, "skills"), { recursive: true });
  repository(w, PROJECT);
  if (skill === "guarded-migration") Object.assign(w.env, (await startJev(sensors())).env);
  const server = await connect(w, { person: agree });
  let received = 0;
  async function call(name, args) {
    const reply = await server.call(name, args);
    received += Buffer.byteLength(JSON.stringify(reply));
    return reply;
  }

  const [payload, ...steps] = RUNS[skill];
  await call("bootloader", { skill_name: skill });
  let run = { skill };
  let view = await call("invoke_skill", { skill, payload });
  for (const [signal, payload, edits = {}] of steps) {
    for (const [file, text] of Object.entries(edits))
      if (text === null) rmSync(join(w.dir, file));
      else w.write(file, typeof text === "function" ? text(w.read(file)) : text);
    const child = view.children?.find(({ done }) => !done);
    if (child) {
      run = { skill: child.skill, job_id: child.run_id };
      await call("state", run);
    }
    const reply = await call("emit_signal", { ...run, signal, payload });
    expect(reply).toMatchObject({ receipt: { transitioned: true } });
    if (reply.parent) run = { skill };
    view = reply.parent ?? reply.view;
  }
  expect(view.state).toMatch(/^(DONE|APPROVED)$/);

  const dir = join(w.dir, "skills", skill);
  const flat = Buffer.byteLength(flatText(dir, compileSkill(dir).model));
  if (process.env.RSA_PRINT_BYTES)
    console.log(`| ${skill} | ${flat} | ${received} | ${(received / flat).toFixed(2)}× |`);
  expect(received).toBeLessThan(flat);
});
